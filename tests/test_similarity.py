"""Copies among students, and of what the course has published."""

import json

import pytest
from classroom import BUGGY, GOOD, Class, command, refusal
from conftest import EXAMPLES, ROOT, example_files, write_files
from desk import SCRIPT, serving
from playwright.sync_api import expect, sync_playwright
from scans import RIGHT
from test_intake import zipped
from test_pages import CHROMIUM

from benchmarks.disguises import disguised
from benchmarks.similarity import SOLUTIONS
from grader.actions.similar import find_similar
from grader.assignments import load_assignment
from grader.assignments.materials import files_under
from grader.classroom.similarity.code import MOST_BYTES, Code
from grader.classroom.similarity.passages import side_by_side
from grader.classroom.similarity.published import Published, solutions_of
from grader.classroom.similarity.ranking import Ranking
from grader.classroom.similarity.works import Work, WrongOutput
from grader.model.people import Person
from grader.reports.blinding import without_names_of

SCANS = {name: example_files("prefix-sum", name) for name in SOLUTIONS["prefix-sum"].split()}
SCAN = load_assignment("prefix-sum", ROOT / "grader.toml")


def batch(folder, works):
    return write_files(folder, {f"{id}/{n}": c for id, f in works.items() for n, c in f.items()})


def pairs(*arguments):
    said = command("similar", *arguments, "--json")
    listed = json.loads(said[said.index("{") :])["pairs"]
    return {tuple(each["students"]): each for each in listed}


def shapes(name, text):
    return Code({name: text.encode()}).shape_runs(4).tolist()


@pytest.mark.parametrize("assignment", SOLUTIONS)
def test_disguised_copies_rank_above_every_honest_pair(tmp_path, assignment):
    works = {name: example_files(assignment, name) for name in SOLUTIONS[assignment].split()}
    copies = {f"{name}+": disguised(files, 100) for name, files in works.items()}
    best = list(pairs(batch(tmp_path, works | copies)))[: len(works)]
    assert set(best) == {(name, f"{name}+") for name in works}


@pytest.mark.parametrize(
    ("name", "original", "same", "other"),
    [
        (
            "a.cu",
            "__global__ void k(int* a, int n) { if (n > 0) a[threadIdx.x] += n; }",
            "#include <map>\nstatic __global__ void f(long* q, const size_t m) { int u = 1;"
            "if (0) { m = 2; } if (m > 0) { /* add */ q[threadIdx.x] += m; } }",
            "__global__ void k(int* a, int n) { if (n > 0) a[blockIdx.x] += n; }",
        ),
        (
            "a.py",
            "def f(a, b):\n    return max(a + a, b.size)",
            'import os\ndef g(x, y):\n\t"""Twice."""\n\tz = 0\n\treturn max(x+x, y.size) # done',
            "def f(a, b):\n    return max(a + b, b.size)",
        ),
    ],
)
def test_what_has_no_effect_on_a_program_has_none_on_its_shape(name, original, same, other):
    assert shapes(name, original) == shapes(name, same) != shapes(name, other)


def test_the_pairs_are_sorted_and_hold_each_students_three_nearest(tmp_path):
    ranked = pairs(batch(tmp_path, SCANS))
    scores = [each["score"] for each in ranked.values()]
    assert scores == sorted(scores, reverse=True)
    assert all(sum(name in pair for pair in ranked) >= 3 for name in SCANS)


def test_starter_code_and_what_most_of_the_class_has_count_for_nothing(tmp_path):
    given = {"given.c": (ROOT / "reference/sieve/native/sieve3.c").read_bytes()}
    write_files(tmp_path / "starter", given)
    pair = ("flat", "omp-scan")

    def score(folder, having, *flags):
        works = {name: files | (given if name in having else {}) for name, files in SCANS.items()}
        return pairs(batch(tmp_path / folder, works), *flags)[pair]["score"]

    without = pytest.approx(score("none", ()), abs=0.03)
    assert score("two", pair) > score("none", ()) + 0.2
    assert score("two", pair, "--starter", tmp_path / "starter") == without
    assert score("all", SCANS) == without


def test_an_earlier_term_is_searched_but_not_for_a_students_own_work(tmp_path):
    now = batch(tmp_path / "now", SCANS)
    earlier = {"s09": disguised(SCANS["omp-scan"], 1), "Flat": SCANS["flat"], "s10": SCANS["flat"]}
    ranked = pairs(now, "--against", batch(tmp_path / "2030", earlier))
    assert list(ranked)[:2] == [("flat", "2030/s10"), ("omp-scan", "2030/s09")]
    assert ("flat", "2030/Flat") not in ranked
    assert not any(first.startswith("2030") for first, _ in ranked)
    public = write_files(tmp_path / "web", {"scan.cpp": GOOD}) / "scan.cpp"
    assert next(iter(pairs(now, "--against", public))) == ("flat", "web/scan.cpp")


