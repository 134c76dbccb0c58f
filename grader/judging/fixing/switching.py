"""One build that holds many edits. A number in its executable says which of them is switched on."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from grader.judging.fixing.edits import Edit
from grader.model.results import Failure
from grader.platforms.building.own_parts import own_file
from grader.platforms.building.running import Executable
from grader.platforms.compiled import Compiled
from grader.sandbox import Files

# Each file has a number of its own, whose last four digits are the edit's.
FIRST_NUMBER, EDITS_PER_FILE = 1_739_520_000, 10_000
MOST_BUILDS = 8
ERROR_LINE = re.compile(
    r"^(?:[^\n:(]*/)?([^\n:(/]+)[:(](\d+)[:)][\d:]* *(?:error|note: in exp|required from here)",
    re.M,
)


@dataclass(frozen=True)
class Switched:
    executable: Executable
    numbers: Mapping[Edit, int]
    """The number that switches on each edit of this build."""

    @classmethod
    def built(
        cls, files: Files, edits: Sequence[Edit], build: Callable[[Files], object]
    ) -> Self | None:
        """Build with all the edits, leaving out those at a line that does not compile."""
        firsts = {name: FIRST_NUMBER + EDITS_PER_FILE * at for at, name in enumerate(files)}
        for _ in range(MOST_BUILDS):
            numbers = {edit: firsts[edit.file] + at for at, edit in enumerate(edits, 1)}
            names = {edit.file for edit in edits}
            made = build(
                {**files, **{n: _with_switches(files[n], n, firsts[n], numbers) for n in names}}
            )
            if isinstance(made, Compiled):
                # Keep only the edits in this executable. The rest belong to other programs.
                held = {
                    n for n in names if any(f in made.executable.content for f in _forms(firsts[n]))
                }
                return cls(made.executable, {e: n for e, n in numbers.items() if e.file in held})
            output = made.output or "" if isinstance(made, Failure) else ""
            wrong = {(name, int(line)) for name, line in ERROR_LINE.findall(output)}
            kept = [e for e in edits if wrong.isdisjoint(_switched_lines(files, e))]
            edits = kept if len(kept) < len(edits) else [e for e in edits if e.rarity < 2]
        return None

    def with_on(self, edit: Edit | None) -> Executable:
        if edit is None:
            return self.executable
        content, number = self.executable.content, self.numbers[edit]
        for old, new in zip(_forms(number - number % EDITS_PER_FILE), _forms(number), strict=True):
            content = content.replace(old, new)
        return replace(self.executable, content=content)


def _forms(number: int) -> tuple[bytes, bytes]:
    """Return the number's bytes as they appear in the host's data and in a kernel's PTX."""
    return number.to_bytes(4, "little"), b" %d;" % number


def _switched_lines(files: Files, edit: Edit) -> set[tuple[str, int]]:
    content, name = files[edit.file], edit.file.rpartition("/")[2]
    spans = (
        (content.count(b"\n", 0, s.start), content.count(b"\n", 0, s.end)) for s in edit.switches
    )
    return {(name, line + 1) for first, last in spans for line in range(first, last + 1)}


def _with_switches(content: bytes, name: str, first: int, numbers: Mapping[Edit, int]) -> bytes:
    """Turn each expression E into `(switch() == 1 ? (other) : (E))`, keeping the line numbers."""
    others: dict[tuple[int, int], list[tuple[int, str]]] = defaultdict(list)
    for edit, number in numbers.items():
        for start, end, text in edit.switches if edit.file == name else ():
            others[start, end].append((number - first, re.sub(r"//.*|\n", " ", text)))
    insertions: list[tuple[Any, ...]] = []
    for (start, end), options in others.items():
        # A statement's expressions need not have one type.
        is_statement = (
            content[end:].lstrip()[:1] == b";"
            and re.search(rb"(^|[;{})]|else)\s*$", content[max(0, start - 200) : start])
            and not re.search(rb"\((\w| |\*)+\)$", content[max(0, start - 30) : start])
        )
        cast = "(void)" * bool(is_statement)
        tests = "".join(
            f"pargrade_switch_{first}() == {n} ? {cast}({text}) : " for n, text in options
        )
        insertions += [(start, 1, -end, f"({tests}{cast}("), (end, 0, -start, "))")]
    parts, done = [own_file(__package__, "switch.h").replace(b"NUMBER", b"%d" % first)], 0
    for at, _, _, text in sorted(insertions):
        parts += [content[done:at], text.encode()]
        done = at
    return b"".join([*parts, content[done:]])
