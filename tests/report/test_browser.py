"""The page in Chromium, opened from a file with the network off."""

import string
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from parallelgp import load_model
from tests.commands import train, write_csv
from tests.report.pages import command_in, report

NAMES = [
    "</script>",
    "$x^2$",
    "=1+1",
    "β",
    "it's",
    "a b",
    "a_b",
    "<img src=x>",
    "{{ 7*7 }}",
    "血圧",
]
LABELS = ["<b>bold</b>", r"$\frac$", "&amp;" + "long" * 20]
TOO_WIDE = """selector => [...document.querySelectorAll(selector)]
    .filter(each => each.scrollWidth > each.clientWidth + 1).map(each => each.textContent)"""


@contextmanager
def opened(browser, folder):
    """At a phone's width, unfolded. It must ask for nothing, log nothing and fit the screen."""
    address, events = Path(folder, "report.html").absolute().as_uri(), []
    with closing(browser.new_page(viewport={"width": 375, "height": 700}, offline=True)) as page:
        page.on("request", lambda request: events.append(request.url))
        for name in "console", "pageerror", "dialog":
            page.on(name, lambda event: events.append(event))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        yield page
        assert page.locator("script, img, iframe, object, [src]").count() == 0
        for width in 375, 1280:
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") == width
    assert events == [address]


def test_hostile_names_stay_text(browser):
    random = np.random.default_rng(0)
    x, text = random.normal(size=(len(NAMES), 900)).round(2), random.choice(NAMES[:3], 900)
    classes = np.digitize(x.sum(axis=0) + 3 * (text == NAMES[0]) + 6 * (text == NAMES[1]), [1, 5])
    columns = dict(zip(NAMES, x.tolist(), strict=True)) | {"<i>": text.tolist()}
    columns["</title><h1>"] = [LABELS[each] for each in classes]
    data = write_csv("<u>.csv", columns)
    train(data, "--population", 20, "--generations", 48, "--primitives", "add", "--out", "run")
    assert load_model("run").used_columns == (*NAMES, "<i>")
    source = report("run")
    with opened(browser, "run") as page:
        assert page.title() == page.inner_text("h1") == "A formula that predicts </title><h1>"
        for place in ".ranking tbody th", ".effects h4":
            assert sorted(page.locator(place).all_inner_texts()) == sorted([*NAMES, "<i>"])
        for place in "#classes tbody th", ".matrix tbody th":
            assert page.locator(place).all_inner_texts() == sorted(LABELS)
        assert sorted(page.locator(".cases bdi").all_inner_texts()) == sorted(NAMES[:3])
        typeset = page.locator("math .column").all_text_contents()
        assert {name.strip('"').replace("\xa0", " ") for name in typeset} == {*NAMES, "<i>"}
        page.click("#command")
        assert page.evaluate("getSelection().toString()").strip() == command_in(source)


def test_a_long_formula_of_26_classes_wraps_and_every_chart_is_drawn(browser):
    random = np.random.default_rng(0)
    x = random.normal(size=(5, 2500)).round(2)
    labels = (random.normal(size=(26, 10)) @ [*x, *(x * x[::-1] / 2)]).argmax(axis=0)
    columns = {f"measurement_{i}": cells for i, cells in enumerate(x.tolist())}
    columns["letter"] = [string.ascii_uppercase[each] for each in labels]
    words = "--population", 30, "--generations", 60, "--price", 0, "--primitives", "mul,div,hypot"
    train(write_csv("data.csv", columns), *words, "--out", "run")
    assert load_model("run").size > 400
    report("run")
    with opened(browser, "run") as page:
        assert page.evaluate(TOO_WIDE, ".equation") == []
        assert page.locator(".scores .equation").count() == len(set(labels))
        assert page.evaluate("document.querySelector('msub') instanceof MathMLElement")
        for section, count in {"curves": 2, "columns": 5, "front": 1, "search": 2}.items():
            boxes = [chart.bounding_box() for chart in page.locator(f"#{section} svg").all()]
            assert [box["width"] > 280 and box["height"] > 150 for box in boxes] == [True] * count