def test_a_download_is_read_as_its_lms_lays_it_out(tmp_path):
    entries = {"one_101_7_a.cpp": GOOD, "two_102_8_b.zip": zipped({"b.cpp": GOOD})}
    download = write_files(tmp_path, {"s.zip": zipped(entries | {"three_103_9_c.cpp": RIGHT})})
    assert next(iter(pairs(download / "s.zip"))) == ("101", "102")


def test_what_cannot_be_compared_is_named(tmp_path):
    works = {
        "deep": {"a.cpp": b"int x = " + b"(" * 20_000 + b"1" + b")" * 20_000 + b";\xff\0"},
        "large": {"a.cpp": GOOD, "table.h": b"1," * MOST_BYTES},
        "damaged": {"a.zip": b"PK\3\4"},
        "plain": {"a.cpp": GOOD},
    }
    said = command("similar", batch(tmp_path / "batch", works))
    assert "No code could be read from: damaged." in said
    assert "too large to compare. large: table.h." in said
    assert "1 1.00 large plain" in said
    assert "holds no hand-in in C" in refusal(
        "similar", batch(tmp_path / "b", {"a": {"a.md": "x"}})
    )
    assert "no two hand-ins" in command("similar", batch(tmp_path / "c", {"a": works["plain"]}))


def test_a_class_that_has_all_the_same_program_does_not_look_clean(tmp_path):
    said = command("similar", batch(tmp_path, dict.fromkeys("abcd", SCANS["flat"])))
    assert "same program that it is no sign of copying: a, b, c, d." in said


def test_a_name_is_blacked_out_in_each_of_its_forms():
    hide = without_names_of([Person(id="s02", name="Bo Berg")])
    hidden = hide("Bo Berg (S02), BoBerg, bb@example.edu; int bo = a@b;")
    assert hidden.replace("\N{FULL BLOCK}" * 3, "#") == "# # (#), #, #; int bo = a@b;"


def test_only_a_rare_wrong_output_is_evidence():
    def ranked(*wrong):
        output = {"key": WrongOutput("sums", "[1]", "[2]")}
        works = [Work([Person(id=n)], f, output if n in wrong else {}) for n, f in SCANS.items()]
        found = (p for p in Ranking(works, []).pairs if p.first.name == "flat")
        return next(pair for pair in found if pair.second.name == "omp-scan")

    rare, common = ranked("flat", "omp-scan"), ranked("flat", "omp-scan", "log-steps")
    assert (len(rare.wrong_outputs), len(common.wrong_outputs)) == (1, 0)
    assert rare.score > common.score == ranked().score


def test_the_copied_function_is_marked_and_the_starter_is_not(tmp_path):
    starter = SCAN.starter()["prefix_sum.cpp"].decode()
    main = starter[starter.index("int main") :]
    works = {"a": {"a.cpp": RIGHT + main}, "b": {"b.cpp": f"\n\n{main}{RIGHT}"}}
    write_files(tmp_path / "starter", SCAN.starter())
    ranking, _ = find_similar(batch(tmp_path / "batch", works), [], [tmp_path / "starter"])
    for (file,) in side_by_side(ranking, ranking.pairs[0]):
        marked = [file.text.split("\n")[number - 1].strip() for number in file.passages]
        assert "totals[id] = sum;" in marked
        assert "prefix_sum(ones);" not in marked


def assignments():
    yield from (load_assignment(name, ROOT / "grader.toml") for name in SOLUTIONS)
    for folder in sorted(ROOT.glob("examples/assignments/*/")):
        yield load_assignment(folder.name, ROOT / "examples/grader.toml")


@pytest.mark.parametrize("assignment", list(assignments()), ids=lambda each: each.name)
def test_what_the_course_has_published_is_flagged(assignment):
    published, entry = Published(assignment), getattr(assignment, "function", "main")
    for kind, files in [("starter", assignment.starter()), *solutions_of(assignment)]:
        assert [flag.id for flag in published.flags(files)] == ["published"], kind
        # These two references are a few lines that anyone would write.
        if kind != "reference" or assignment.name not in ("spmv", "integrate"):
            assert published.flags(disguised(files, 1, entry)), kind


