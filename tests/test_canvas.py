"""Pulling from Canvas and pushing to it, against a stand-in."""

import copy
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from itertools import count

import pytest
from canvas import TOKEN, UNAUTHORIZED, Canvas
from classroom import BROKEN, DEADLINE, GOOD, Class, command, refusal
from conftest import ROOT, grader, run
from desk import serving
from playwright.sync_api import expect, sync_playwright
from test_pages import CHROMIUM

from grader.assignments.materials import files_under
from grader.classroom.lms.canvas import transport
from grader.util import canvas_token
from grader.util.errors import MachineError

pytestmark = pytest.mark.slow
TWO_DAYS_LATE = "2031-10-05T12:00:00Z"
PLAIN, LATE, OWN_DUE, PAIR, EXCUSED, MISSING = 101, 102, 103, (104, 105), 106, 107
GRADES = {PLAIN: 50, LATE: 40, OWN_DUE: 50, 104: 5, 105: 5, EXCUSED: None, MISSING: None}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setattr(canvas_token, "_taken", {"CANVAS_TOKEN": TOKEN})
    monkeypatch.setattr(transport, "FIRST_WAIT_SECONDS", 0.001)


def pulled_and_marked(canvas, folder):
    course = Class(folder, DEADLINE, checks=("even-split",))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CANVAS_TOKEN", TOKEN)
        command("canvas", "pull", canvas.address, "--out", folder / "pulled")
    course.grade(folder / "pulled")
    course.mark_everyone()
    return course


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    with Canvas().running() as canvas:
        for id in (PLAIN, LATE, MISSING):
            canvas.enrol(id)
        canvas.enrol(OWN_DUE, due="2031-10-06T03:59:00Z")
        canvas.enrol(EXCUSED, excused=True)
        canvas.enrol(999, "Test Student")
        for id in PAIR:
            canvas.enrol(id, group=7)
        canvas.hand_in([PLAIN], {"scan.cpp": BROKEN}, "2031-10-01T12:00:00Z")
        canvas.hand_in([PLAIN], {"scan-1.cpp": GOOD, "../README": b"make"})
        canvas.hand_in([EXCUSED], {"scan.cpp": b"begun"}, TWO_DAYS_LATE)
        canvas.hand_in([LATE], {"scan.cpp": GOOD}, TWO_DAYS_LATE)
        canvas.hand_in([OWN_DUE], {"scan.cpp": GOOD}, TWO_DAYS_LATE)
        canvas.hand_in(PAIR, {"scan.cpp": b"broken"})
        canvas.assignment |= {"group_category_id": 3, "grade_group_students_individually": True}
        course = pulled_and_marked(canvas, tmp_path_factory.mktemp("canvas"))
        yield canvas, course, copy.deepcopy((canvas.students, canvas.assignment))


@pytest.fixture
def canvas(prepared):
    canvas, _, state = prepared
    canvas.students, canvas.assignment = copy.deepcopy(state)
    canvas.late_policy, canvas.page_size, canvas.trouble, canvas.requests = None, 100, 0, []
    canvas.on_request = lambda: None
    return canvas


@pytest.fixture
def course(prepared, canvas, tmp_path):
    own = prepared[1].copied_to(tmp_path / "run")
    own.pulled = shutil.copytree(own.folder / "pulled", tmp_path / "pulled")
    return own


def push(course, *flags):
    return command("canvas", "push", course.run, "--yes", *flags)


def pull(canvas, course):
    said = command("canvas", "pull", canvas.address, "--out", course.pulled)
    course.grade(course.pulled)
    return said


def scores(canvas):
    return {id: canvas.score(canvas.students[id]) for id in GRADES}


def comments(canvas):
    return [id for id, each in sorted(canvas.students.items()) for _ in each.comments]


def test_a_pull_brings_times_attempts_groups_due_dates_and_excuses(course):
    assert course.column("total") == {str(id): f"{2 * n}" if n else "" for id, n in GRADES.items()}
    assert [course.column("status")[id] for id in ("106", "107")] == ["excused", "missing"]
    assert course.record("104")["hand_in"] == course.record("105")["hand_in"]
    assert course.pulled.stat().st_mode & 0o077 == 0


