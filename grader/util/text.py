"""Helpers that make a student's text safe and short enough to show.

`printable` removes colour codes and replaces control characters, and `excerpt` also keeps only the
first lines. `counted` and `listed` put numbers and names into a message.

Example:
    assert text.excerpt("one\\ntwo\\nthree", lines=2) == "one\\ntwo\\n..."
    assert text.counted(1200, "byte") == "1,200 bytes"
"""

import re
import unicodedata
from collections.abc import Sequence

COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[ -/]*[@-~]")
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
LOG_COMMAND = re.compile(r"(^[^\S\n]*:(?=:)|##(?=\[))", re.MULTILINE)
LINE_WIDTH = 200


def printable(text: str) -> str:
    text = COLOUR_CODE.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return UNPRINTABLE.sub("\N{REPLACEMENT CHARACTER}", text)


def defused(text: str) -> str:
    """GitHub's runner takes a line that begins with `::`, or holds `##[`, for a command."""
    return LOG_COMMAND.sub(r"\1 ", text)


def excerpt(text: str, lines: int = 12) -> str:
    """The first lines that are not blank."""
    filled = [line.rstrip() for line in printable(text[: 1 << 16]).split("\n") if line.strip()]
    shown = [line[:LINE_WIDTH] + "..." * (len(line) > LINE_WIDTH) for line in filled[:lines]]
    return "\n".join(shown + ["..."] * (len(filled) > lines))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def one_line(text: str) -> str:
    return " ".join(printable(text[:1000]).split())


def squashed(text: str) -> str:
    """Just the letters and digits, in one case, for comparing titles and names."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def listed(names: Sequence[str], most: int = 8) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def number(value: float) -> str:
    return f"{round(value, 2):g}"
