"""Follows printed rules as a reader would. It shares no code with the package."""

import math
import re

import numpy as np

from tests.formula_reader import COLUMN, NUMBER, VALUE, Reading, Sheet, unquoted

SIGNED = rf"-?{NUMBER}"
TEST = rf"({COLUMN}) is (not )?({VALUE})"
CLAUSE = (
    rf"(?:IF|AND) (?:({COLUMN}) is about ({SIGNED}) \(|{TEST} \((?:centre ({SIGNED}), )?)"
    rf"width ({NUMBER})\)"
)


class Rules:
    def __init__(self, text, columns):
        self.text, self.n_rows = text, len(next(iter(columns.values())))
        text = re.sub(r"\n    +", " ", text)
        self.sheet = Sheet(f"score(none) = 0\n{text}", columns)
        self.paragraphs = [[*map(str.strip, each.split("\n"))] for each in text.split("\n\n")]

    def value(self, formula):
        with np.errstate(all="ignore"):
            return np.broadcast_to(Reading(self.sheet, formula).whole(), self.n_rows)

    def indicator(self, column, what):
        return self.value(f"missing({column})" if what == "missing" else f"[{column} = {what}]")

    def holds(self, test):
        if match := re.fullmatch(TEST, test):
            return self.indicator(match[1], match[3]) == (0 if match[2] else 1)
        low, name, sign, limit = re.fullmatch(rf"(?:({SIGNED}) < )?(.*) (<=|>) (.*)", test).groups()
        x = self.value(name)
        return (x > float(low or "-inf")) & ((x <= float(limit)) == (sign == "<="))

    def firing(self):
        """For each row, the classes that fire and the label."""
        found = [None] * self.n_rows
        for lines in self.paragraphs:
            if not lines[0].startswith(("WHERE ", "IF ", "ALWAYS ")):
                continue
            inside, detectors, overrides = np.ones(self.n_rows, bool), {}, {}
            for line in lines:
                if match := re.fullmatch("WHERE (.*)", line):
                    inside = np.all([*map(self.holds, match[1].split(" AND "))], axis=0)
                elif match := re.fullmatch(f"ALWAYS ({VALUE})", line):
                    detectors[unquoted(match[1])] = np.ones(self.n_rows), 1
                elif match := re.fullmatch(f"IF EXACTLY (.*) FIRE THEN ({VALUE})", line):
                    overrides[tuple(map(unquoted, match[1].split(" AND ")))] = unquoted(match[2])
                else:
                    match = re.fullmatch(rf"IF (.*) >= 0 THEN ({VALUE}) \(strength (.*)\)", line)
                    detectors[unquoted(match[2])] = self.value(match[1]), float(match[3])
            for row in np.flatnonzero(inside):
                assert found[row] is None
                found[row] = self._decide(detectors, overrides, row)
        return found

    def _decide(self, detectors, overrides, row):
        outputs = {label: values[row] for label, (values, _) in detectors.items()}
        fired = tuple(label for label in outputs if outputs[label] >= 0)
        if fired:
            return fired, overrides.get(fired, max(fired, key=lambda label: detectors[label][1]))
        if "If none does, give no class." in self.text:
            return fired, None
        defined = [label for label in outputs if not math.isnan(outputs[label])]
        return fired, max(defined, key=outputs.get, default=next(iter(outputs)))

    def fuzzy_labels(self):
        assert "exp(-((x - c)/w)^2)" in self.text
        labels, strengths = [], []
        for line in (line for lines in self.paragraphs for line in lines if line[:3] == "IF "):
            logarithm = 0
            for name, about, column, negated, what, centre, width in re.findall(CLAUSE, line):
                x = self.value(name) if name else self.indicator(column, what)
                logarithm -= ((x - float(about or centre or not negated)) / float(width)) ** 2
            labels.append(unquoted(re.search(f" THEN ({VALUE})$", line)[1]))
            strengths.append(logarithm)
        return [labels[index] for index in np.argmax(strengths, axis=0)]


def labels_from_rules(text, columns):
    rules = Rules(text, columns)
    return rules.fuzzy_labels() if "(width w)" in text else [each[1] for each in rules.firing()]
