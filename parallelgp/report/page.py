"""Putting the page together."""

from math import isnan

from jinja2 import Environment, PackageLoader, StrictUndefined

from parallelgp.data.example import CREDIT, EXAMPLE
from parallelgp.model.export.text import quoted
from parallelgp.report import plots, sections
from parallelgp.report.command import reproducing_command
from parallelgp.report.mathml import typeset
from parallelgp.report.rows import Origin, read_rows
from parallelgp.report.run import Run


def report_page(run: Run, origin: Origin) -> bytes:
    model, front_models = run.model, run.front_models()
    rows = read_rows(run, origin, front_models)
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined
    )
    templates.filters.update(legible=_legible, percent=_percent, fixed=_fixed, counted=_counted)
    page = templates.get_template("page.html").render(
        run=run,
        model=model,
        origin=origin,
        settings=origin.settings,
        source=CREDIT if origin.data == EXAMPLE else origin.data.name,
        rows=rows,
        colours=plots,
        formula=typeset(model),
        scores=sections.scores(rows),
        confusions=sections.confusions(rows.counts),
        curves=sections.curves(model, rows.sample),
        columns=sections.columns(model, rows.sample),
        front=sections.front(run, front_models, rows),
        search=sections.search(run),
        command=reproducing_command(run, origin),
    )
    return page.lstrip().encode(errors="backslashreplace")


def _legible(name: object) -> str:
    """Quoted only if part of it would not show."""
    text = str(name)
    return text if text and text == text.strip() and text.isprintable() else quoted(text)


def _percent(value: float, digits: int = 1) -> str:
    return "\N{EN DASH}" if isnan(value) else f"{value:.{digits}%}"


def _fixed(value: float, digits: int) -> str:
    return f"{value:z.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _counted(number: int, noun: str = "") -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}" if noun else f"{number:,}"
