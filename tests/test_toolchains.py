"""Hand-ins whose verdict must be the same with every version of GCC, and with either MPI.

They run with this machine's tools. Under `-m acceptance` they run with each folder that
PARGRADE_TEST_TOOLCHAINS names, separated by colons, as the course's `sandbox.toolchains`.
"""

import json
import os
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest
from conftest import edited, example_files, graded, reasons, write_files

from grader.api import Case, Check, CommandAssignment
from grader.judging import make_plan
from grader.judging.benches import open_bench
from grader.judging.proving import samples_of
from grader.model.course import parse_course
from grader.model.results import Failure
from grader.platforms.mpi.rank_judges import RankJudges
from grader.platforms.program import Timed, Trial
from grader.util.errors import MachineError
from grader.util.installing import pip_install
from reference.prefix_sum.assignment import MARKER
from reference.sieve.cases import SieveCase

pytestmark = pytest.mark.slow

FOLDERS = filter(None, os.environ.get("PARGRADE_TEST_TOOLCHAINS", "").split(":"))
OTHERS = [pytest.param([f], id=Path(f).name, marks=pytest.mark.acceptance) for f in FOLDERS]

SIEVE = example_files("sieve", "textbook")["sieve1.c"]
INIT = "MPI_Init(&argc, &argv);"
MAKEFILE = "sieve1: sieve1.c\n\tmpicc -DDEBUG sieve1.c -o sieve1 -lm "
CASE = SieveCase(n=1000, ranks=4)
# Each line is an error by default in GCC 14 or 15.
OLD_C = """
typedef enum { false, true } bool;
static counter;
int later();
int undeclared(char* text) { return atoi(text); }
long as_number(void) { return "text"; }
long* mistyped(int* numbers) { return numbers; }
int nothing(void) { return; }
int calls(void) { return later(1); }
int later(int one) { return one; }
"""
MAIN = "int main() { return 0; }\n"


@pytest.fixture(params=[pytest.param([], id="own"), *OTHERS])
def toolchain(request):
    """A line of grader.toml."""
    return f"sandbox.toolchains = {json.dumps(request.param)}\n"


@pytest.fixture
def plan_of(toolchain, tmp_path):
    def plan_of(settings=""):
        return make_plan(parse_course(toolchain + settings, tmp_path / "c" / "c.toml"), "sieve", 0)

    return plan_of


@pytest.fixture
def sieve(plan_of):
    def sieve(source, options="", settings="", may_be_repaired=True):
        plan = plan_of(settings)
        bench = sandboxes.enter_context(open_bench(plan))
        files = {"sieve1.c": source, "Makefile": (MAKEFILE + options).encode()}
        built = plan.assignment.build(bench, files, "sieve1")
        assert may_be_repaired or not built.repairs
        return built.made, bench

    with ExitStack() as sandboxes:
        yield sieve


@pytest.fixture
def outside(plan_of):
    """Builds a file as an outside assignment does. It gives a failure or the repairs' names."""

    def outside(command, name, source, settings=""):
        class Outside(CommandAssignment[Case]):
            compiler = command.split()
            name, case_type, checks = "outside", Case, [Check("any", "", "", list)]
            run = timed_case = print

        with open_bench(plan_of(settings)) as bench:
            built = Outside().build(bench, {name: source.encode()}, "main")
        return (
            built.made if isinstance(built.made, Failure) else [each.id for each in built.repairs]
        )

    return outside


def after_init(code):
    rank = "int me; MPI_Comm_rank(MPI_COMM_WORLD, &me);"
    return edited(SIEVE, INIT, f"{INIT} {{ {rank} {code} }}")


def test_old_c_builds_by_a_makefile_that_makes_errors_of_warnings(sieve):
    source = SIEVE + OLD_C.replace("atoi", "isatty").encode()
    program, _ = sieve(
        source, "-Wall -Werror -Werror=implicit-int -pedantic-errors", may_be_repaired=False
    )
    assert not isinstance(program, Failure), program
    assert any("isatty" in warning.remark for warning in program.warnings())


@pytest.mark.parametrize(("options", "version"), [("", "199901"), ("-std=c11", "201112")])
def test_the_standard_is_the_courses_unless_the_makefile_names_one(sieve, options, version):
    source = SIEVE + f"#if __STDC_VERSION__ != {version}\n#error another\n#endif\n".encode()
    program, _ = sieve(source, options, 'building.c_standard = "gnu99"', may_be_repaired=False)
    assert not isinstance(program, Failure), program


def test_a_makefile_may_ask_for_c23(sieve):
    check = b"#if __STDC_VERSION__ <= 201710\n#error older\n#endif\nbool truth = true;\n"
    program, _ = sieve(SIEVE + check, "-std=c23")
    assert not isinstance(program, Failure), program


def test_an_outside_assignment_has_the_courses_standards_and_errors(outside):
    assert outside("gcc", "a.c", OLD_C + MAIN) == []
    strict = 'building.c_errors = ["implicit-function-declaration"]'
    assert "atoi" in outside("gcc", "a.c", OLD_C + MAIN, strict).output
    newer = "consteval int one() { return 1; }\n" + MAIN
    assert outside("g++", "a.c", newer, 'building.cxx_standard = "c++20"') == []


def test_an_outside_assignments_own_werror_holds(outside):
    assert "unused" in outside("gcc -Wall -Werror", "a.c", "static int idle;\n" + MAIN).output


def test_an_error_that_the_compiler_lacks_is_not_the_students_fault(outside):
    with pytest.raises(MachineError, match=r"no warning called retrun-type.*building\.cxx_errors"):
        outside("g++", "a.cpp", MAIN, 'building.cxx_errors = ["retrun-type"]')


