"""Making a report, and reading it without a browser."""

import html
import re
from pathlib import Path

from tests.commands import command

QUICK = "--population", 20, "--generations", 18


def report(folder, *words):
    result = command("report", folder, *words)
    assert (result.returncode, result.stderr) == (0, "")
    return Path(result.stdout.removeprefix("Report: ").strip()).read_text(encoding="utf-8")


def words_in(page, start=r"<main>", end="</main>"):
    """The text from one piece of markup to the next."""
    markup = re.search(f"{start}(.*?){end}", page, re.DOTALL)[1]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def matrix_in(page):
    body = re.search(r'<table class="matrix.*?<tbody>(.*?)</tbody>', page, re.DOTALL)[1]
    rows = (re.findall(r"<td[^>]*>([\d,]+)</td>", row) for row in body.split("<tr>")[1:])
    return [[int(cell.replace(",", "")) for cell in row] for row in rows]


def command_in(page):
    markup = re.search(r'<pre id="command">(.*?)</pre>', page, re.DOTALL)[1]
    return html.unescape(re.sub(r"</?span>", "", markup))
