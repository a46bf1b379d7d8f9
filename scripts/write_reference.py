"""Writes docs/settings.md from the settings in config.py. A test keeps the two in step."""

from pathlib import Path

from parallelgp.config import SETTINGS, describe, flag, is_launch_setting

PAGE = Path(__file__).parents[1] / "docs/settings.md"
TEXT = """\
# Settings

<!-- Written by scripts/write_reference.py from parallelgp/config.py. Edit those, not this page. -->

Each is a flag of [a run](running.md) and a key of its `--config` file. Those of the search are also
parameters of [the estimators](python.md). One that starts with methods' names is for those alone.

## Settings that decide the model

A checkpoint stores them, and a resumed run cannot change them.

{deciding}

## Settings for one launch

They do not change the model of any generation.

{launch}
"""


def table(launch: bool) -> str:
    rows = [("Flag", "Meaning"), ("---", "---")]
    for name, setting in SETTINGS.items():
        if is_launch_setting(name) == launch:
            usage = f"{flag(name)} {setting.metadata['placeholder']}".strip().replace("|", r"\|")
            rows.append((f"`{usage}`", describe(name).replace("*", r"\*")))
    return "\n".join(f"| {usage} | {meaning} |" for usage, meaning in rows)


def reference() -> str:
    return TEXT.format(deciding=table(launch=False), launch=table(launch=True))


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
