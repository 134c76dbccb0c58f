"""Whose each upload and mark is. This is worked out afresh, so a better roster mends it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from grader.classroom.lms.canvas.pulled import PulledStudent
from grader.classroom.moodle_times import Account, Worksheets
from grader.classroom.register import Register, Upload
from grader.classroom.senders import SenderFinder, Senders
from grader.classroom.student import Student
from grader.model.course import suggestion
from grader.model.marks import Mark, in_force
from grader.model.people import Directory, Person, folded
from grader.util.errors import UsageError
from grader.util.text import listed

# These LMSs give a student the same id in every assignment.
STEADY_IDS = ("canvas", "blackboard", "sakai")


class Students:
    def __init__(self, register: Register, marks: Sequence[Mark], others: Iterable[str]) -> None:
        """`others` have a result without an upload, as `check --out` leaves it."""
        self._has_roster = register.has_roster
        self._directory = Directory(register.people)
        self._finder = SenderFinder(register.people, self._directory, register.uploads)
        self._all = {person.id: Student(person) for person in register.people}
        self._owners: dict[str, list[str]] = {}
        self._sent: dict[str, list[Upload]] = defaultdict(list)
        decided = in_force(mark for mark in marks if mark.kind == "owner")
        self._decided = {folded(mark.target): mark.items for mark in decided}
        self._listed = {u.layout for u in register.uploads if self._finder.find(u).ids}
        self._holders: dict[str, set[str]] = defaultdict(set)
        for _, uploads in groupby(register.uploads, lambda upload: upload.batches[0]):
            self._hand_out(list(uploads))
        others = {self._known(id) for id in others}
        self._add_times(Worksheets(register.worksheets, self._directory))
        self._form_groups(
            {each.target for each in in_force(m for m in marks if m.kind == "ignore")}
        )
        self._add_canvas(register.canvas.students if register.canvas else ())
        self.attach(marks)
        for id, student in self._all.items():
            student.free_days = register.term.free_days_of(id) if register.term else None
        shown = others | {person.id for person in register.people if person.enrolled}
        self.by_id = {
            id: each for id, each in sorted(self._all.items()) if each.uploads or id in shown
        }
        self.with_uploads = {id for id, each in self.by_id.items() if each.uploads}

    def leads(self) -> list[Student]:
        """Return the first member of each group, and each student who works alone."""
        return [each for id, each in self.by_id.items() if id == each.group[0]]

    def owners(self, key: str) -> list[str]:
        """Return the owners of the uploads that an LMS filed under this number, login or name."""
        return self._owners.get(folded(key), [])

    def members(self, group: str) -> list[str]:
        return self._finder.members(group)

    def is_blind(self, upload: Upload) -> bool:
        return self._finder.is_blind(upload)

    def matching(self, id: str) -> list[str]:
        return [each for each in self._directory.by_id(id) or self.owners(id) if each in self.by_id]

    def named(self, name: str) -> list[str]:
        return [each for each in self._directory.by_name(name) if each in self.by_id]

    def find(self, text: str, even_gone: bool = False) -> Student:
        """Find a student by any id or by name.

        `even_gone` includes those with no roster entry or upload.
        """
        if even_gone and text in self._all:
            return self._all[text]
        found = self.matching(text) or self.named(text)
        if not found:
            raise UsageError(f"There is no student {text}{suggestion(text, self.by_id)}.")
        if len(found) > 1:
            raise UsageError(f"{text} could be {listed(found)}. Use one of these ids.")
        return self.by_id[found[0]]

    def _hand_out(self, uploads: list[Upload]) -> None:
        """Assign one download's uploads: by id first, and then by name among the
        students who are left.
        """
        found = [(upload, self._senders(upload)) for upload in uploads]
        for upload, senders in sorted(found, key=lambda each: not each[1].ids):
            key = folded(upload.key)
            decided = list(dict.fromkeys(map(self._known, self._decided.get(key, ()))))
            owners = self._owners[key] = (
                decided
                or list(senders.ids)
                or self.owners(key)
                or [self._stranger(upload, senders)]
            )
            self._holders[key].update(owners)
            for id in owners:
                self._all[id].uploads.append(upload)
            for id in senders.ids or owners:
                self._sent[id].append(upload)
            readers = [id for id in senders.ids or owners if id in owners]
            if upload.return_to and len(readers) == len(senders.ids or owners):
                is_own = len(readers) == 1 and not senders.is_team
                if is_own and upload.layout == "canvas":  # a group may stand behind one member's id
                    is_own = self._all[readers[0]].person.may_be_called(upload.name)
                for id in readers:
                    self._all[id].return_to, self._all[id].is_own = upload.return_to, is_own

    def _senders(self, upload: Upload) -> Senders:
        if upload.members:
            return Senders(list(dict.fromkeys(map(self._known, upload.members))), is_team=True)
        return self._finder.find(upload)

    def _stranger(self, upload: Upload, senders: Senders) -> str:
        """Assign an upload whose id matches nobody to the one student of that name, or
        to a new one.
        """
        if not senders.is_team and (id := self._by_name(upload)):
            return id
        # Its number may be somebody's id, and yet not theirs.
        taken = self._directory.by_id(upload.key)
        named = self._directory.by_name(upload.name) if self._has_roster else ()
        namesakes = [each for each in named if self._all[each].person.enrolled]
        name = "" if self._finder.is_blind(upload) else upload.name
        id = self._new(f"{upload.name}_{upload.key}" if taken else upload.key, name)
        self._all[id].could_be = senders.could_be or namesakes * (len(namesakes) > 1)
        return id

    def _by_name(self, upload: Upload) -> str | None:
        """Match an upload by name, unless two ids show that they are different people."""
        found = self._directory.by_name(upload.name or upload.key)
        if len(found) != 1:
            return None
        student = self._all[found[0]]
        layouts = {*self._listed, *(each.layout for each in student.uploads)}
        side_by_side = any(set(each.batches) & set(upload.batches) for each in student.uploads)
        if side_by_side or (upload.layout in STEADY_IDS and upload.layout in layouts):
            return None
        student.matched_by_name |= bool(upload.name) and upload.layout != "brightspace"
        return student.id

    def _known(self, id: str) -> str:
        found = self._directory.by_id(id)
        return found[0] if len(found) == 1 else self._new(id, "")

    def _new(self, id: str, name: str) -> str:
        person = Person(id=id, name=name, enrolled=not self._has_roster)
        self._all[person.id] = Student(person)
        self._directory.add(person)
        return person.id

    def _add_times(self, worksheets: Worksheets) -> None:
        accounts: dict[str, Account] = {}
        for id, uploads in self._sent.items():
            for upload, account in worksheets.accounts(id, uploads).items():
                if upload not in accounts or (account.time and not accounts[upload].time):
                    accounts[upload] = account
        for id, student in self._all.items():
            student.accounts = {each.id: accounts[each.id] for each in student.uploads}
            student.own_dues = worksheets.own_dues(id, student.uploads)

    def _add_canvas(self, entries: Sequence[PulledStudent]) -> None:
        for entry in entries:
            for student in (self._all[id] for id in self._directory.by_id(entry.person.id)):
                if entry.due:
                    student.own_dues |= {upload.id: entry.due for upload in student.uploads}
        self.attach(entry.excuse for entry in entries if entry.excused)

    def _form_groups(self, ignored: set[str]) -> None:
        sharing: dict[object, list[str]] = defaultdict(list)
        for id, student in sorted(self._all.items()):
            uploads = student.uploads = [each for each in student.uploads if each.id not in ignored]
            times = {u: each.time.timestamp() for u, each in student.accounts.items() if each.time}
            # An older download may have been given later.
            if len({u.layout for u in uploads}) == 1 and all(u.order for u in uploads):
                uploads.sort(key=lambda upload: upload.order)
            elif all(u.id in times for u in uploads):
                uploads.sort(key=lambda upload, times=times: times[upload.id])  # type: ignore[misc]
            # Sending the same again changes nothing, and is never late.
            uploads[:] = [next(same) for _, same in groupby(uploads, lambda u: u.sha256 or u.id)]
            student.group = sharing[tuple(u.id for u in uploads) or id]
            student.group.append(id)

    def attach(self, marks: Iterable[Mark]) -> set[str]:
        """Attach marks and return their students.

        A mark that moves an upload needs a new `Students`.
        """
        concerned = set[str]()
        for mark in (each for each in marks if each.student):
            named = whose = self._directory.by_id(mark.student) or self.owners(mark.student)
            # It follows the work, wherever a later roster puts that.
            if holders := [self._holders[key] for key in mark.keys if key in self._holders]:
                whose = sorted(set.intersection(*holders))
            if mark.kind == "owner":  # either side can take it back
                whose = list({*named, *self.owners(mark.target)})
            for id in whose:
                self._all[id].history.append(mark.model_copy(update={"student": id, "keys": []}))
            concerned.update(whose)
        for student in (self._all[id] for id in concerned):
            marks = in_force(student.history)
            student.marks = [
                m for m in marks if m.kind != "owner" or folded(m.target) in self._decided
            ]
        return concerned
