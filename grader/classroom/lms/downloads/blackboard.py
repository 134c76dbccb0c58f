"""Blackboard: TITLE_LOGIN_attempt_TIME_FILE, and a receipt for each attempt."""

import re
from datetime import datetime
from itertools import takewhile

from grader.classroom.lms.downloads.items import Item
from grader.classroom.lms.downloads.parcels import KnownIds, Parcel, Sorted
from grader.model.people import folded

ENTRY = re.compile(r"(.+?)_attempt_(\d{4}(?:-\d\d){5})(?:\.txt|_(.+))")
NAME = re.compile(r"^Name: *(.*?) *\(([^()\r\n]+)\)\s*$", re.MULTILINE)
TITLE = re.compile(r"^Assignment: *(.+?)\s*$", re.MULTILINE)
FILE = re.compile(r"^\tOriginal filename: *(.+?)\s*\n\tFilename: *(.+?)\s*$", re.MULTILINE)


def sort_blackboard(folder: Item, known: KnownIds) -> Sorted:
    found, attempts = Sorted(), dict[tuple[str, str], list[tuple[str | None, Item]]]()
    for item in folder.children:
        if match := ENTRY.fullmatch(item.name):
            attempts.setdefault((match[1], match[2]), []).append((match[3], item))
        else:
            found.strays.append(item.name)
    # Both the title and a login may hold underscores.
    columns = zip(*(start.split("_")[:-1] for start, _ in attempts), strict=False)
    title = "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, columns))
    for (start, time), items in attempts.items():
        receipt = "".join(i.content().decode("utf-8-sig", "replace") for n, i in items if not n)
        originals = {stored: original for original, stored in FILE.findall(receipt)}
        parcel = Parcel(_sender(start, title, receipt, known), order=time)
        # Further down, a receipt holds the student's own words.
        if (sender := NAME.match(receipt)) and start.endswith(f"_{sender[2]}"):
            parcel.name, parcel.key = sender.groups()
        try:
            parcel.submitted = datetime.strptime(time, "%Y-%m-%d-%H-%M-%S")
        except ValueError:
            found.strays += [item.name for _, item in items]
            continue
        parcel.files = [(originals.get(item.name, name), item) for name, item in items if name]
        found.parcels.append(parcel)
    return found


def _sender(start: str, shared_start: str, receipt: str, known: KnownIds) -> str:
    """Return the sender, which follows the title.

    All senders may begin alike, as `Team_1` and `Team_2` do.
    """
    if (title := TITLE.search(receipt)) and start.startswith(f"{title[1]}_"):
        return start.removeprefix(f"{title[1]}_")
    ends = (
        start[at + 1 :] for at, mark in enumerate(start[: len(shared_start) + 1]) if mark == "_"
    )
    return next(
        (end for end in ends if folded(end) in known), start.removeprefix(f"{shared_start}_")
    )
