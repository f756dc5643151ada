"""brainrad evaluate"""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from brainrad.charts.cells import number, p_value
from brainrad.cli import options
from brainrad.core.notices import SYNTHETIC

_LINES = {
    "threshold": "Youden's threshold*",
    "sensitivity": "Sensitivity*",
    "specificity": "Specificity*",
    "ppv": "PPV*",
    "npv": "NPV*",
    "accuracy": "Accuracy*",
    "brier": "Brier score",
    "calibration_slope": "Calibration slope",
    "calibration_intercept": "Calibration intercept",
    "calibration_in_the_large": "Calibration in the large",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="a table with one row per patient")
    parser.add_argument("--label", metavar="COL", required=True, help="the column of true classes")
    parser.add_argument(
        "--score", metavar="COL", action="append", required=True, help="a column of scores; repeat to compare"
    )
    parser.add_argument("--positive", metavar="VALUE", help="the class that a higher score speaks for")
    options.add_json(parser)


def _column(name: str, figures: dict[str, Any]) -> dict[str, str]:
    test = figures["hosmer_lemeshow"] or {}
    return {
        "": name,
        "Patients (positive)": f"{figures['patients']} ({figures['positives']})",
        "AUC": number(figures["auc"]),
        "95% interval": " to ".join(map(number, figures["auc_ci"])),
        **{title: number(figures[key]) for key, title in _LINES.items()},
        "Hosmer-Lemeshow p": p_value(test.get("p")),
        "  if patients were held out": p_value(test.get("p_held_out")),
    }


def _lines(result: dict[str, Any]) -> Iterator[str]:
    if result["synthetic"]:
        yield SYNTHETIC
    yield f"Positive class: {result['positive']}"
    columns = [_column(name, figures) for name, figures in result["scores"].items()]
    for title in columns[0]:
        yield f"{title:<28}" + "".join(column[title].rjust(max(map(len, column.values())) + 2) for column in columns)
    yield "* The threshold was chosen on these patients, so the rates are optimistic."
    for pair in result["comparisons"]:
        yield f"DeLong's p for {pair['a']} against {pair['b']}: {p_value(pair['delong_p'])}"
    yield from result["notes"]


def run(args: argparse.Namespace) -> int:
    from brainrad.training.evaluate import evaluate

    result = evaluate(args.table, label=args.label, scores=args.score, positive=args.positive)
    print(json.dumps(result, indent=2, allow_nan=False) if args.json else "\n".join(_lines(result)))
    return 0
