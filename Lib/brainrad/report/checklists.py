"""The items of three reporting checklists, in our own words, and the evidence that a run has for each."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Item:
    number: str
    topic: str
    # The topics of a run's evidence that bear on it, between spaces.
    cites: str = ""
    # What is left to the authors even with that evidence.
    remains: str = ""


@dataclass(frozen=True)
class Checklist:
    name: str
    source: str
    items: tuple[Item, ...]

    def rows(self, evidence: Mapping[str, str]) -> Iterator[tuple[str, str, str, str]]:
        """Each item's number, topic, evidence and what stays open."""
        for item in self.items:
            found = " ".join(dict.fromkeys(filter(None, map(evidence.get, item.cites.split()))))
            remains = item.remains and f"For the authors: {item.remains}."
            yield item.number, item.topic, found, remains if found else "For the authors."


CLEAR = Checklist(
    "CLEAR",
    "Kocak et al., Insights into Imaging 2023, doi:10.1186/s13244-023-01415-8.",
    (
        Item("1–3", "Title, abstract and keywords"),
        Item("4–6", "Background, why radiomics, and aims"),
        Item("7", "Guidelines followed"),
        Item("8", "Ethics, consent and privacy"),
        Item("9", "Why this many patients", "participants sample_size", "how that number was decided"),
        Item("10–11", "Study design and who was eligible"),
        Item("12", "Diagram of the pipeline", "diagram"),
        Item("13", "Where the data came from", "sites", "the sources, and whether they are public"),
        Item("14", "Earlier use of the same data"),
        Item("15", "How the data were divided", "partition"),
        Item("16", "How the scans were acquired", "sequences", "scanners and acquisition settings"),
        Item("17", "Clinical predictors", "clinical", "their definitions"),
        Item("18", "Reference standard", "outcome", "how it was established"),
        Item("19", "How the tumors were outlined"),
        Item("20", "Who outlined them", "readers", "their experience"),
        Item("21–22", "Image preparation and resampling", "preprocessing", "any step before this software"),
        Item("23", "Gray-level binning", "discretization"),
        Item("24", "Filtered images", "filters"),
        Item("25", "How features were computed", "extraction"),
        Item("26–27", "Kinds and number of features", "features"),
        Item("28", "Settings left at their defaults", "extraction"),
        Item("29", "Missing values", "missing"),
        Item("30", "Unequal classes", "imbalance"),
        Item("31", "Reliability of the outlines", "robustness"),
        Item("32", "Scaling of features", "scaling"),
        Item("33", "Reducing the features", "selection"),
        Item("34", "Classifiers and software", "algorithms software"),
        Item("35", "Fitting and tuning", "tuning"),
        Item("36", "Confounders", "heterogeneity harmonization", "other confounders"),
        Item("37", "Choice of the final model", "tuning final_model"),
        Item("38", "Internal or external testing", "partition internal_test external_test"),
        Item("39", "Measures of performance", "performance", "why these measures"),
        Item("40", "How uncertainty was measured", "uncertainty"),
        Item("41", "Tests between models", "comparison"),
        Item("42", "Models without radiomics: method", "baselines"),
        Item("43", "Explaining the model", "explanation"),
        Item("44", "Who the patients were", "participants clinical", "demographics that the table lacks"),
        Item("45", "Flow of patients", "participants exclusions diagram", "earlier exclusions"),
        Item("46", "Results on the features", "robustness selection"),
        Item("47", "Results of the model", "performance calibration utility internal_test external_test"),
        Item("48", "Models without radiomics: results", "baselines comparison"),
        Item("49–52", "Discussion: findings, earlier work, use and limits"),
        Item("53–54", "Sharing scans, outlines and features"),
        Item("55–56", "Sharing settings and code", "command", "where they are published"),
        Item("57–58", "Sharing the model and a way to run it", "model_file", "where it is published"),
    ),
)

