"""Telling which LMS a download comes from."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from grader.classroom.lms.downloads.blackboard import sort_blackboard
from grader.classroom.lms.downloads.brightspace import sort_brightspace
from grader.classroom.lms.downloads.canvas import sort_canvas
from grader.classroom.lms.downloads.gradescope import sort_gradescope
from grader.classroom.lms.downloads.items import Item, OnDisk, open_tree
from grader.classroom.lms.downloads.moodle import sort_moodle
from grader.classroom.lms.downloads.parcels import KnownIds, Sorted
from grader.classroom.lms.downloads.plain import sort_plain
from grader.classroom.lms.downloads.sakai import sort_sakai
from grader.classroom.sheets.lms import SAKAI_SHEET
from grader.util.errors import UsageError

# From the most distinctive, since Canvas's pattern may also occur in the others' file names.
LAYOUTS: dict[str, Callable[[Item, KnownIds], Sorted]] = {
    "gradescope": sort_gradescope,
    "moodle": sort_moodle,
    "blackboard": sort_blackboard,
    "brightspace": sort_brightspace,
    "sakai": sort_sakai,
    "canvas": sort_canvas,
    "plain": sort_plain,
}
MOST_WRAPPERS = 3


@dataclass(frozen=True)
class Download:
    path: Path
    top: Item

    def sorted(self, known: KnownIds, layout: str | None) -> tuple[str, Sorted]:
        """`known` holds the ids of the class, which settle what a name could mean."""
        levels = [self.top]
        while len(inside := levels[-1].children) == 1 and len(levels) <= MOST_WRAPPERS:
            if not inside[0].is_folder:
                break
            levels.append(inside[0])
        for name in [layout] if layout else LAYOUTS:
            # A lone folder on disk is a class of one student. In a zip it only wraps the rest.
            plain = levels[:1] if isinstance(self.top, OnDisk) else levels[:2][-1:]
            for folder in plain if name == "plain" else levels:
                found = LAYOUTS[name](folder, known)
                if found.parcels and (layout or len(found.parcels) >= len(found.strays)):
                    return name, found
        raise UsageError(
            f"{self.path} holds no hand-ins as {layout} lays them out. Check the path and --layout."
        )


@contextmanager
def open_download(path: Path, roster: Path | None = None) -> Iterator[Download]:
    with open_tree(path.resolve()) as top:
        if roster and roster.resolve().parent == path.resolve() and roster.name != SAKAI_SHEET:
            top.children[:] = [item for item in top.children if item.name != roster.name]
        if not top.children:
            raise UsageError(f"{path} holds no hand-ins.")
        yield Download(path.resolve(), top)
