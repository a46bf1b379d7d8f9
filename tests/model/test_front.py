import pytest

from parallelgp.expression.nodes import Leaf, Number
from parallelgp.model.front import Front, Member
from parallelgp.model.model import Model, Score


def member(size, log_loss):
    terms = (Leaf(Number("x", 0.0)),) * size
    return Member(Model((0, 1), "y", ("x",), frozenset(), terms, (Score(0.0),) * 2), 0.5, log_loss)


PICK = member(5, 0.45)
OTHERS = [member(*pair) for pair in [(9, 0.1), (2, 0.6), (2, 0.4), (3, 0.5), (5, 0.2), (12, 0.1)]]
FRONT = Front.around(PICK, [*OTHERS, PICK])


def test_beaten_members_leave_but_the_pick_stays():
    assert [(each.size, each.log_loss) for each in FRONT] == [(2, 0.4), (5, 0.45), (9, 0.1)]


def test_up_to_gives_the_largest_that_fits():
    assert [FRONT.up_to(size).size for size in (2, 4, 5, 100)] == [2, 2, 5, 9]
    with pytest.raises(ValueError, match="has size 2"):
        FRONT.up_to(1)


def test_the_table_marks_the_pick():
    assert str(FRONT).splitlines() == [
        "  size  accuracy  log loss",
        "     2    50.00%    0.4000",
        "     5    50.00%    0.4500  <- the pick",
        "     9    50.00%    0.1000",
    ]
