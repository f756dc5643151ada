"""On pure noise: what the paper's order of steps claims, the nested estimate, and how often wavelets get credit."""

import argparse

import numpy as np

from brainrad.api import train
from Testing.training.simulated import as_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=5)
    parser.add_argument("--jobs", type=int)
    args, figures = parser.parse_args(), []
    for seed in range(args.cohorts):
        noise = as_table(np.random.default_rng(seed).normal(size=(91, 428)), np.arange(91) % 2)
        found = train("gbm-vs-met", noise, paper=True, repeats=1, jobs=args.jobs).metrics
        figures.append((found["paper"]["auc"], found["estimate"]["auc"], found["wavelets"]["helped"]))
        print(found["paper"]["sentence"], found["wavelets"]["sentence"], flush=True)
    print("Means: paper's order {:.2f}, nested {:.2f}; wavelets credited in {:.0%}.".format(*np.mean(figures, axis=0)))


if __name__ == "__main__":
    main()
