"""Fetch the scan that a mask was drawn on, where the study does not measure it. Alignment needs it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

from brainrad.core.case import Case
from brainrad.core.errors import ImageError
from brainrad.imaging.align import likeliest_first
from brainrad.imaging.grids import lies_on
from brainrad.imaging.read import Source, read_scan


def with_drawing_scan(case: Case, spare: Iterable[tuple[str, Source]]) -> Case:
    """Add those of the `spare` scans, given as (sequence, file), that the case's shared masks were drawn on."""
    if case.options.align == "never":
        return case
    scans, stated = dict(case.scans), case.options.drawn_on
    candidates = [(sequence, source) for sequence, source in spare if stated in (None, sequence)]
    order = likeliest_first([sequence for sequence, _ in candidates])
    candidates.sort(key=lambda candidate: order.index(candidate[0]))
    for mask in [region.shared for region in case.regions.values() if region.shared and not region.shared.reference]:
        for sequence, source in candidates:
            if sequence in scans or (not stated and any(lies_on(mask, scan) for scan in scans.values())):
                continue
            if stated and len(candidates) == 1:
                scans[sequence] = read_scan(source, sequence=sequence)
                continue
            with suppress(ImageError):  # A scan that nobody asked for must not cost the patient.
                if lies_on(mask, scan := read_scan(source, sequence=sequence)):
                    scans[sequence] = scan
    return replace(case, scans=scans)
