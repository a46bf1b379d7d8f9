"""Training by each method. We run first, and the peer is then given the work that we did."""

import json
from typing import Any

from benchmarking import Row

from features import INTERFACES, SIZES, Step, cases, scaled
from features.inputs import SHAPES, Table, table
from features.timing import RANKS, Side, command, job, output, versus

ARITHMETIC = "add,sub,mul,div"
# Each tree is scored on all rows, where a method allows it. The populations are the defaults, but
# for fuzzy, whose peer would take minutes.
SETTINGS: dict[str, dict[str, Any]] = {
    "terms": {"population": 200, "primitives": ARITHMETIC, "sample": "all"},
    "gpce": {"population": 500, "increment": 1},
    "multitree": {"population": 500},
    "fuzzy": {"population": 40},
    "helpr": {"population": 50},
}
# On the small and the large table: what a peer can match in a few seconds.
GENERATIONS = {
    "terms": (300, 30),
    "gpce": (180, 12),
    "multitree": (100, 6),
    "fuzzy": (30, 2),
    "helpr": (10, 10),
}
RULES, CLAUSES = 10, 3  # of fuzzy's first individuals: for each class, and on average in a rule
PERCEPTRON_ROWS, PASSES, FEWEST_FEATURES = 3000, 20, 2  # as in helpr


def fit(data: Table, settings: dict[str, Any]) -> Step:
    from parallelgp import GPClassifier

    x, y = data.read()

    def step() -> Row:
        fitted = GPClassifier(**settings).fit(x, y)
        return {"evaluations": fitted.n_evaluations_, "node_rows": fitted.n_node_rows_}

    return step


def operon(data: Table, settings: dict[str, Any], done: Row) -> Step:
    """As many trees, of at most our mean size, on as many rows."""
    from pyoperon.sklearn import SymbolicRegressor

    x, y = data.read()
    nodes = max(3, round(done["node_rows"] / done["evaluations"] / data.rows))
    regressor = SymbolicRegressor(
        allowed_symbols=f"{ARITHMETIC},variable",
        population_size=settings["population"],
        generations=10**6,
        max_evaluations=done["evaluations"],
        max_length=nodes,
        max_depth=nodes,
        initialization_max_length=nodes,
        optimizer_iterations=0,
        n_threads=1,
        random_state=0,
    )

    def step() -> Row:
        regressor.fit(x, (y == 0).astype(float))
        sizes = [individual.Genotype.Length for individual in regressor.individuals_]
        return {"work": regressor.stats_["evaluation_count"] * sum(sizes) / len(sizes) * data.rows}

    return step


def ex_fuzzy(data: Table, settings: dict[str, Any], _: Row) -> Step:
    """The same population, generations and rules."""
    from ex_fuzzy.evolutionary_fit import BaseFuzzyRulesClassifier

    x, y = data.read()
    budget = {"n_gen": settings["generations"], "pop_size": settings["population"]}
    shape = RULES * data.classes, CLAUSES
    return lambda: BaseFuzzyRulesClassifier(*shape, patience=None, **budget).fit(x, y)


def perceptrons(data: Table, settings: dict[str, Any], _: Row) -> Step:
    """Only the fits that score the lists, on the fewest features. The trees are free."""
    from sklearn.linear_model import SGDClassifier

    x, y = (array[:PERCEPTRON_ROWS] for array in data.read())
    x, cut, turns = x[:, :FEWEST_FEATURES].copy(), len(x) // 3, 3 if len(x) <= 1000 else 1
    learner = SGDClassifier("perceptron", penalty=None, max_iter=PASSES, tol=None, average=True)
    learner.set_params(shuffle=False)
    fits = range(settings["population"] * settings["generations"] * turns)
    return lambda: [learner.fit(x[cut:], y[cut:]).score(x[:cut], y[:cut]) for _ in fits]


PEERS = {
    "fuzzy": (ex_fuzzy, "ex-fuzzy"),
    "helpr": (perceptrons, "baseline: scikit-learn's perceptrons alone"),
}


def train(interface: str, data: Table, settings: dict[str, Any]) -> Side:
    """The facts are those of one rank's island."""
    if interface == "python":
        ours = job(interface, fit, data, settings)
        done = ours.facts
    else:
        flags = [word for name, value in settings.items() for word in (f"--{name}", value)]
        ours = command(interface, "train", data.path, *flags, "--test", 0, "--out", output())
        done = json.loads(output("run/summary.json").read_text())
    done = {key: done[key] // RANKS[interface] for key in ("evaluations", "node_rows")}
    return ours._replace(facts=done | {"work": done["node_rows"]})


@cases("train", SETTINGS, INTERFACES, SIZES)
def training(method: str, interface: str, size: str) -> Row:
    data, generations = table(*SHAPES[size]), scaled(GENERATIONS[method][size == "large"], 2)
    settings = SETTINGS[method] | {"method": method, "generations": generations}
    ours, (peer, name) = train(interface, data, settings), PEERS.get(method, (operon, "Operon"))
    return versus(data.rows, ours, job(interface, peer, data, settings, ours.facts), name)
