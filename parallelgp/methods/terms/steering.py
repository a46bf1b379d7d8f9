"""With a user's fitness, an epoch ends with several rival models, of which the fittest goes on."""

from collections.abc import Sequence

import numpy as np

from parallelgp.kernel.machine import tree_values
from parallelgp.kernel.tiles import take_rows, to_tiles
from parallelgp.kernel.trees import Trees
from parallelgp.methods.fitness import Referee
from parallelgp.methods.terms.admission import Admission
from parallelgp.methods.terms.head import Floats, Head
from parallelgp.methods.terms.passes import Crew

PARTS = 4


def offers(candidates: Trees) -> list[Trees]:
    """All candidates, then parts of them, in which those that the log loss likes less may win."""
    return [candidates, *(candidates[part::PARTS].copy() for part in range(PARTS))]


def fittest(admissions: Sequence[Admission], head: Head, referee: Referee, crew: Crew) -> Admission:
    """The first of equals. All are judged with the shifts that suit the present `head`."""
    table = referee.rows.table
    x = to_tiles(crew.problem.schema.encode(table))

    def scores(head: Head) -> Floats:
        z = take_rows(tree_values(head.basis(), x, crew.vocabulary), np.arange(table.n_rows))
        by_score = np.einsum("rt,kt->rk", z, head.weights)  # which does not use BLAS
        return np.pad(by_score, ((0, 0), (int(len(head.weights) == 1), 0)))

    shifts = referee.best_shifts(scores(head))
    return max(admissions, key=lambda admission: referee(scores(admission.fitted.head) + shifts))