def test_a_second_pull_fetches_only_what_is_new(canvas, course):
    canvas.hand_in([MISSING], {"scan.cpp": b"broken"})
    canvas.students[LATE].status, canvas.students[EXCUSED].excused = "none", False
    assert "7 of 7 students have handed in. Fetched 1 new file." in pull(canvas, course)
    assert sum("/download" in path for _, path in canvas.requests) == 1
    assert (course.column("total")["102"], course.column("status")["106"]) == ("100", "graded")


@pytest.mark.parametrize(("page_size", "trouble"), [(100, 0), (2, 0.15)])
def test_a_push_gives_each_student_one_grade_and_one_page(canvas, course, page_size, trouble):
    canvas.page_size, canvas.trouble = page_size, trouble
    assert "Posted and read back: 5 students." in push(course)
    assert "Nothing was posted." in push(course)
    assert (scores(canvas), comments(canvas)) == (GRADES, [101, 102, 103, 104, 105])
    assert canvas.students[PLAIN].comments[0]["attempt"] == 2
    assert "2 days late" in canvas.page_of(LATE)
    assert canvas.students[EXCUSED].excused
    stored = b"".join(p.read_bytes() for p in course.run.parent.rglob("*") if p.is_file())
    assert TOKEN not in "".join(canvas.store_saw) + stored.decode(errors="replace")


def test_it_shows_the_changes_and_asks_first(canvas, course):
    canvas.assignment["post_manually"] = True
    done = subprocess.run(
        [sys.executable, "-m", "grader", "canvas", "push", course.run],
        **{"input": "n\n", "text": True, "capture_output": True, "cwd": ROOT},
        env={"CANVAS_TOKEN": TOKEN},
    )
    assert "102 Student N102: blank -> 40" in done.stdout
    assert "Canvas hides new grades and comments until you post them" in done.stdout
    assert {method for method, _ in canvas.requests} == {"GET"}


def test_what_a_person_has_done_in_canvas_stays_and_a_correction_goes_out(canvas, course):
    push(course)
    canvas.students[PLAIN].entered, canvas.students[LATE].excused = 33, True
    for id in (PLAIN, LATE, OWN_DUE):
        course.do("mark", id, "documentation=8", "--reason", "terse")
    said = push(course)
    assert "33 stays, where this run gives 49" in said
    assert "EX stays" in said
    assert (scores(canvas)[PLAIN], scores(canvas)[OWN_DUE]) == (33, 49)
    assert comments(canvas) == [101, 102, 103, 103, 104, 105]
    push(course, "--replace", PLAIN)
    assert scores(canvas)[PLAIN] == 49


def test_a_grade_that_returns_to_an_earlier_one_gets_its_page_again(canvas, course):
    push(course)
    assert "In Canvas it is out of 50" in push(course, "--out-of", 100)
    push(course)
    assert "earned 50 of 50" in canvas.students[PLAIN].comments[-1]["comment"]


def test_a_grade_that_is_entered_during_the_push_stays(canvas, course):
    def meanwhile():
        canvas.students[OWN_DUE].entered = 1 if canvas.students[PLAIN].comments else None

    canvas.on_request = meanwhile
    assert "lacks the grade or page of 1 student" in refusal("canvas", "push", course.run, "-y")
    assert (scores(canvas)[OWN_DUE], canvas.students[OWN_DUE].comments) == (1, [])


def test_news_in_canvas_hold_that_students_grade(canvas, course):
    canvas.hand_in([PLAIN], {"scan.cpp": b"newer"}, TWO_DAYS_LATE)
    canvas.students[LATE].due, canvas.students[EXCUSED].excused = TWO_DAYS_LATE, False
    assert "so pull and grade again: 101, 102, 106" in push(course, "--zero-missing")
    assert scores(canvas) == GRADES | {PLAIN: None, LATE: None, MISSING: 0}
    assert not canvas.students[EXCUSED].excused


def test_canvass_own_late_penalty_is_not_doubled(canvas, course):
    canvas.late_policy = 15, True
    canvas.students[LATE].entered = 0  # from when it was missing
    assert "since Canvas takes its own: 102" in push(course)
    assert (canvas.students[LATE].entered, scores(canvas)[LATE]) == (50, 35)
    assert "Canvas takes its own late penalty" in canvas.page_of(LATE)
    assert "Nothing was posted." in push(course)