@pytest.mark.parametrize(
    "code",
    [
        "int two = std::gcd(4, 6);",
        *(
            pytest.param(code, marks=pytest.mark.acceptance)
            for code in (
                "uint64_t total; std::uint8_t mark; int most = std::numeric_limits<int>::max();",
                "void f(std::vector<int>& v) { std::sort(v.begin(), v.end()); }",
                "using namespace std; void f(vector<int>& v) { reverse(v.begin(), v.end()); }",
                "std::array<int, 2> pair; int f(int a) { return std::exchange(a, 1); }",
                "long now = time(0); int most = INT_MAX;",
            )
        ),
    ],
)
def test_a_header_that_some_versions_include_in_passing_costs_nothing(outside, course, code):
    head = "#include <functional>\n#include <iostream>\n#include <vector>\n"
    repairs = outside("g++", "a.cpp", f"{head}{code}\n{MAIN}")
    assert not isinstance(repairs, Failure), repairs
    assert not any(course.building.repairs[name].deduct for name in repairs)


@pytest.mark.parametrize(
    ("code", "found"),
    [
        # GCC 12 began to warn of this.
        ("int forever(int n) { return forever(n); }\nint guess() { int n; return n; }", {}),
        # The warning's name comes after more than a line's width of text.
        (f"static int {'long_' * 60};", {"warnings": "compiler_warning"}),
    ],
    ids=["some-versions", "every-version"],
)
def test_only_warnings_that_every_version_gives_cost_a_mark(toolchain, tmp_path, code, found):
    scan = "void prefix_sum(std::vector<int>& v) { int s = 0; for (int& x : v) x = s += x; }"
    write_files(tmp_path, {"a.cpp": f"#include <vector>\n{code}\n{scan}"})
    record = graded("prefix-sum", tmp_path, ["even-split", "warnings"], toolchain)
    assert reasons(record) == found
    assert next(check for check in record.checks if check.id == "warnings").places


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("code", "reason", "words"),
    [
        ("if (me == 1) abort();", "crashed", "an abort"),
        ("if (me == 1) exit(3);", "crashed", "exited with status"),
        ('if (me == 0) { int n; while (scanf("%d", &n) != 1); }', "reads_input", "input"),
        (
            "if (me) MPI_Recv(&me, 1, MPI_INT, 0, 7, MPI_COMM_WORLD, MPI_STATUS_IGNORE);",
            "timeout",
            "",
        ),
    ],
    ids=["abort", "exit", "input", "deadlock"],
)
def test_a_rank_that_fails_is_explained(sieve, code, reason, words):
    program, bench = sieve(after_init(code))
    failure = program.judge(bench.giving_up_after(2), CASE)
    assert failure.reason == reason
    assert words in failure.message


@pytest.mark.acceptance
def test_ranks_that_wait_for_each_other_on_few_cores_do_not_time_out(sieve):
    waiting = "for (int turn = 0; turn < 2000; turn++) MPI_Barrier(MPI_COMM_WORLD);"
    program, bench = sieve(after_init(waiting))
    assert program.judge(bench, SieveCase(n=1000, ranks=2 * bench.cores + 1)) is None


@pytest.mark.acceptance
def test_lines_that_ranks_print_in_pieces_stay_whole(sieve):
    pieces = 'printf("rank "); MPI_Barrier(MPI_COMM_WORLD); printf("%d\\n", me);'
    program, bench = sieve(after_init(pieces))
    lines = program.run(bench, CASE, program.job(bench, CASE)).stdout.splitlines()
    assert {f"rank {rank}" for rank in range(CASE.ranks)} <= set(lines)


@pytest.mark.acceptance
@pytest.mark.parametrize("folder", ["native", "python"])
def test_the_reference_is_watched_and_timed(plan_of, folder):
    plan = plan_of()
    with open_bench(plan) as bench:
        files = plan.assignment.materials.files(folder)
        program = plan.assignment.build(bench, files, "sieve1").made
        watched = RankJudges(bench, program, samples_of(plan, "sieve1")).watch(CASE, CASE.ranks)
        assert watched.bytes_sent.total() > 0
        trial = Trial(size=1_000_000, cores=min(2, bench.cores), seed=1)
        program = program.for_timing(bench)
        assert isinstance(program.time_checked(bench, trial), Timed)


def test_a_python_hand_in_without_numba_names_the_python_that_lacks_it(tmp_path):
    bare = tmp_path / "bare"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
    course = parse_course(f'sandbox.toolchains = ["{bare}"]', tmp_path / "c" / "c.toml")
    plan = make_plan(course, "prefix-sum", seed=0)
    with open_bench(plan) as bench, pytest.raises(MachineError) as raised:
        plan.assignment.build(bench, {"prefix_sum.py": b"def prefix_sum(data): ..."}, "main")
    assert str(raised.value).endswith(pip_install("numba", python=f"{bare}/bin/python3"))


@pytest.mark.parametrize("option", ["-O0", "-O3"])
def test_a_scans_element_type_is_read_rightly_where_unused_data_is_kept(
    toolchain, tmp_path, option
):
    """GCC 15 keeps unused variables that older versions keep only without optimisation."""
    plan = make_plan(parse_course(toolchain, tmp_path / "c" / "c.toml"), "prefix-sum", 0)
    files = {"scan.cpp": b"#include <vector>\nvoid prefix_sum(std::vector<long>&) {}\n"}
    with open_bench(plan) as bench:
        built = replace(plan.assignment.method("main"), options=[option]).build(bench, files)
    assert MARKER.findall(built.made.content) == [(b"int64", b"long")]
