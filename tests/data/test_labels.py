import pytest

from parallelgp.data.labels import encode_labels, find_target, match_labels
from parallelgp.errors import InputError
from tests.data.reading import text_of

NAMES = ["a", "1", "Kind", "ab", "AB"]


@pytest.mark.parametrize(
    ("target", "found"), [(None, "AB"), ("1", "1"), ("3", "Kind"), ("kind", "Kind"), ("ab", "ab")]
)
def test_find_target(target, found):
    assert find_target(NAMES, target) == found


@pytest.mark.parametrize(
    ("target", "message"),
    [("knd", "mean 'Kind'"), ("0", "1 to 5"), ("6", "1 to 5"), ("Ab", "no column")],
)
def test_unknown_target(target, message):
    with pytest.raises(InputError, match=message):
        find_target(NAMES, target)


@pytest.mark.parametrize(
    ("written", "classes"),
    [
        (["42", "-1", "7"], (-1, 7, 42)),
        (["7", "007"], ("007", "7")),
        (["+1", "-1"], ("+1", "-1")),
        (["2.0", "1.0"], ("1.0", "2.0")),
        (["0.5", "1.5", "2.5"], ("0.5", "1.5", "2.5")),
        (["a", "A"] * 20, ("A", "a")),
        ([str(number) for number in range(300)] * 2, tuple(range(300))),
    ],
)
def test_labels_come_back_as_written(written, classes):
    labels = encode_labels(text_of([*written, None]), "y")
    assert labels.classes == classes
    assert [str(classes[code]) for code in labels.codes[:-1]] == written
    assert labels.codes[-1] == -1


def test_a_category_without_rows_is_no_class():
    assert encode_labels(text_of(["x", "2", "1"])[1:], "y").classes == (1, 2)


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ([None], "no labels"),
        (["a", "a", None], "only one class, 'a'"),
        ([str(number / 10) for number in range(30)] * 5, "continuous"),
        (["0,31", "1,7", "2,25", "9,1"], "continuous"),
        ([str(number * number // 100) for number in range(100)], "continuous"),
        ([f"P{number}" for number in range(50)], "id or free text"),
        ([f"c{number}" for number in range(1001)] * 2, "1,001 classes; the limit is 1,000"),
        (["yes", "no"] * 20 + ["Yes."], "stray 'Yes.' beside 20 rows of 'yes'"),
    ],
)
def test_what_is_not_a_set_of_classes_is_refused(written, message):
    with pytest.raises(InputError, match=message):
        encode_labels(text_of(written), "y")


def test_match_labels():
    assert match_labels(text_of(["7", None, "1.0", "3"]), (1, 7)).tolist() == [1, -1, 0, 2]
    assert match_labels(text_of(["TRUE", "False"]), (False, True)).tolist() == [1, 0]
    assert match_labels(text_of(["ab", "Ab"]), ("AB", "ab")).tolist() == [1, 2]