def test_an_extension_that_canvas_would_ignore_is_held_for_a_person(canvas, course):
    canvas.late_policy = 15, False
    course.do("mark", LATE, "--extension", "2 days", "--reason", "ill")
    assert "turn its late policy off: 102" in push(course)
    assert scores(canvas)[LATE] is None


def test_a_group_that_canvas_grades_as_one_gets_no_members_grade(canvas, course):
    canvas.assignment["grade_group_students_individually"] = False
    course.do("mark", 105, "--override", "total=4", "--reason", "did less")
    assert "let it grade the members individually: " in push(course)
    assert [scores(canvas)[id] for id in (*PAIR, PLAIN)] == [None, None, 50]
    course.do("mark", 105, "--withdraw", "total")
    push(course)
    assert [scores(canvas)[id] for id in PAIR] == [5, 5]
    assert comments(canvas).count(104) == comments(canvas).count(105) == 1


@pytest.mark.parametrize("newcomer", [MISSING, PLAIN])
def test_a_groups_grade_never_reaches_someone_who_has_joined_since(canvas, course, newcomer):
    canvas.assignment["grade_group_students_individually"] = False
    canvas.students[newcomer].group, canvas.students[newcomer].entered = 7, 12
    push(course)
    assert [scores(canvas)[id] for id in (*PAIR, newcomer)] == [None, None, 12]


def test_replacing_one_members_excuse_spares_a_partners_grade(canvas, course):
    canvas.assignment["grade_group_students_individually"] = False
    canvas.students[104].excused, canvas.students[105].entered = True, 45
    push(course, "--replace", 104)
    assert scores(canvas)[105] == 45


def test_a_late_attempt_with_the_same_grade_is_graded_again(canvas, course):
    canvas.late_policy = 15, False
    push(course)
    canvas.hand_in([PLAIN], {"scan.cpp": GOOD + b"// again"}, TWO_DAYS_LATE)
    canvas.hand_in([OWN_DUE], {"README": b"make"}, "2031-10-07T12:00:00Z")
    pull(canvas, course)
    assert "turn its late policy off: 103" in push(course)
    assert (scores(canvas)[PLAIN], scores(canvas)[OWN_DUE]) == (35, 50)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"published": False}, "it is not published"),
        ({"locked_for_user": True}, "it is locked for you"),
        ({"moderated_grading": True}, "its grading is moderated"),
        ({"anonymize_students": True}, "graded anonymously"),
        ({"points_possible": None}, "--out-of"),
    ],
)
def test_an_assignment_that_takes_no_grades_says_why(canvas, course, change, cause):
    canvas.assignment |= change
    assert cause in refusal("canvas", "push", course.run, "--yes")


def test_a_refused_grade_is_named_and_stops_no_other(canvas, course):
    canvas.assignment["in_closed_grading_period"] = True
    canvas.students[PLAIN].refusal = UNAUTHORIZED, 401
    canvas.students[LATE].refusal = {"error": "Student must be enrolled in the course"}, 400
    said = grader("canvas", "push", course.run, "-y", status=2, env={"CANVAS_TOKEN": TOKEN}).stdout
    assert "101: Canvas refused the grade: user not authorized to perform that action." in said
    assert "its grading period is closed" in said
    assert "102: Canvas refused the grade: Student must be enrolled in the course." in said
    assert scores(canvas) == GRADES | {PLAIN: None, LATE: None}


def test_a_bad_token_address_or_folder_is_named(canvas, course, monkeypatch, tmp_path):
    def refused(address=canvas.address, out=tmp_path / "new"):
        return refusal("canvas", "pull", address, "--out", out)

    assert "Give the address" in refused("http://canvas.example.edu/courses/12/assignments/345")
    assert "Canvas refused to show" in refused(f"{canvas.address}6")
    assert "holds other things" in refused(out=course.run)
    assert "holds Scan" in refused(f"{canvas.address}6", course.pulled)
    monkeypatch.setenv("CANVAS_TOKEN", "7~old")
    assert "does not accept the token in CANVAS_TOKEN: Invalid access token." in refused()
    monkeypatch.setenv("CANVAS_TOKEN", "7~two\nlines")
    assert "Put an access token" in refused()


def test_a_canvas_that_stays_down_is_given_up(canvas, course):
    canvas.trouble = 2
    with pytest.raises(MachineError, match="continue where this one stopped"):
        push(course)


