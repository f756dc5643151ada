"""The whole search of Bijari et al., all 31 filter banks by eight classifiers, on the real cohort of An et al.

python -m Benchmarks.simulations.real_wavelets [--repeats 2] [--out FOLDER]
"""

import argparse

import pandas as pd

from brainrad.api import train
from brainrad.core.feature_names import column_prefix
from Packaging.gbm_vs_met_model import LABELS, MASKS, SCANS, is_broken
from Testing.real_data import DATA


def real_table():
    """All 558 features under our names, without the rows that the shipped model leaves out."""
    source = pd.read_csv(DATA / "tables" / "An2021.csv.gz")
    source = source[~is_broken(source)]
    table = source.drop(columns="Label").copy()
    for sequence, scan in SCANS.items():
        for region, mask in MASKS.items():
            ours = f"{column_prefix(sequence, region)}original_"
            table.columns = table.columns.str.replace(f"^{mask}_mask_with_{scan}_image_", ours, regex=True)
    return table.assign(patient=[f"p{i:03d}" for i in source.index], label=source["Label"].map(LABELS))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--out")
    found = train("gbm-vs-met", real_table(), search="full", paper=True, **vars(parser.parse_args())).metrics
    for part in ("estimate", "wavelets", "paper"):
        print(f"{part}: {found[part]}")


if __name__ == "__main__":
    main()
