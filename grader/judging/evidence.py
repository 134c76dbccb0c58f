"""Evidence for the documentation mark, which is a TA's to give."""

import re
from collections.abc import Iterable, Sequence

from grader.assignments.deliverables import Deliverable
from grader.intake.names import SOURCE_SUFFIXES
from grader.model.results import Documentation, Place
from grader.platforms.places import distinct
from grader.sandbox import Files

# This is far above any hand-written source. Anything beyond it is tables or libraries.
MOST_SOURCE_BYTES = 2 << 20
STRING = rb""""(?:\\.|[^"\\\n])*+"?|'(?:\\.|[^'\\\n]){0,8}+'"""
C_TOKEN = re.compile(rb"(//[^\n]*|/\*.*?(?:\*/|\Z))|" + STRING, re.DOTALL)
PYTHON_TOKEN = re.compile(
    rb"(#[^\n]*|\"{3}.*?(?:\"{3}|\Z)|'{3}.*?(?:'{3}|\Z))|" + STRING + rb"|'[^'\n]*+'?", re.DOTALL
)


def gather_evidence(
    files: Files, deliverables: Sequence[Deliverable], warnings: Iterable[Place]
) -> Documentation:
    lines = commented = 0
    budget = MOST_SOURCE_BYTES
    sources = [name for name in files if name.lower().endswith(SOURCE_SUFFIXES)]
    for name in sorted(sources, key=lambda name: len(files[name])):
        source, budget = files[name][:budget], max(0, budget - len(files[name]))
        lines += sum(bool(line.strip()) for line in source.split(b"\n"))
        commented += _commented_lines(source, name.lower().endswith(".py"))
    return Documentation(
        deliverables=[look_for(files) for look_for in deliverables],
        warnings=distinct(list(warnings)),
        source_lines=lines,
        commented_lines=commented,
    )


def _commented_lines(source: bytes, python: bool) -> int:
    """Count the lines on which a comment or a docstring holds a word."""
    found: set[int] = set()
    line = position = 0
    for token in (PYTHON_TOKEN if python else C_TOKEN).finditer(source):
        if token[1]:
            line, position = line + source.count(b"\n", position, token.start()), token.start()
            texts = enumerate(token[1].split(b"\n"), line)
            found.update(at for at, text in texts if re.search(rb"[\w\x80-\xff]", text))
    return len(found)
