"""Sakai's Assignments: a folder `Last, First(login)` for each student, and grades.csv.

Without folders, that name and an underscore stand before each file's.
"""

import html
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

from grader.classroom.lms.downloads.items import Item
from grader.classroom.lms.downloads.parcels import KnownIds, Parcel, Sorted
from grader.classroom.sheets.lms import SAKAI_SHEET, lists_groups, read_class_sheet, student_rows
from grader.model.people import Person, unaccented
from grader.util.errors import UsageError
from grader.util.text import listed

FOLDER = re.compile(r"(.*?)\s*\(([^()]+)\)")
FLAT = re.compile(r"(.*?\([^()]+\))_(.+)")
OWN_FILES = ("timestamp.txt", "comments.txt", "feedbackText.html", "members.txt")
# In each of Sakai's languages, the folder of a student's files and that of the staff's.
FOLDERS = {
    "Submission attachment(s)": "Feedback Attachment(s)",
    "Einreichungsanhänge": "Feedback-Anhänge",
    "Adjuntos de la entrega": "Adjuntos al comentario",
    "Fitxers adjunts al lliurament": "Documents adjunts amb comentaris.",
    "Bidalketaren erantsiak": "Feedback erantsiak",
    "Pièce(s) jointe(s) de la remise": "Pièce(s) jointe(s) du commentaire",
    "Anexo(s) para submissão": "Anexo(s) do Feedback",
    "Atasament(e) aferente trimiterii spre evaluare": "Atasament(e) la feedback",
    "Prilog (prilozi) uz podnesak": "Prilog (prilozi) za povratne informacije",
    "Inlämningens bilagor": "Bilagor för feedback:",
    "Ödev teslim ek(ler)i": "Geri Bildirim Ek(ler)i",
    "Приложение(я) за подаване": "Прикачен файл (прикачени файлове) за обратна връзка",
    "Даалгаварын хавсралт(ууд)": "Санал хүсэлтийн хавсралт(ууд)",
    "提出物の添付ファイル": "フィードバックの添付ファイル",
    "提交作业的附件": "反馈的附件",
}
# Sakai drops the accents from some names, and Windows a final dot or colon.
BY_SPELLING = {unaccented(sent): back for sent, back in FOLDERS.items()}
FEEDBACK = tuple(unaccented(name) for name in FOLDERS.values())


@dataclass
class _Sender:
    parcel: Parcel
    attached: dict[str, list[tuple[str, Item]]] = field(default_factory=lambda: defaultdict(list))
    """By the name of the folder, in which the files are the student's or the staff's."""


def sort_sakai(folder: Item, known: KnownIds) -> Sorted:
    found, senders = Sorted(sheet=folder.child(SAKAI_SHEET)), dict[str, _Sender]()
    if not any(_is_sakais(item, bool(found.sheet)) for item in folder.children):
        return Sorted()
    for item in folder.children:
        if item.is_folder:
            for inner in item.children:
                _add(senders.setdefault(item.name, _sender(item.name)), inner.name, inner)
        elif flat := FLAT.fullmatch(item.name):
            _add(senders.setdefault(flat[1], _sender(flat[1])), flat[2], item, is_flat=True)
        elif not item.name.startswith("grades."):
            found.strays.append(item.name)
    times = _times_in(found.sheet) if found.sheet else {}
    for sender in senders.values():
        sender.parcel.submitted = sender.parcel.submitted or times.get(sender.parcel.key)
    sent, back = _folder_names(list(senders.values()))
    for name, sender in senders.items():
        sender.parcel.files += sender.attached.get(sent, [])
        sender.parcel.return_to = back and f"{folder.name}/{name}/{back}"
        # Sakai writes no time for a draft.
        sender.parcel.draft = any(times.values()) and not sender.parcel.submitted
        found.parcels.append(sender.parcel)
    return found


def _is_sakais(item: Item, has_sheet: bool) -> bool:
    if not item.is_folder:
        flat = FLAT.fullmatch(item.name)
        return bool(flat and (has_sheet or unaccented(flat[2]).startswith(tuple(BY_SPELLING))))
    names = {each.name for each in item.children}
    return any(unaccented(name) in BY_SPELLING for name in names) or bool(
        FOLDER.fullmatch(item.name) and (has_sheet or not names.isdisjoint(OWN_FILES))
    )


def _sender(name: str) -> _Sender:
    match = FOLDER.fullmatch(name)
    return _Sender(Parcel(match[2], match[1]) if match else Parcel(name))


def _add(sender: _Sender, name: str, item: Item, is_flat: bool = False) -> None:
    if item.is_folder:
        sender.attached[name] += [("", item)] * bool(item.children)
    elif name == "timestamp.txt":
        sender.parcel.submitted = _time(item.content().decode(errors="replace").strip())
    elif name == "members.txt":
        text = html.unescape(item.content().decode(errors="replace"))
        members = filter(None, (FOLDER.fullmatch(each.strip()) for each in text.split(";")))
        sender.parcel.members = [Person(id=each[2], name=each[1]) for each in members]
    elif name not in OWN_FILES and not name.endswith("_submissionText.html"):
        if is_flat:
            label, _, file = name.partition("_")
            sender.attached[label].append((file, item))
        else:
            sender.parcel.files.append((name, item))


def _folder_names(senders: list[_Sender]) -> tuple[str, str | None]:
    """Return the names of the students' folder and the staff's.

    In an unknown language, the students' is the one that every sender has.
    """
    names = sorted({name for sender in senders for name in sender.attached})
    backs = [name for name in names if unaccented(name) in FEEDBACK]
    for name in (each for each in names if unaccented(each) in BY_SPELLING):
        return name, BY_SPELLING[unaccented(name)]
    unknown = [name for name in names if not unaccented(name).startswith(FEEDBACK)]
    filled = [name for name in unknown if any(each.attached.get(name) for each in senders)]
    fitting = [
        name
        for name in filled
        if all(bool(each.attached.get(name)) == bool(each.parcel.submitted) for each in senders)
    ]
    if len(filled) > 1 and len(fitting) != 1:
        raise UsageError(
            f"It is unclear which of {listed(filled)} holds the students' own files. Download "
            "them again without the feedback attachments."
        )
    sent = next(iter(fitting or filled), "")
    others = backs or [name for name in unknown if name != sent]
    return sent, others[0] if len(others) == 1 else None


def _times_in(file: Item) -> dict[str, datetime | None]:
    sheet = read_class_sheet(file.name, file.content())
    column = 4 if lists_groups(sheet) else 5
    return {key: _time(row[column]) for key, row in student_rows(sheet, "sakai")}


def _time(text: str) -> datetime | None:
    with suppress(ValueError):
        if text.isdigit():
            return datetime.strptime(text[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)
        return time if (time := datetime.fromisoformat(text)).tzinfo else None
    return None
