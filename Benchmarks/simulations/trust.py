"""How often the conformal sets hold the truth, and how often patients are called out of range.

The cohorts are drawn from the posterior fossa group statistics. Each goes through `train`, with a search of three
fast classifiers to keep 200 of them cheap. The real tables train a logistic regression on six features.
"""

import numpy as np

from brainrad.studies.shipped import load_model
from Testing.models.simulated_ratios import SWAPS, coverage, draw, real_tables, share_outside, trained, turned_away
from Testing.real_data import DATA

COHORTS = 200


def main():
    rng = np.random.default_rng(0)
    covered, refused = [], []
    for _ in range(COHORTS):
        model, (x, y) = trained(*draw(rng)), draw(rng)
        covered.append(coverage(model, x, y))
        refused.append([share_outside(model, swap(x[::4])) for swap in SWAPS.values()])
    *shares, size = np.mean(covered, axis=0)
    by_class = ", ".join(f"{label} {share:.1%}" for label, share in zip(model.classes, shares, strict=True))
    print(f"Sets over {COHORTS} cohorts hold the truth for {by_class}; mean size {size:.2f}")
    x, shipped = draw(rng, 50)[0], load_model("posterior-fossa")
    for (name, swap), share in zip(SWAPS.items(), np.mean(refused, axis=0), strict=True):
        print(f"Out of range with {name} swapped: shipped {share_outside(shipped, swap(x)):.1%}, trained {share:.1%}")
    for path in real_tables(DATA):
        print("Out of range in {}: {} of {}".format(path.name, *turned_away(path)))


if __name__ == "__main__":
    main()