METRICS = Checklist(
    "METRICS",
    "Kocak et al., Insights into Imaging 2024, doi:10.1186/s13244-023-01572-w.",
    (
        Item("1", "Guidelines followed"),
        Item("2", "Patients who represent the population"),
        Item("3", "A sound reference standard", "outcome", "how it was established"),
        Item("4", "More than one center", "sites"),
        Item("5", "Scans as used in the clinic"),
        Item("6", "How the scans were acquired", "sequences", "scanners and acquisition settings"),
        Item("7", "Time from scan to diagnosis"),
        Item("8–10", "How outlines were made, checked if automatic, and made for testing"),
        Item("11", "Image preparation", "preprocessing discretization", "any step before this software"),
        Item("12", "Standardized feature software", "extraction"),
        Item("13", "Feature settings", "features filters"),
        Item("14", "Dropping unstable features", "robustness"),
        Item("15", "Dropping redundant features", "selection"),
        Item("16", "Features against patients", "participants final_model", "whether that is enough"),
        Item("17", "Stability of end-to-end deep learning", "deep_learning"),
        Item("18", "Division of the data without leaks", "partition"),
        Item("19", "Confounders", "heterogeneity harmonization", "other confounders"),
        Item("20", "Fitting measures of performance", "performance"),
        Item("21", "Uncertainty", "uncertainty"),
        Item("22", "Calibration", "calibration"),
        Item("23", "One sequence, or the gain from several", "sequences", "that gain, if there are several"),
        Item("24", "Gain over doing without radiomics", "baselines utility"),
        Item("25", "Gain over a simple model", "baselines comparison"),
        Item("26", "Test on held-out local patients", "internal_test"),
        Item("27", "Test on patients from elsewhere", "external_test", "where those patients came from"),
        Item("28", "Sharing the data"),
        Item("29", "Sharing the code", "command", "where it is published"),
        Item("30", "Sharing the model", "model_file", "where it is published"),
    ),
)

TRIPOD_AI = Checklist(
    "TRIPOD+AI",
    "Collins et al., BMJ 2024, doi:10.1136/bmj-2023-078378.",
    (
        Item("1–2", "Title and abstract"),
        Item("3a–4", "Context, intended use, health inequalities and aims"),
        Item("5a–5b", "Sources and dates of the data"),
        Item("6a", "Setting and centers", "sites", "their kind and location"),
        Item("6b–6c", "Who was eligible, and their treatment"),
        Item("7", "Preparing and checking the data", "preprocessing", "whether it was alike across groups"),
        Item("8a", "What is predicted", "outcome", "how and when it was established"),
        Item("8b–8c", "Who judged the outcome, and their blinding"),
        Item("9a", "Candidate predictors", "features clinical", "why these"),
        Item("9b", "How predictors were measured", "sequences extraction", "when, and with what blinding"),
        Item("9c", "Who measured them", "readers", "their background"),
        Item("10", "Why this many patients", "participants sample_size", "why that is enough"),
        Item("11", "Missing values", "missing exclusions"),
        Item("12a", "How the data were divided", "partition"),
        Item("12b", "Transforming the predictors", "scaling harmonization"),
        Item("12c", "Building and validating the model", "algorithms selection tuning"),
        Item("12d", "Differences between centers: method", "heterogeneity"),
        Item("12e", "Measures of performance", "uncertainty calibration utility comparison", "why these"),
        Item("12f", "Updating the model: method", "updating"),
        Item("12g", "How predictions were computed", "predictions software"),
        Item("13", "Unequal classes", "imbalance"),
        Item("14", "Fairness", "subgroups"),
        Item("15", "Output and thresholds", "threshold"),
        Item("16", "How the test data differ from the training data"),
        Item("17", "Ethics and consent"),
        Item("18a–18e", "Funding, interests, protocol, registration and data sharing"),
        Item("18f", "Sharing the code", "command", "where it is published"),
        Item("19", "Part played by patients and the public"),
        Item("20a", "Flow of patients", "participants exclusions diagram", "earlier exclusions, and follow-up"),
        Item("20b", "Who the patients were", "clinical missing", "dates, treatment and demographics"),
        Item("20c", "Test patients beside training patients"),
        Item("21", "Patients and events in each analysis", "participants partition"),
        Item("22", "The model in full", "final_model model_file", "where it is published, and on what terms"),
        Item("23a", "Results with intervals", "performance internal_test external_test subgroups"),
        Item("23b", "Differences between centers: results", "heterogeneity"),
        Item("24", "Updating the model: results", "updating"),
        Item("25–26", "Interpretation and limits"),
        Item("27a", "Poor or absent inputs in use", "applicability", "how to judge the quality of a scan"),
        Item("27b–27c", "Skill that users need, and next steps"),
    ),
)

CHECKLISTS = (CLEAR, METRICS, TRIPOD_AI)
TOPICS = frozenset(topic for checklist in CHECKLISTS for item in checklist.items for topic in item.cites.split())
