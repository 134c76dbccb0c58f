"""What the grader makes of the emulator: marks where it is sure, and none where it is not."""

import json
from dataclasses import replace

import pytest
from conftest import (
    EXAMPLES,
    NO_FIXES,
    edited,
    example_files,
    graded,
    grader,
    plan_for,
    reasons,
    write_files,
)
from harness import Program

from grader.judging.benches import open_bench
from grader.platforms.cuda.emulator import library

pytestmark = pytest.mark.slow

SHUFFLES = example_files("reduction", "managed-shuffles")
FIRST_LINE = "int lo = v[min(blockIdx.x * BLOCK + threadIdx.x, n - 1)], hi = lo;"
LAUNCH = "extremes<<<(n + BLOCK - 1) / BLOCK, BLOCK>>>(d_v, n, d_ends);"
CHECKS = ["odd-count", "tiny-arrays", "memory-errors"]


@pytest.fixture(autouse=True)
def hidden_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")


def changed(folder, old, new, more="", keep=CHECKS):
    files = SHUFFLES | {"stats.cu": edited(SHUFFLES["stats.cu"], old, new)}
    return graded("reduction", write_files(folder, files), keep, more)


def states(record):
    return {check.id: check.status for check in record.checks if check.kind}


def test_correctness_is_final_and_performance_pending_even_after_a_wrong_answer(tmp_path):
    example = EXAMPLES / "reduction" / "median-not-averaged"
    course = write_files(tmp_path, {"course.toml": NO_FIXES}) / "course.toml"
    flags = ["--json", "--config", course]
    record = json.loads(grader("check", "reduction", example, *flags, status=1).stdout)
    correctness, performance = (record["sections"][name] for name in ("correctness", "performance"))
    assert (correctness["state"], 0 < correctness["score"] < 40) == ("final", True)
    assert (performance["state"], performance["score"]) == ("pending", None)
    assert record["machine"]["emulated"]
    assert "emulated" in record["notes"][0]


def test_a_course_can_do_without_it():
    example = EXAMPLES / "reduction" / "two-times"
    record = graded("reduction", example, CHECKS, "emulation.enabled = false")
    assert set(states(record).values()) == {"skipped"}
    assert not record.machine.emulated


@pytest.mark.parametrize(
    ("old", "new", "name"),
    [
        (FIRST_LINE, FIRST_LINE + 'asm volatile("cp.async.wait_all;");', "cp.async.wait_all"),
        (LAUNCH, LAUNCH + "cudaGraph_t graph; cudaGraphCreate(&graph, 0);", "cudaGraphCreate"),
    ],
)
def test_what_is_unsupported_is_skipped_by_name(tmp_path, old, new, name):
    record = changed(tmp_path, old, new)
    assert set(states(record).values()) == {"skipped"}
    assert all(name in check.message for check in record.checks if check.kind)
    assert record.sections["correctness"].state == "pending"


def test_what_is_unsupported_but_never_reached_does_no_harm(tmp_path):
    unreached = FIRST_LINE + 'if (n < 0) asm volatile("cp.async.wait_all;");'
    assert changed(tmp_path, FIRST_LINE, unreached).sections["correctness"].score == 40


def test_a_run_that_is_too_long_is_pending_while_smaller_ones_count(tmp_path):
    endless = FIRST_LINE + "while (n > 31 && atomicAdd(ends, 0)) continue;"
    record = changed(tmp_path, FIRST_LINE, endless, "emulation.instructions_per_number = 100")
    assert states(record) == {
        "odd-count": "skipped",
        "tiny-arrays": "passed",
        "memory-errors": "passed",
    }
    assert "extremes takes too long" in record.sections["correctness"].why


def test_a_wrong_answer_that_hangs_on_an_approximations_last_bits_is_no_verdict(tmp_path):
    record = changed(tmp_path, FIRST_LINE, FIRST_LINE + "hi += __log2f(n > 0 ? 8 : n) >= 3;")
    assert states(record)["odd-count"] == "skipped"
    assert "approximate" in record.sections["correctness"].why


def test_a_wrong_answer_that_no_approximation_explains_fails(tmp_path):
    record = changed(tmp_path, FIRST_LINE, FIRST_LINE + "hi += __log2f(n + 3);")
    assert states(record)["odd-count"] == "failed"


@pytest.mark.acceptance_for("2048", "direction")
@pytest.mark.parametrize(
    ("old", "new", "reason", "words"),
    [
        (LAUNCH, LAUNCH + "if (*d_ends == 7) return 0;", "crashed", "pointer to device memory"),
        ("BLOCK = 256", "BLOCK = 2048", "wrong_answer", "extremes<<<1, 2048, 0>>>"),
        (
            "ends, cudaMemcpyDeviceToHost",
            "ends, cudaMemcpyHostToDevice",
            "wrong_answer",
            "direction",
        ),
    ],
)
def test_an_error_that_the_program_ignores_is_named(tmp_path, old, new, reason, words):
    (failed,) = changed(tmp_path, old, new, keep=["odd-count"]).failed
    assert (failed.reason, words in failed.message, failed.advice) == (reason, True, None)


def test_a_host_pointer_in_a_kernel_fails_the_checks_and_is_named_with_its_line(tmp_path):
    record = changed(tmp_path, "(d_v, n, d_ends);", "(v.data(), n, d_ends);")
    rule = record.checks[-1]
    assert reasons(record)["odd-count"] == "wrong_answer"
    assert ("host pointer" in rule.message, rule.places[0].code) == (True, FIRST_LINE)


@pytest.mark.acceptance
def test_files_linked_with_rdc_and_by_another_linker(tmp_path):
    kernel = edited(SHUFFLES["stats.cu"], "n - 1)], hi = lo;", "n - 1)], hi = same(lo);")
    files = {
        "stats.cu": b"__device__ int same(int);\n" + kernel,
        "same.cu": "__device__ int one = 1;\n__device__ int same(int x) { return x * one; }\n",
        "Makefile": "all:\n\tnvcc --default-stream per-thread -dc stats.cu same.cu\n"
        "\tnvcc -dlink stats.o same.o -o link.o\n"
        "\tg++ stats.o same.o link.o -lcudart -o stats\n",
    }
    record = graded("reduction", write_files(tmp_path, files), CHECKS)
    assert (record.sections["correctness"].score, record.repairs) == (40, [])


def test_a_damaged_copy_in_the_cache_is_compiled_again(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    compiled = iter([b"first", b"second"])
    monkeypatch.setattr(library, "_compiled", lambda *_: next(compiled))
    with open_bench(plan_for("reduction")) as bench:
        arguments = bench.sandbox, bench.limits.build
        assert [library._kept_or_compiled(*arguments) for _ in range(2)] == [b"first", b"first"]
        (kept,) = tmp_path.glob("pargrade/built/*")
        kept.write_bytes(kept.read_bytes()[:-1])
        assert library._kept_or_compiled(*arguments) == b"second"


def test_a_program_with_a_runtime_of_its_own_is_not_misjudged():
    with open_bench(plan_for("reduction")) as bench:
        program = Program(replace(bench, gpu=object()), "ladder")
        assert "-lcudart_static" in program.emulate().report.stop
