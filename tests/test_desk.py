"""The marking desk's door, its saving, and its marks beside those of the command line."""

import os
import random
import re
import threading
import time
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path

import pytest
from classroom import Class
from desk import ROSTER, SCRIPT, batch, serving, word_document

from grader.actions.runs import rubric
from grader.actions.runs.editing import Visit
from grader.actions.runs.live import LiveRun
from grader.actions.runs.mark import mark_students
from grader.classroom.deductions import deductions_in
from grader.store import run_folder
from grader.util.errors import MachineError, UsageError
from grader.web.views.documents import MOST_XML_BYTES, _as_html

pytestmark = pytest.mark.slow
SCREENS = ("", "queue", "bugs", "rubric", "history", "export", "progress", "static/desk.js")


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Class(tmp_path_factory.mktemp("desk"), "")
    course.grade(batch(), "--roster", course.file("roster.csv", ROSTER))
    course.do("resolve", "mailed", "--is", "s05", "--is", "s06", "--reason", "a pair")
    return course


@pytest.fixture
def course(graded, tmp_path):
    return graded.copied_to(tmp_path / "run")


@pytest.fixture
def live(course):
    return LiveRun(course.run)


@pytest.fixture(scope="module")
def desk(graded):
    with serving(graded.run) as served:
        yield served


def handles(desk):
    found = re.findall(r'/mark/(\w+)">[^<]*</a> <span class="quiet">(\w+)', desk.ask("")[1])
    return {id: handle for handle, id in found}


def points(live, student, item):
    with live.reading():
        return live.record(live.book.students.by_id[student]).rubric_points[item].score


def last_change(live):
    return live.book.log.marks[-1].change


def new_deduction(live, student, amount, text, item="readability"):
    rubric.add_deduction(Visit(live), student, "ta1", item, amount, text)
    return list(deductions_in(live.book.log.marks))[-1]


@pytest.mark.parametrize("path", SCREENS)
def test_nothing_is_shown_without_the_secret_or_to_another_site(desk, path):
    assert desk.ask(path)[0] == 200
    refused = [
        desk.ask(path, prefix="/"),
        desk.ask(path, prefix=f"{desk.address.path[:-2]}/"),
        desk.ask(path, headers={"Host": f"course.example:{desk.address.port}"}),
        desk.ask(path, headers={"Host": "127.0.0.1.course.example"}),
        desk.ask(path, headers={"Origin": "http://course.example"}),
        desk.ask(path, headers={"Origin": "http://127.0.0.1:1"}),
        desk.ask("settings", {"author": "ta9"}, {"Origin": "null"}),
    ]
    assert {(status, "prefix-sum" in text) for status, text, _ in refused} == {(403, False)}


def test_it_listens_on_loopback_alone_and_through_a_tunnel(desk):
    listening = (line.split() for line in Path("/proc/net/tcp").read_text().splitlines()[1:])
    ours = {
        row[1]
        for row in listening
        if row[3] == "0A" and row[1].endswith(f"{desk.address.port:04X}")
    }
    assert ours == {f"0100007F:{desk.address.port:04X}"}
    assert desk.ask("", headers={"Host": "localhost:9000"})[0] == 200


def test_the_browser_is_given_a_link_that_works_once(course, tmp_path):
    browser, opened = tmp_path / "browser", tmp_path / "opened"
    browser.write_text(f'#!/bin/sh\necho "$1" >{opened}.part && mv {opened}.part {opened}\n')
    browser.chmod(0o700)
    with serving(course.run, "--author", "ta1", env=os.environ | {"BROWSER": str(browser)}) as desk:
        while not opened.exists():
            time.sleep(0.05)
        ticket = opened.read_text().strip().rpartition("/")[2]
        assert ticket not in desk.link
        assert desk.ask(ticket, prefix="/")[2]["Location"] == desk.address.path
        assert desk.ask(ticket, prefix="/")[0] == 403


