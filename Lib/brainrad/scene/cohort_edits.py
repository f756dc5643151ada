"""What the user says about single patients in the Cohort tab's grid."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from brainrad.cohort.cohort import CohortEntry
from brainrad.core.plain import stored

REJECTED = "The outline was rejected."


@stored("CohortEdits")
@dataclass(frozen=True, kw_only=True)
class CohortEdits:
    """Each is by patient, and wins over the label sheet."""

    labels: Mapping[str, str] = field(default_factory=dict)
    # Whether the outline was accepted, where it has been reviewed.
    verdicts: Mapping[str, bool] = field(default_factory=dict)
    # A patient's own `lesion` and `accept`.
    options: Mapping[str, Mapping[str, str | int]] = field(default_factory=dict)

    def with_label(self, patient: str, label: str) -> "CohortEdits":
        """Set a label. An empty one gives the patient back to the label sheet."""
        labels = {**self.labels, patient: label.strip()}
        return replace(self, labels={name: text for name, text in labels.items() if text})

    def with_verdict(self, patient: str, *, accepted: bool) -> "CohortEdits":
        return replace(self, verdicts={**self.verdicts, patient: accepted})

    def with_option(self, patient: str, name: str, value: str | int | None) -> "CohortEdits":
        own = {**self.options.get(patient, {}), name: value}
        kept = {key: given for key, given in own.items() if given is not None}
        return replace(self, options={**self.options, patient: kept})

    def applied(self, entry: CohortEntry) -> CohortEntry:
        label, own = self.labels.get(entry.patient), self.options.get(entry.patient, {})
        return replace(
            entry,
            values={**entry.values, "label": label} if label else entry.values,
            options={**entry.options, **own},
            left_out=REJECTED if self.verdicts.get(entry.patient) is False else entry.left_out,
            # The owner of a row's files is doubted while matching, which these edits come after.
            doubts=() if "owner" in str(own.get("accept")) else entry.doubts,
        )