@pytest.mark.parametrize("assignment", SOLUTIONS)
def test_students_own_solutions_are_not_flagged(assignment):
    published = Published(load_assignment(assignment, ROOT / "grader.toml"))
    flagged = [e.name for e in (EXAMPLES / assignment).iterdir() if published.flags(files_under(e))]
    assert flagged == ["synchronised-steps"] * (assignment == "reduction")  # it is the baseline


def test_a_starter_that_is_filled_in_or_made_parallel_is_not_flagged():
    starter = SCAN.starter()["prefix_sum.cpp"]
    loop = b"for (size_t i = 1; i < data.size(); i++) data[i] += data[i - 1]; //"
    assert Published(SCAN).flags({"a.cpp": starter.replace(b"// TODO", loop)}) == []
    matmul = load_assignment("matmul", ROOT / "examples/grader.toml")
    parallel = matmul.baseline()["matmul.cpp"].replace(b"for", b"\n#pragma omp for\nfor", 1)
    assert Published(matmul).flags({"a.cpp": parallel}) == []


def test_one_program_of_several_is_flagged_by_itself():
    sieve = load_assignment("sieve", ROOT / "grader.toml")
    files = example_files("sieve", "textbook") | {"sieve2.c": sieve.starter()["sieve2.c"]}
    assert [flag.id for flag in Published(sieve).flags(files)] == ["sieve2-published"]


@pytest.fixture(scope="module")
def graded(tmp_path_factory):
    course = Class(tmp_path_factory.mktemp("similar"), "")
    roster = "id,name,group\ns01,Aa Onename,\ns02,Bb Twoname,\ns03,,\ns04,,red\ns05,,red\n"
    works = {
        "s01": {"s01.cpp": f"// by Aa Onename {SCRIPT}\n".encode() + BUGGY},
        "s02": disguised({"scan.cpp": BUGGY}, 1),
        "s03": disguised(SCAN.baseline(), 2),
        "s04": {"scan.cpp": RIGHT},
        "s05": {"scan.cpp": RIGHT + "// again"},
    }
    course.grade(batch(course.folder / "batch", works), "--roster", course.file("r.csv", roster))
    return course


@pytest.fixture
def course(graded, tmp_path):
    return graded.copied_to(tmp_path / "run")


@pytest.mark.slow
def test_the_baseline_keeps_its_marks_until_a_person_has_decided(course):
    assert [[f["id"] for f in course.record(id)["flags"]] for id in ("s03", "s04")] == [
        ["published"],
        [],
    ]
    assert course.column("correctness")["s03"] == "90"
    course.do("resolve", "s03", "--reject", "--reason", "the kit's baseline")
    assert course.column("correctness")["s03"] == "0"


@pytest.mark.slow
def test_a_run_shows_wrong_outputs_and_leaves_partners_out(course, tmp_path):
    ranked = pairs(course.run)
    assert next(iter(ranked)) == ("s01", "s02")
    assert ranked["s01", "s02"]["same_wrong_outputs"]
    assert ("s04", "s05") not in ranked
    course.do("similar", "--pages", tmp_path / "pages", "--top", 1)
    (page,) = (path.read_text() for path in (tmp_path / "pages").iterdir())
    assert "same wrong output" in page
    assert not any(text in page for text in ("s01", "Onename", SCRIPT))


@pytest.mark.slow
@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_the_desk_records_a_decision_that_no_student_sees(course):
    def students_files():
        tops = ("results", "feedback", "report/students")
        return [files_under(course.run / top) for top in tops], course.column("total")

    before = students_files()
    with serving(course.run) as desk, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.goto(f"{desk.link}similar")
        page.keyboard.press("Enter")
        expect(page.locator(".pair h2")).to_have_text(["Aa Onename", "Bb Twoname"])
        expect(page.locator(".pair")).to_contain_text(SCRIPT)
        page.locator("#p0-1").click()
        expect(page.locator("#p1-1")).to_be_in_viewport()
        with page.expect_download() as saved:
            page.get_by_role("link", name="Save without names").click()
        assert "Student B" in saved.value.path().read_text()
        page.get_by_label("Note").fill("the same slip")
        page.keyboard.press("Enter")
        page.keyboard.press("Escape")
        page.keyboard.press("2")
        expect(page.locator("h1")).to_contain_text("Pair 2", timeout=25_000)
        assert pairs(course.run)["s01", "s02"]["decision"] == "unsure"
        assert "the same slip" in desk.ask("similar")[1]
        assert students_files() == before
        desk.post("undo/0", seen=1)
    assert pairs(course.run)["s01", "s02"]["decision"] is None
