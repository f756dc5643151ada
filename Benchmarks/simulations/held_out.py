"""The coverage of the AUC's interval on held-out patients, in 2,000 simulated cohorts for each figure."""

from Testing.stats.simulated import held_out_coverage

AUCS = (0.75, 0.87, 0.95)
DESIGNS = {
    "15 + 9": ((15, 9), {}),
    "27 + 13": ((27, 13), {}),
    "50 + 50": ((50, 50), {}),
    "27 + 13, twice the spread in the smaller class": ((27, 13), {"spread": 2.0}),
    "27 + 13, three lesions each": ((27, 13), {"lesions": 3}),
}


def main():
    print("| Patients | Covers | Lower limit above the truth | Mean width |\n|---|---|---|---|")
    for name, (sizes, options) in DESIGNS.items():
        covers, above, widths = zip(*(held_out_coverage(sizes, auc, **options) for auc in AUCS), strict=True)
        cells = [" / ".join(f"{share:.1%}" for share in shares) for shares in (covers, above)]
        print(f"| {name} | {' | '.join(cells)} | {' / '.join(f'{width:.2f}' for width in widths)} |", flush=True)


if __name__ == "__main__":
    main()
