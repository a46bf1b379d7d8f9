"""The manual's examples run as they are written, and its links lead somewhere."""

import json
import re
import shlex
import sys
from pathlib import Path

import pytest

from scripts.write_reference import current
from tests.commands import command, python, summary_of

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    sys.modules.pop("formula", None)  # the tutorial's export


def blocks(page):
    """The language and the text of each."""
    return BLOCK.findall((ROOT / "docs" / page).read_text(encoding="utf-8"))


def test_the_tutorial(empty_folder):
    printed = []
    for language, text in blocks("tutorial.md"):
        if language == "python":
            exec(text, {})
        elif language == "sh":
            for program, *words in map(shlex.split, text.splitlines()):
                result = command(*words)
                assert (program, result.returncode) == ("parallelgp", 0), result.stderr
                printed.append(result.stdout)
        else:
            assert language == "text"
    assert "left out 'id'" in printed[0]
    assert summary_of("runs/first")["test_accuracy"] > 0.9
    assert len(json.loads(Path("cv.json").read_bytes())["fits"]) == 15
    assert "<math" in Path("runs/first/report.html").read_text(encoding="utf-8")
    assert "% BEGIN MODEL" in Path("formula.tex").read_text(encoding="utf-8")
    assert len(Path("predictions.csv").read_text().splitlines()) == 1 + 10


def test_the_python_examples(empty_folder):
    examples = [text for language, text in blocks("python.md") if language == "python"]
    (on_ranks,) = [text for text in examples if "mpi4py" in text]
    check = "\nassert classifier.score(X, y) > 0.9\n"
    names = {}
    for text in examples:
        if text != on_ranks:
            exec(text + check, names)
    assert len(names["features"]) == len(names["X"])

    result = python("-c", examples[0] + on_ranks + check, ranks=2)
    assert result.returncode == 0, result.stderr


def prose(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!\w+:)([^)]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_tables_that_follow_from_the_code_are_current():
    stale = [page.name for page in PAGES if current(page) != page.read_text(encoding="utf-8")]
    assert stale == [], "run python scripts/write_reference.py"


def test_the_readme_links_to_every_page():
    linked = set(re.findall(r"\]\(docs/([^)#]+)", prose(ROOT / "README.md")))
    assert {page.name for page in ROOT.glob("docs/*.md")} - linked == set()
