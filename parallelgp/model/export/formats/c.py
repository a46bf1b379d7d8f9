"""One C99 file that needs only the standard library."""

import re
from collections.abc import Iterable
from string import Template
from textwrap import indent

from parallelgp.expression.nodes import Equals, Input, Number
from parallelgp.expression.printing import Printed, applied, wrapped
from parallelgp.model.export.code import INDENT, CodeNotation
from parallelgp.model.export.expansion import operations_of
from parallelgp.model.export.names import input_hint, require_plain_strings
from parallelgp.model.model import Model

SUFFIX = ".c"

# The base functions that C lacks. fmin and fmax will not do, as they drop a NaN.
LACKING = {
    "minimum": (("a", "b"), "a < b || isnan(a) ? a : b"),
    "maximum": (("a", "b"), "a > b || isnan(a) ? a : b"),
    "if_le": (("a", "b", "c", "d"), "a <= b ? c : d"),
}

# Names and labels enter as string literals only, never in a comment.
SOURCE = Template("""\
/* A classifier found by parallelgp, in C99. Link it with -lm.
 *
 * int model_predict(const double *numbers, const char *const *texts, double *probabilities);
 *
 * Classifies one row, and returns the position of its label in model_labels$or_none.
 *   numbers        The cells of model_number_columns, in order. NAN or an infinity is missing.
 *   texts          The cells of model_text_columns, in order, as UTF-8. NULL or "" is missing.
 *   probabilities  Receives one for each label, unless it is NULL.
 *
 * Each list of names ends with NULL. If one is empty, its argument may be NULL.
 * Nothing is allocated or kept between calls, so any thread may call it.
 */

#include <float.h>
#include <math.h>
#include <string.h>

/* Each operation must be rounded on its own, or a tie could fall the other way. */
#if defined(__FAST_MATH__)
#error "compile this file without -ffast-math, which hides missing cells"
#elif defined(__GNUC__) && !defined(__clang__)
#pragma GCC optimize("fp-contract=off")
#else
#pragma STDC FP_CONTRACT OFF
#endif

enum { MODEL_NUMBERS = $n_numbers, MODEL_TEXTS = $n_texts, MODEL_CLASSES = $n_classes };

$lists

${functions}static void class_scores(const double *numbers, const char *const *texts, double *score)
{
$formula
}

/* The largest score wins, and the first class on a tie. */
static int winner(const double *score)
{
    int best = 0;
    for (int k = 1; k < MODEL_CLASSES; k++)
        if (score[k] > score[best])
            best = k;
    return best;
}

static void softmax(const double *score, double *probabilities)
{
    double largest = -DBL_MAX, total = 0.0;
    for (int k = 0; k < MODEL_CLASSES; k++)
        largest = fmax(largest, score[k]);
    for (int k = 0; k < MODEL_CLASSES; k++)
        total += probabilities[k] = exp(score[k] - largest);
    for (int k = 0; k < MODEL_CLASSES; k++)
        probabilities[k] /= total;
}

int model_predict(const double *numbers, const char *const *texts, double *probabilities)
{
    double score[MODEL_CLASSES];
    class_scores(numbers, texts, score);
    /* An infinite score counts as the nearest finite number, and an undefined one as the lowest. */
    for (int k = 0; k < MODEL_CLASSES; k++)
        score[k] = isnan(score[k]) ? -DBL_MAX : fmin(fmax(score[k], -DBL_MAX), DBL_MAX);
    if (probabilities)
        softmax(score, probabilities);
    return $answer;
}""")


def export(model: Model) -> str:
    require_plain_strings(model, "C")
    texts = [name for name in model.used_columns if name in model.text_columns]
    numbers = [name for name in model.used_columns if name not in model.text_columns]
    lists = {"number_columns": numbers, "text_columns": texts, "labels": model.labels.tolist()}
    notation = CNotation(model)
    operations = operations_of(model)
    functions = [
        notation.definition(name, *definition)
        for name, definition in LACKING.items()
        if name in operations
    ]
    return SOURCE.substitute(
        or_none="" if model.threshold is None else ", or -1 for none",
        answer="winner(score)"
        if model.threshold is None
        else f"score[winner(score)] < {model.threshold!r} ? -1 : winner(score)",
        n_numbers=len(numbers),
        n_texts=len(texts),
        n_classes=len(model.classes),
        lists="\n".join(_list(f"model_{name}", items) for name, items in lists.items()),
        functions="".join([*functions, *notation.definitions()]),
        formula=indent(_formula(notation, {"numbers": numbers, "texts": texts}), INDENT),
    )


class CNotation(CodeNotation):
    assignment = "const double {} = {}"
    statement_end = ";"

    def definition(self, name: str, parameters: tuple[str, ...], body: Printed | str) -> str:
        head = applied(name, [f"double {parameter}" for parameter in parameters])
        unused = [
            f"(void){each};" for each in parameters if not re.search(rf"\b{each}\b", str(body))
        ]
        statements = indent("\n".join([*unused, f"return {body};"]), INDENT)
        return f"static double {head}\n{{\n{statements}\n}}\n\n"

    def base(self, name: str, operands: tuple[Printed, ...]) -> Printed:
        return applied("fabs" if name == "abs" else name, operands)


def _formula(notation: CNotation, arrays: dict[str, list[str]]) -> str:
    model = notation.model
    cells = {
        name: f"{array}[{position}]"
        for array, names in arrays.items()
        for position, name in enumerate(names)
    }
    for source in model.inputs:
        value = _input(source, cells[source.column], source.column in model.text_columns)
        notation.variables[source] = notation.assign(input_hint(source), value)
    notation.lines.append("")
    terms = notation.assign_terms()
    notation.lines.append("")
    notation.assign_scores(terms)
    weighted = {index for score in model.scores for index, _ in score.summands}
    unused = [array for array, names in arrays.items() if not names]
    if not model.firing:
        unused += [str(term) for index, term in enumerate(terms) if index not in weighted]
    return "\n".join([*notation.lines, *(f"(void){name};" for name in unused)]).strip()


def _input(source: Input, cell: str, is_text: bool) -> str:
    if isinstance(source, Number):
        return f"isfinite({cell}) ? {cell} : {float(source.fill)!r}"
    if isinstance(source, Equals):
        return f"{cell} && strcmp({cell}, {_string(source.category)}) == 0"
    return f"!{cell} || !{cell}[0]" if is_text else f"!isfinite({cell})"


def _list(name: str, items: Iterable[object]) -> str:
    parts = [*(f"{_string(str(item))}," for item in items), "NULL};"]
    return "\n".join(wrapped(f"const char *const {name}[] = {{", parts, INDENT))


def _string(text: str) -> str:
    """In ASCII, whatever the compiler's encoding. Two question marks could start a trigraph."""
    escaped = re.sub(rb'["\\?]', rb"\\\g<0>", text.encode())
    return '"' + re.sub(rb"[^ -~]", lambda byte: b"\\%03o" % byte[0][0], escaped).decode() + '"'
