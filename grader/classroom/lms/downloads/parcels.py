"""What one student or group uploaded at one time, as a download shows it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from grader.classroom.lms.canvas.pulled import Pulled
from grader.classroom.lms.downloads.items import Item
from grader.intake.entries import Entry
from grader.model.people import Person


@dataclass
class Parcel:
    key: str
    """What the download knows its sender by: a number, a login or a folder's name."""
    name: str = ""
    files: list[tuple[str, Item]] = field(default_factory=list)
    """Each under the name that its sender gave it. A folder without a name is the top."""
    submitted: datetime | None = None
    late: bool = False
    draft: bool = False
    order: str = ""
    """Rises with each attempt, where the download tells."""
    members: list[Person] = field(default_factory=list)
    return_to: str | None = None
    """The folder in which the LMS expects feedback. For Canvas it is a file."""
    rivals: list[str] = field(default_factory=list)
    """Entries of the batch that each claim to be this hand-in."""

    def entries(self) -> Iterator[Entry]:
        for name, item in self.files:
            yield from item.entries_as(name) if name else item.entries()


@dataclass
class Sorted:
    """A download's folder, sorted into uploads according to one LMS's layout."""

    parcels: list[Parcel] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    sheet: Item | None = None
    """A grade sheet that came with it."""
    pulled: Pulled | None = None


KnownIds = Collection[str]
