"""Print one Markdown table of timings: `python -m Benchmarks [GROUP ...]`. Run it on a quiet machine."""

import argparse
from importlib import import_module

from Testing.real_data import DATA

GROUPS = (
    "engine",
    # Early, since a child's peak memory is never less than this process had when it started it.
    "cohort",
    "alignment",
    "patient",
    "posterior_fossa",
    "gbm_vs_met",
    "csf_dissemination",
    "tables",
    "figures",
    "application",
)


def _time(seconds):
    if seconds < 0.9995:
        return f"{seconds * 1000:.3g} ms"
    return f"{seconds:.3g} s" if seconds < 100 else f"{seconds:,.0f} s"


def _line(row):
    compared = ["", "", ""]
    if row.peer_seconds is not None:
        ratio = row.peer_seconds / row.seconds
        compared = [row.peer, _time(row.peer_seconds), f"{ratio:.1f}×" if ratio >= 1 else f"{ratio:.2f}×"]
    return "| " + " | ".join([row.job, _time(row.seconds), *compared, row.note]) + " |"


def main():
    parser = argparse.ArgumentParser(prog="python -m Benchmarks", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    groups = parser.parse_args().groups or GROUPS
    if unknown := set(groups) - set(GROUPS):
        parser.error(f"there is no group {unknown.pop()}")
    if not DATA.is_dir():
        print(f"Jobs on real scans are left out: there is no data at {DATA}. Set BRAINRAD_DATA.\n")
    print("| Job | Time | Peer | Peer's time | Speed-up | Note |\n|---|--:|---|--:|--:|---|", flush=True)
    for group in groups:
        for row in import_module(f"Benchmarks.{group}").rows():
            print(_line(row), flush=True)


if __name__ == "__main__":
    main()
