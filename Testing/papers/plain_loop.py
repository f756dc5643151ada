"""The posterior fossa paper's experiment as a plain scikit-learn loop, which is the oracle of ours."""

from importlib.util import find_spec
from itertools import combinations

from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import LabelEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier


def classifiers(left_out=()):
    models = {
        "logistic": LogisticRegression(),
        "linear-svm": LinearSVC(),
        "svm": SVC(),
        "random-forest": RandomForestClassifier(random_state=0),
        "decision-tree": DecisionTreeClassifier(random_state=0),
        "gradient-boosting": GradientBoostingClassifier(random_state=0),
    }
    if "xgboost" not in left_out and find_spec("xgboost"):
        from xgboost import XGBClassifier

        models["xgboost"] = XGBClassifier(random_state=0, n_jobs=1)
    if "catboost" not in left_out and find_spec("catboost"):
        from catboost import CatBoostClassifier

        models["catboost"] = CatBoostClassifier(random_seed=0, thread_count=1, verbose=False, allow_writing_files=False)
    return models


def plain_loop(frame, left_out=()):
    """Task to classifier to each split's macro precision, recall and F1, with nothing of ours."""
    z = StandardScaler().fit_transform(frame.filter(regex="_(Tumor|Parenchyma|Ratio)$").to_numpy())
    classes, scores = tuple(frame["label"].unique()), {}
    for task in dict.fromkeys((*combinations(classes, 2), classes)):
        chosen = frame["label"].isin(task).to_numpy()
        x, y = z[chosen], LabelEncoder().fit_transform(frame["label"][chosen])
        for state in range(1, 6):
            x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.45, stratify=y, random_state=state)
            for name, model in classifiers(left_out).items():
                called = model.fit(x_train, y_train).predict(x_test).ravel()
                macro = precision_recall_fscore_support(y_test, called, average="macro", zero_division=0)
                scores.setdefault("-".join(task), {}).setdefault(name, []).append(macro[:3])
    return scores


def largest_difference(paper, plain):
    """Between "paper" in metrics.json and the plain loop, which must hold the same tasks and classifiers."""
    ours = {task: found["classifiers"] for task, found in paper["tasks"].items()}
    assert {task: set(found) for task, found in ours.items()} == {task: set(found) for task, found in plain.items()}
    return max(
        abs(ours[task][name][score]["splits"][split] - value)
        for task, found in plain.items()
        for name, splits in found.items()
        for split, values in enumerate(splits)
        for score, value in zip(("precision", "recall", "f1"), values, strict=True)
    )
