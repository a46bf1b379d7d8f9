"""Any text in LaTeX, with only the fonts that every installation has."""

import re
import unicodedata

GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
GREEK = {
    unicodedata.lookup(
        f"GREEK {'SMALL' if name.islower() else 'CAPITAL'} LETTER {name.upper()}".replace(
            "LAMBDA", "LAMDA"
        )
    ): f"\\{name}"
    for name in GREEK_NAMES.split()
}
MATH = GREEK | {
    **{"\N{MICRO SIGN}": r"\mu", "°": r"^\circ", "²": "^2", "³": "^3", "±": r"\pm"},
    **{"\N{MULTIPLICATION SIGN}": r"\times", "≤": r"\le", "≥": r"\ge", "<": "<", ">": ">"},
}
TYPEWRITER = r"{{\normalfont\ttfamily\char{}}}"  # this font alone has all of ASCII
SPELLINGS = {
    **{character: f"\\{character}" for character in "#%&_"},
    **{character: f"{{\\{name}}}" for character, name in zip("øØłŁ", "oOlL", strict=True)},
    **{"ß": r"{\ss}", "æ": r"{\ae}", "Æ": r"{\AE}", "œ": r"{\oe}", "Œ": r"{\OE}"},
    **{character: TYPEWRITER.format(ord(character)) for character in '"$\\^`{|}~'},
    **{character: rf"\ensuremath{{{{{name}}}}}" for character, name in MATH.items()},
}
ACCENTS = {
    **{"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u"},
    **{"\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0327": "c"},
}
VISIBLE_SPACE = TYPEWRITER.format(ord(" "))
CODE_POINT = r"\codepoint"
CODE_POINT_DEFINITION = r"\providecommand{\codepoint}[1]{{\normalfont\fbox{\tiny U+#1}}}"


def escaped(text: str) -> str:
    """For text mode. Different texts look different, so a character without a glyph is numbered."""
    spelt = "".join(map(_character, text))
    spelt = re.sub(r"^ | $|(?<= ) ", lambda _: VISIBLE_SPACE, spelt)
    return re.sub(r"([-'])(?=\1)", r"\1{}", spelt)  # or two would become a dash or a quotation mark


def _character(character: str) -> str:
    if character in SPELLINGS:
        return SPELLINGS[character]
    if " " <= character <= "~":
        return character
    decomposed = unicodedata.normalize("NFD", character)
    letter, marks = decomposed[0], decomposed[1:]
    if letter.isascii() and letter.isalpha() and marks in ACCENTS:
        dotless = f"\\{letter}" if letter in "ij" else letter
        return f"\\{ACCENTS[marks]}{{{dotless}}}"
    return f"{CODE_POINT}{{{ord(character):04X}}}"