def test_a_students_files_can_run_nothing(desk):
    handle = handles(desk)["s02"]
    screen = desk.ask(f"mark/{handle}")[1]
    assert SCRIPT not in screen + desk.ask(f"edit/{handle}")[1]
    for path in [f"page/{handle}", *(f"file/{handle}/{number}" for number in range(4))]:
        status, _, headers = desk.ask(path)
        assert (status, headers["Content-Security-Policy"][:27]) == (
            200,
            "sandbox; default-src 'none'",
        )


def test_what_does_not_exist_is_said_so(desk):
    handle = handles(desk)["s01"]
    for path in ("mark/nobody", f"file/{handle}/99", "regrade/7", "history?of=x", "nowhere"):
        status, text, _ = desk.ask(path)
        assert (status, "That did not work" in text) == (404, True)
    assert "no such change" in desk.post("undo/999", seen=0)["problem"]
    assert (
        "out of 3"
        in desk.post(f"mark/{handle}/deduction", item="readability", points=4, text="a")["problem"]
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [(b"no zip", "cannot be read"), (word_document("a" * MOST_XML_BYTES), "too large")],
    ids=["damaged", "huge"],
)
def test_a_word_document_that_cannot_be_shown_says_why(content, words):
    assert words in _as_html(content)


def test_a_deduction_changes_for_everyone_who_has_it(live):
    names = new_deduction(live, "s01", "1", "Short names")
    layout = new_deduction(live, "s01", "0,5", "Long lines")
    rubric.deduct(Visit(live), "s06", "ta2", names, True)
    rubric.change_deduction(Visit(live), names, "ta2", "2.75", "Unclear names")
    assert [points(live, id, "readability") for id in ("s01", "s05", "s06")] == [0, 0.25, 0.25]
    rubric.remove_deduction(Visit(live), names, "ta2")
    assert [points(live, id, "readability") for id in ("s01", "s05")] == [2.5, 3]
    rubric.undo(Visit(live), last_change(live), "ta1")
    rubric.deduct(Visit(live), "s01", "ta1", layout, False)
    assert [points(live, id, "readability") for id in ("s01", "s05")] == [0.25, 0.25]


def test_changes_are_undone_in_turn_but_never_past_a_later_one(live):
    changes = []
    for author, given in (("ta1", "1"), ("ta2", "2")):
        mark_students(Visit(live), ["s01"], author, "why", points=[("readability", given)])
        changes.append(last_change(live))
    with pytest.raises(UsageError, match="ta2 has changed this"):
        rubric.undo(Visit(live), changes[0], "ta1")
    rubric.undo(Visit(live), changes[1], "ta3")
    restored = live.book.log.marks[-1]
    assert (points(live, "s01", "readability"), restored.author, restored.by) == (1, "ta1", "ta3")
    with pytest.raises(UsageError, match="ta3 has changed this"):
        rubric.undo(Visit(live), changes[1], "ta3")
    rubric.undo(Visit(live), changes[0], "ta1")
    assert points(live, "s01", "readability") is None


def test_no_mark_replaces_one_that_its_author_has_not_seen(course, live):
    id, seen = new_deduction(live, "s02", "1", "Short names"), len(live.book.log.marks)
    course.do("mark", "s05", "readability=1", "--reason", "hard to read", "--author", "ta2")
    with pytest.raises(UsageError, match="ta2 has changed this"):
        mark_students(Visit(live, seen), ["s06"], "ta1", points=[("readability", "3")])
    with pytest.raises(UsageError, match="ta2 has given readability 1 points directly"):
        rubric.deduct(Visit(live), "s06", "ta1", id, True)
    rubric.finish_marking(Visit(live), "s06", "ta1")
    assert live.rows["s05"].sections["documentation"].score == 8