def test_no_program_that_the_grader_starts_inherits_the_token():
    code = (
        "import atexit, os, grader.cli; atexit.register(os.system, 'env');"
        "import sys; sys.argv[1:] = ['--version']; grader.cli.main()"
    )
    said = run(sys.executable, "-c", code, env={"CANVAS_TOKEN": TOKEN, "OTHER": "kept"}).stdout
    assert ("OTHER=kept" in said, TOKEN in said) == (True, False)


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_desk_pulls_pushes_and_shows_the_term(canvas, course):
    course.do("term", "--free-days", 1)
    canvas.students[MISSING].excused = True
    environment = os.environ | {"CANVAS_TOKEN": TOKEN}
    with serving(course.run, env=environment) as desk, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        expect.set_options(timeout=25_000)
        page.goto(f"{desk.link}export")
        page.get_by_role("button", name="Pull and grade").click()
        expect(page.locator("main")).to_contain_text("Fetched 0 new files")
        expect(page.locator("[data-waits]")).to_have_count(0)
        assert course.column("status")["107"] == "excused"
        page.goto(f"{desk.link}term")
        page.get_by_label("Free late days").fill("2")
        page.keyboard.press("Enter")
        expect(page.locator("#term tr", has_text="N102")).to_contain_text("100")
        page.goto(f"{desk.link}export")
        card = page.locator("#canvas-api")
        card.get_by_role("button", name="Post grades").click()
        expect(card).to_contain_text("Look at the preview first.")
        card.get_by_role("button", name="Preview").click()
        expect(card.locator("output")).to_contain_text("blank -> 50")
        card.get_by_role("button", name="Post grades").click()
        expect(page.locator("main")).to_contain_text("Posted and read back: 5 students.")
    assert scores(canvas) == GRADES | {LATE: 50}
    assert "2 spent on this assignment, 0 of 2 left" in canvas.students[LATE].comments[0]["comment"]


def killed_at_random(canvas, words, kills, most_requests):
    """Each kill comes while Canvas has a request in hand, which it still carries out."""
    chance, environment = random.Random(5), os.environ | {"CANVAS_TOKEN": TOKEN}
    for number in range(kills + 1):
        requests, fatal = count(), chance.randrange(most_requests) if number < kills else -1
        started = [sys.executable, "-m", "grader", "canvas", *map(str, words)]
        with subprocess.Popen(started, cwd=ROOT, env=environment, stdout=subprocess.DEVNULL) as own:
            canvas.on_request = lambda r=requests, f=fatal: next(r) == f and own.kill()
        assert own.returncode == (-signal.SIGKILL if number < kills else 0)
        time.sleep(0.05)
    canvas.on_request = lambda: None


@pytest.mark.acceptance
def test_300_students_come_back_the_same_through_paging_trouble_and_kills(tmp_path):
    with Canvas().running() as canvas:
        for id in range(1000, 1300):
            canvas.enrol(id)
            code = GOOD if id % 10 == 0 else b"int missing;"
            sent = TWO_DAYS_LATE if id % 7 == 0 else "2031-10-03T12:00:00Z"
            canvas.hand_in([id], {"scan.cpp": b"// %d\n%b" % (id, code)}, sent)
        course, fresh = pulled_and_marked(canvas, tmp_path), copy.deepcopy(canvas.students)
        shutil.copytree(course.run, tmp_path / "again")

        def outcome():
            everyone = canvas.students.values()
            assert {(len(each.comments), each.gradings) for each in everyone} == {(1, 1)}
            return [(s.entered, s.comments[0]["comment"], canvas.page_of(s.id)) for s in everyone]

        push(course)
        calm, totals = outcome(), course.column("total")
        assert [each[0] for each in calm] == [float(each) / 2 for each in totals.values()]
        assert {each[0] for each in calm} == {0, 5, 40, 50}

        canvas.students, canvas.page_size, canvas.trouble = fresh, 10, 0.02
        killed_at_random(canvas, ["pull", canvas.address, "--out", tmp_path / "second"], 20, 65)
        assert files_under(tmp_path / "second") == files_under(tmp_path / "pulled")
        killed_at_random(canvas, ["push", tmp_path / "again", "--yes"], 20, 150)
        assert outcome() == calm
