"""Whether simple truths come out simple: rules on two of 32 columns, in mixed units."""

import numpy as np
from benchmarking import Row, make_parser, show

from parallelgp import GPClassifier

RULES = {
    "product": lambda a, b: (a + 0.1) * (b + 0.2) > 0.38,
    "ratio": lambda a, b: (a + 0.1) / (b + 0.3) > 0.8,
    "threshold": lambda a, b: a > 0.63,
    "disc": lambda a, b: np.hypot(a - 0.5, b - 0.5) < 0.4,
    "ring": lambda a, b: abs(np.hypot(a - 0.5, b - 0.5) - 0.32) < 0.11,
    "xor": lambda a, b: (a > 0.5) ^ (b > 0.5),
}
TRAINING_ROWS, LEAST_ACCURACY, LARGEST_SIZE = 2000, 0.97, 30


def fit_rule(name: str, seed: int) -> tuple[float, int]:
    rng = np.random.default_rng(seed)
    x = rng.random((3 * TRAINING_ROWS, 32))
    y = RULES[name](x[:, 0], x[:, 1]) if name in RULES else rng.random(len(x)) < 0.5
    x = rng.permutation((x + rng.integers(0, 3, 32)) * 10.0 ** rng.integers(-3, 5, 32), axis=1)
    classifier = GPClassifier().fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS])
    return classifier.score(x[TRAINING_ROWS:], y[TRAINING_ROWS:]), classifier.size_


def measure(name: str, seeds: int) -> Row:
    accuracies, sizes = np.array([fit_rule(name, seed) for seed in range(seeds)]).T
    met = (accuracies >= LEAST_ACCURACY) & (sizes <= LARGEST_SIZE) if name in RULES else sizes <= 1
    return {
        "case": name,
        "rows": TRAINING_ROWS,
        "least_accuracy": 100 * float(accuracies.min()),
        "median_size": float(np.median(sizes)),
        "largest_size": int(sizes.max()),
        "met": f"{met.sum()} of {seeds}",
    }


def main() -> None:
    parser = make_parser(__doc__)
    parser.add_argument("--tables", type=int, default=20, help="for each rule")
    arguments = parser.parse_args()
    rows = [measure(name, arguments.tables) for name in [*RULES, "random labels"]]
    show(rows, "Met: 97% at size 30 or less or, on random labels, a constant model", arguments.json)


if __name__ == "__main__":
    main()
