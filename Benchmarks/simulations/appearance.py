"""How often the checks on appearance catch the real tumor patients' scans in a wrong role, and spare the right."""

from collections import Counter
from dataclasses import replace

from Benchmarks.brats import file_of, tumor_cores
from brainrad.core.errors import ImageError
from brainrad.imaging.appearance import Appearance
from brainrad.imaging.case import read_case
from brainrad.imaging.place import place
from brainrad.imaging.series import check_appearance

SEQUENCES = ("T1", "T1CE", "T2", "FLAIR")
# The scan that is given in each role.
TRIALS = {
    "all four, right": {name: name for name in SEQUENCES},
    **{f"{name} alone, right": {name: name} for name in SEQUENCES},
    "T1 and T1CE swapped": {"T1": "T1CE", "T1CE": "T1"},
    "T2 and FLAIR swapped": {"T2": "FLAIR", "FLAIR": "T2"},
    "T1 alone as T1CE": {"T1CE": "T1"},
    "FLAIR alone as T2": {"T2": "FLAIR"},
    "T1 alone as T2": {"T2": "T1"},
    "T2 alone as FLAIR": {"FLAIR": "T2"},
    "T2 alone as T1CE": {"T1CE": "T2"},
}


def _verdict(case, scans):
    try:
        return "warned" if check_appearance(case, scans, ratios=True) else "passed"
    except ImageError:
        return "refused"


def main():
    counts = {trial: Counter() for trial in (*TRIALS, "T1CE alone, as if its tumor did not enhance")}
    for folder, core in tumor_cores().items():
        case = read_case(
            {name: file_of(folder, name) for name in SEQUENCES}, file_of(folder, "seg"), tumor_segment=core
        )
        placed, _ = place(case, SEQUENCES)
        scans = {one.sequence: Appearance(one.volume, one.head, one.rois["tumor"].patch) for one in placed}
        for trial, given in TRIALS.items():
            counts[trial][_verdict(case, {role: scans[name] for role, name in given.items()})] += 1
        dull = replace(scans["T1CE"])
        vars(dull)["tumor"] = 1.0
        counts["T1CE alone, as if its tumor did not enhance"][_verdict(case, {"T1CE": dull})] += 1
    for trial, count in counts.items():
        print(f"{trial}: {count['refused']} refused, {count['warned']} warned, {count['passed']} passed")


if __name__ == "__main__":
    main()
