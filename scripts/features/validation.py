"""`cv` beside scikit-learn's `cross_validate` of our classifier and the same four baselines."""

from benchmarking import Row

from features import SIZES, Step, cases, scaled
from features.inputs import Table, table
from features.timing import LIBRARY, RANKS, command, job, output, versus

SHAPES = {"small": (300, 10, 3), "large": (10_000, 20, 2)}
FOLDS, GENERATIONS = 4, 60
METRICS = ("accuracy", "balanced_accuracy", "roc_auc_ovr", "neg_log_loss")


def cross_validate(data: Table, generations: int, processes: int) -> Step:
    from sklearn import model_selection
    from sklearn.dummy import DummyClassifier
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.tree import DecisionTreeClassifier

    from parallelgp import GPClassifier

    x, y = data.read()
    classifiers = (
        GPClassifier(generations=generations),
        DummyClassifier(),
        LogisticRegression(),
        DecisionTreeClassifier(min_samples_leaf=5),
        HistGradientBoostingClassifier(l2_regularization=1.0, early_stopping=False),
    )
    plan = {"cv": FOLDS, "scoring": METRICS, "n_jobs": processes, "error_score": "raise"}
    return lambda: [model_selection.cross_validate(each, x, y, **plan) for each in classifiers]


@cases("cv", ["command", "mpi"], SIZES)
def validating(interface: str, size: str) -> Row:
    data, generations = table(*SHAPES[size]), scaled(GENERATIONS, 6)
    flags = "--folds", FOLDS, "--repeats", 1, "--generations", generations
    ours = command(interface, "cv", data.path, *flags, "--out", output("cv.json"))
    peer = job("command", cross_validate, data, generations, RANKS[interface])
    return versus(data.rows, ours, peer, "scikit-learn, with our classifier", LIBRARY)
