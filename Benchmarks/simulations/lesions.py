"""The AUC under permuted labels where patients have several lesions, with and without keeping them together.

python -m Benchmarks.simulations.lesions [--cohorts 20] [--patients 100]
"""

import argparse

import numpy as np

from brainrad.tables.read import read_table
from Testing.training.cohorts import search
from Testing.training.simulated import lesion_frame


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=20)
    parser.add_argument("--patients", type=int, default=100)
    args = parser.parse_args()
    print("| Lesions | Mean AUC | Standard error | Intervals that hold 0.5 |\n|---|---|---|---|")
    # Naming the id as the group makes each row a patient.
    for title, group in (("Grouped unasked", None), ("Counted as patients", "patient")):
        frames = (lesion_frame(np.random.default_rng(seed), args.patients) for seed in range(args.cohorts))
        estimates = [search(read_table(frame, group=group)).estimate for frame in frames]
        aucs, held = [one.value for one in estimates], sum(one.low <= 0.5 <= one.high for one in estimates)
        error = np.std(aucs, ddof=1) / np.sqrt(len(aucs))
        print(f"| {title} | {np.mean(aucs):.3f} | {error:.3f} | {held} of {len(aucs)} |", flush=True)


if __name__ == "__main__":
    main()
