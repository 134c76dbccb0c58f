"""One candidate for a fix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tree_sitter import Node

from grader.judging.fixing.source import Source
from grader.model.results import Place
from grader.platforms.places import distinct, place_of
from grader.sandbox import Files


class Change(NamedTuple):
    """A change replaces the bytes from `start` to `end` of a file with `text`."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Edit:
    file: str
    changes: tuple[Change, ...]
    rarity: float
    """How rare the mistake is. Below 1 it is common, and above 3 it is a long shot."""
    switches: tuple[Change, ...] = ()
    """The same edit as whole expressions, if it can be switched on without a new build."""

    def applied(self, files: Files) -> Files:
        content = files[self.file]
        for start, end, text in sorted(self.changes, reverse=True):
            content = content[:start] + text.encode() + content[end:]
        return {**files, self.file: content}

    def lines(self, files: Files) -> list[int]:
        return sorted({files[self.file].count(b"\n", 0, each.start) + 1 for each in self.changes})

    def places(self, files: Files) -> list[Place]:
        """Return each affected line as it stands, with a remark that says how to change it."""
        content, found = files[self.file], []
        for line in self.lines(files):
            own = tuple(c for c in self.changes if content.count(b"\n", 0, c.start) + 1 == line)
            edited = Edit(self.file, own, 0).applied(files)[self.file]
            new = edited.split(b"\n")[line - 1].decode(errors="replace").strip()
            added = edited.count(b"\n") - content.count(b"\n")
            remark = f"put `{new}` before it" if added > 0 else f"change the line below to `{new}`"
            if place := place_of(files, self.file, line):
                found.append(place.saying("remove it" if added < 0 or not new else remark))
        return distinct(found)


def replacing(node: Node, text: str) -> Change:
    return Change(node.start_byte, node.end_byte, text)


def line_before(source: Source, node: Node, text: str) -> Change:
    """Insert `text` before a statement in a block. A pragma always gets a line of its own."""
    start = source.line_start(node)
    indent = source.between(start, node.start_byte)
    if indent.strip():
        return Change(
            node.start_byte, node.start_byte, f"\n{text}\n" if text[0] == "#" else f"{text} "
        )
    return Change(start, start, f"{indent * (text[0] != '#')}{text}\n")


def removal(source: Source, node: Node) -> Change:
    """Remove the node, and its line too if nothing else is on it."""
    start, end = source.line_start(node), source.content.find(b"\n", node.end_byte - 1) + 1
    if end and source.between(start, end).strip() == source.text(node).strip():
        return Change(start, end, "")
    return replacing(node, "")


def together(edits: Sequence[Edit]) -> Edit:
    changes = tuple(dict.fromkeys(change for each in edits for change in each.changes))
    switches = tuple(switch for each in edits for switch in each.switches)
    return Edit(edits[0].file, changes, max(each.rarity for each in edits), switches)