def test_two_desks_and_the_command_line_agree(course, live):
    other = LiveRun(course.run)
    id = new_deduction(live, "s01", "1", "Short names")
    rubric.deduct(Visit(other), "s02", "ta2", id, True)
    for student in ("s01", "s02"):
        rubric.finish_marking(Visit(live), student, "ta1")
    while not other.publish():
        continue
    shown = course.column("documentation")
    assert "No grade has changed" in course.do("rescore")
    assert (shown, shown["s02"]) == (course.column("documentation"), "9")


def test_a_comment_follows_its_line_through_a_patch_to_the_whole_group(course, live, tmp_path):
    source = batch()["mailed/scan.cpp"]
    line = source.split(b"\n").index(b"#pragma omp barrier") + 1
    rubric.comment_on_line(Visit(live), "s05", "ta1", "scan.cpp", line, f"Why? {SCRIPT}")
    (tmp_path / "scan.cpp").write_bytes(b"// two\n// more\n" + source)
    course.do("resolve", "s05", "--patch", tmp_path / "scan.cpp", "--reason", "a header")
    page = (course.run / "report/students/s06.html").read_text()
    assert re.search(rf'-{line + 2}">#pragma omp barrier<q>Why\? &lt;script', page)


def test_a_mark_that_cannot_be_saved_is_refused_and_not_shown(live, monkeypatch):
    def full(*_, **__):
        raise MachineError("No space left on device")

    monkeypatch.setattr(run_folder, "write_atomically", full)
    with pytest.raises(MachineError):
        rubric.finish_marking(Visit(live), "s01", "ta1")
    assert points(live, "s01", "readability") is None
    assert not live.book.students.by_id["s01"].marks


def test_an_older_copy_of_the_marks_is_refused(course, live):
    older = (course.run / "marks.json").read_bytes()
    rubric.finish_marking(Visit(live), "s01", "ta1")
    (course.run / "marks.json").write_bytes(older)
    for _ in range(2):
        with pytest.raises(UsageError, match="an older one"):
            rubric.finish_marking(Visit(live), "s02", "ta1")


def test_marking_goes_on_while_the_run_is_graded(course):
    regrade = threading.Thread(target=course.do, args=("regrade", "--only", "s01", "--only", "s02"))
    with serving(course.run) as desk:
        handle = handles(desk)["s01"]
        regrade.start()
        while "still grading" not in desk.ask("progress")[1]:
            assert regrade.is_alive()
            time.sleep(0.05)
        assert "go" in desk.post(f"mark/{handle}/done", seen=0)
        regrade.join()
        assert "1 of 5 marked" in desk.ask("progress")[1]
    assert course.column("total")["s01"] == "100"


def test_the_sources_come_as_a_zip(desk):
    assert "5 submissions" in desk.post("export/sources", preview="yes")["preview"]
    assert desk.ask("export/sources", {"seen": 0})[2]["Content-Type"] == "application/zip"


@pytest.mark.parametrize("kills", [3, pytest.param(20, marks=pytest.mark.acceptance)])
def test_a_killed_server_loses_no_mark_that_it_has_confirmed(course, kills):
    confirmed, moments = [], random.Random(0)
    for life in range(kills):
        with serving(course.run) as desk:
            students = list(handles(desk).values())
            assert "go" in desk.post("note", student=students[0], comment=f"life {life}")
            threading.Timer(moments.uniform(0, 0.4), desk.process.kill).start()
            with suppress(OSError, ValueError, HTTPException):
                for number in range(10_000):
                    text, student = f"comment {life} {number}", moments.choice(students)
                    assert "go" in desk.post("note", student=student, comment=text)
                    confirmed.append(text)
            assert desk.process.wait() == -9
    course.do(
        "export", "--format", "feedback", "--out", course.run.parent / "pages", "--allow-incomplete"
    )
    pages = "".join(each.read_text() for each in course.run.parent.glob("pages/*.html"))
    assert len(confirmed) > kills
    assert [text for text in confirmed if f"{text} (" not in pages] == []
