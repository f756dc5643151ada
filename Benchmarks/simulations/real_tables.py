"""The default's AUC on real radiomics tables, beside the median of radMLBench's 616 pipelines.

python -m Benchmarks.simulations.real_tables [--pipeline lasso|STUDY] [--seeds 5]
"""

import argparse

import numpy as np

from Benchmarks.simulations.coverage import PIPELINES
from brainrad.core.options import TrainOptions
from brainrad.tables.read import read_table
from brainrad.training.run import train_model
from Testing.real_data import DATA

MEDIANS = {"Deng2023": 0.80, "Li2020": 0.72, "Wang2024": 0.63, "Meningioma-SEG-CLASS": 0.62, "Ahn2021": 0.47}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pipeline", choices=PIPELINES, default="gbm-vs-met")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--jobs", type=int)
    args = parser.parse_args()
    print("| Table | Median | Ours | Difference |\n|---|---|---|---|")
    ours = []
    for name, median in MEDIANS.items():
        table = read_table(DATA / "tables" / f"{name}.csv.gz")
        runs = (
            train_model(PIPELINES[args.pipeline], table, TrainOptions(seed=seed, jobs=args.jobs))
            for seed in range(args.seeds)
        )
        ours.append(np.mean([run.estimate.value for run in runs]))
        print(f"| {name} | {median:.2f} | {ours[-1]:.3f} | {ours[-1] - median:+.3f} |", flush=True)
    median = np.mean(list(MEDIANS.values()))
    print(f"| Mean | {median:.3f} | {np.mean(ours):.3f} | {np.mean(ours) - median:+.3f} |")


if __name__ == "__main__":
    main()
