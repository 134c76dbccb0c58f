"""Differently written hand-ins, built by real compilers in the sandbox."""

from types import SimpleNamespace

import pytest
from conftest import example_files

from grader.model.results import Failure
from grader.platforms.program import Timed, Trial
from reference.prefix_sum.cases import ScanCase
from reference.reduction.cases import ReductionCase
from reference.sieve.cases import SieveCase
from reference.sieve.timing import _audit_tables

SCAN_CASE = ScanCase(values=(3, 1, 4, 1, 5), threads=2, magnified=True)
BODY = "{ for (unsigned long i = 1; i < v.size(); i++) v[i] += v[i - 1]; }\n"
SCAN = "#include <vector>\nvoid prefix_sum(std::vector<int>& v) " + BODY
MAIN = "int main() {}\n"
TEXTBOOK = example_files("sieve", "textbook")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "element"),
    [
        ({"prefix sum (1).CPP": SCAN.replace("::vector<int>", " :: vector < int > ")}, "int"),
        ({"a.cpp": SCAN.replace("<int>", "<float>").replace("void", "static void")}, "float"),
        ({"a.cpp": SCAN.replace("<int>", "<unsigned short>")}, "unsigned short"),
        ({"a.cpp": SCAN.replace("void", "template <class T> void").replace("<int>", "<T>")}, "int"),
        ({"a.cpp": SCAN.replace("void", "#define int long long\n#define T 4\nvoid")}, "long long"),
        ({"scan.c++": SCAN + MAIN, "scan (1).c++": SCAN + MAIN, "notes.cpp": "to do"}, "int"),
        (
            {"a.cpp": SCAN + "int part(); int one = part();", "b.cpp": "int part() { return 1; }"},
            "int",
        ),
        ({"-a.cpp": SCAN + "int count, data, scan, vector, read_all;\n" + MAIN}, "int"),
        ({"main.cpp": '#include "inc/scan.h"\n' + MAIN, "inc/scan.h": SCAN}, "int"),
        ({"main.cpp": "void prefix_sum();\n" + MAIN, "scan.cpp": SCAN}, "int"),
        ({"a.cpp": SCAN + MAIN, "plot.py": "import matplotlib", "prefix_sum.py": "plot()"}, "int"),
    ],
)
def test_a_scan_is_found_and_its_element_type_detected(build, files, element):
    program, bench = build("prefix-sum", files)
    assert not isinstance(program, Failure), program
    assert program.task.element_name == element
    assert program.judge(bench, SCAN_CASE) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    ("files", "reason", "words"),
    [
        (
            {"a.cpp": "#include <vector>\nvoid scan(int* v, int n) {}"},
            "wrong_signature",
            "found: void scan(",
        ),
        ({"a.cpp": SCAN.replace(">& v", "> v")}, "wrong_signature", "vector<int> v"),
        ({"a.cpp": SCAN + MAIN, "b.cpp": MAIN + SCAN}, "rival_files", "a.cpp, b.cpp"),
        ({"a.cpp": SCAN, "prefix_sum.py": "def prefix_sum(d): ..."}, "rival_files", "a.cpp, pre"),
        ({"report.pdf": "%PDF"}, "missing_file", "report.pdf"),
        ({"a.cpp": SCAN + "oops"}, "build_failed", "a.cpp:3"),
        ({"prefix_sum.py": "def scan(data, n): ..."}, "wrong_signature", "found: scan(data, n)"),
        ({"prefix_sum.py": "def prefix_sum(data)"}, "build_failed", "SyntaxError"),
    ],
)
def test_a_scan_that_cannot_be_built_says_why(build, files, reason, words):
    failure, _ = build("prefix-sum", files)
    assert failure.reason == reason
    assert words in f"{failure.message} {failure.output}"


def test_a_timed_scan_is_checked_in_every_element(build):
    trial = Trial(size=1 << 20, cores=2, seed=1)
    program, bench = build("prefix-sum", {"a.cpp": SCAN})
    assert isinstance(program.time_alone(bench, trial), Timed)
    program, bench = build("prefix-sum", {"a.cpp": SCAN.replace("; }\n", "; v[777777]++; }\n")})
    assert "between index 720,896 and 786,431" in program.time_alone(bench, trial).message


def test_a_scan_cannot_replace_the_clock(build):
    frozen = 'extern "C" int clock_gettime(int, long* t) { return t[0] = t[1] = 0; }\n'
    frozen += 'extern "C" long syscall(long, int, long* t) { return t[0] = t[1] = 0; }\n'
    program, bench = build("prefix-sum", {"a.cpp": SCAN + frozen})
    assert isinstance(program.time_alone(bench, Trial(size=1 << 20, cores=2, seed=1)), Timed)


@pytest.mark.slow
@pytest.mark.parametrize(
    "makefile",
    [
        "CC=mpicc\nLDLIBS=-lm\nall:\n\t$(CC) -DDEBUG sieve1.c -o sieve1 -lm",
        "CC=mpicc\nLDLIBS=-lm\nall: CFLAGS += -DDEBUG\nall: sieve1",
        "CC=mpicc\nLDLIBS=-lm\nCFLAGS=-DDEBUG\nclean:\n\trm -f sieve1",
        "all:\n\tmkdir bin\n\tmpicc -DDEBUG sieve1.c -o bin/sieve1 -lm",
        "CC=mpicc\nLDLIBS=-lm\nall: sieve1\ndebug: CFLAGS += -DDEBUG\ndebug: all",
        "CC=mpicc\nLDLIBS=-lm\nifdef DEBUG\nCFLAGS=-DDEBUG\nendif\nall: sieve1",
        "export PATH := /opt/mpi/bin:$(PATH)\nall:\n\tmpicc -DDEBUG sieve1.c -o sieve1 -lm",
    ],
)
def test_any_makefile_that_builds_the_debug_program_will_do(build_result, makefile):
    built, bench = build_result("sieve", TEXTBOOK | {"Makefile": makefile}, "sieve1")
    assert built.made.judge(bench, SieveCase(n=1000, ranks=2)) is None
    assert not built.repairs
    assert not built.notes
    assert b"less than" not in built.made.for_timing(bench).perf


@pytest.mark.slow
def test_a_data_generator_does_not_pass_for_a_reduction_that_failed_to_build(build):
    makefile = "all:\n\tcc generate.c -o generate\n\tnvcc r.cu"
    failure, _ = build("reduction", {"Makefile": makefile, "generate.c": MAIN, "r.cu": "oops"})
    assert failure.reason == "build_failed"


@pytest.mark.slow
def test_a_perf_build_that_skips_the_work_is_suspected(build):
    skipping = b"MPI_Init(&argc, &argv);\n#ifndef DEBUG\nreturn MPI_Finalize();\n#endif\n"
    source = TEXTBOOK["sieve1.c"].replace(b"MPI_Init(&argc, &argv);", skipping)
    program, bench = build("sieve", TEXTBOOK | {"sieve1.c": source}, "sieve1")
    program, trial = program.for_timing(bench), Trial(size=20_000_000, cores=1, seed=1)
    flag = program.audit(bench, [(trial, program.time_alone(bench, trial))], ratio=0.01)
    assert flag.flagged
    assert "faster than DEBUG" in flag.message


@pytest.mark.parametrize(("ranks", "is_flagged"), [(2, True), (4, False)])
def test_a_constant_time_is_no_sign_of_a_table_where_each_rank_has_little_to_do(ranks, is_flagged):
    constant = SimpleNamespace(time_alone=lambda *_: Timed(0.001))
    rounds = [(Trial(size=40_000_000, cores=ranks, seed=1), Timed(0.0018))]
    assert bool(_audit_tables(constant, None, rounds, ratio=1)) == is_flagged


@pytest.mark.slow
def test_a_reduction_is_told_from_its_data_generator(build_result):
    files = example_files("reduction", "textbook") | {"generate.c": MAIN}
    files["Makefile"] = (
        "all:\n\tcc generate.c -o gen\n\tnvcc -arch=sm_35 *.cu -o r\n\tcp r r2\n\tfalse"
    )
    built, bench = build_result("reduction", files)
    assert b"Median" in built.made.executable.content
    assert [repair.id for repair in built.repairs] == ["architecture"]
    assert built.made.judge(bench, ReductionCase(values=(1, 2))) is None
