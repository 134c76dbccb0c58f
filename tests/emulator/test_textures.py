"""Textures in the emulator, against values worked out from the programming guide's formulas."""

from dataclasses import replace

import pytest
from conftest import plan_for, require_gpu
from harness import Program

from grader.judging.benches import open_bench
from grader.platforms.cuda import emulator

pytestmark = pytest.mark.slow

INVALID_VALUE, INVALID_CHANNELS, INVALID_DIRECTION, INVALID_FILTER = 1, 20, 21, 26


@pytest.fixture(scope="module")
def program():
    with open_bench(plan_for("reduction")) as bench:
        yield Program(replace(bench, gpu=None), "textures")


def readings(outcome):
    rows = map(str.split, outcome.stdout.splitlines())
    return {name: list(map(float, values)) for name, *values in rows}


def test_formats_edges_shapes_and_copies(program):
    outcome, report = program.emulate()
    assert (report.stop, report.doubt) == (None, None)
    assert readings(outcome) == {
        "fetch": [0, 2**31 - 1, -7, 6, 0],
        "pairs": [3, -4, 1, -2],
        "bytes": [0, 51, 204, 255],
        "unit-bytes": pytest.approx([0, 0.2, 0.8, 1]),
        "unit-shorts": [-1, -1, 0, 1],
        "halves": [1.5, -0.25],
        "clamp": [10, 10, 10, 13, 13, 13],
        "wrap-in-texels": [10, 10, 10, 13, 13, 13],
        "border": [7, 10, 10, 13, 7, 7],
        "unit-clamp": [10, 10, 11, 13, 13, 13],
        "wrap": [12, 13, 11, 10, 11, 10],
        "mirror": [11, 10, 11, 13, 12, 10],
        "flat": [12, 13, 15],
        "level": [12, 13, 15],
        "solid": [11, 13, 21],
        "rows": [11, 15],
        "layers": [14, 17, 16],
        "pitched": [2, 4, 6],
        "run": [10, 11, 1, 2, 14, 15],
        "columns": [1, 1, 12, 3, 15, 15],
        "box": [1, 14, 15, 3, 20, 21],
        "errors": [
            *(0, INVALID_VALUE, INVALID_CHANNELS, INVALID_FILTER),
            *(INVALID_VALUE, INVALID_VALUE, INVALID_VALUE, INVALID_DIRECTION, 0),
        ],
    }
    assert "longer along one axis" in report.error


def test_linear_filtering_has_weights_of_eight_bits_and_is_in_doubt(program):
    outcome, report = program.emulate("filters")
    assert readings(outcome) == {
        "between": [10, 10, 10.5, 11.25, 10 + 77 / 256, 13],
        "fading": [2.5, 1.625],
        "around": [11.5, 11.5],
        "bilinear": [12, 12.5],
        "trilinear": [13.5],
    }
    assert "linear filtering" in report.doubt


def test_the_bias_rounds_a_weight_the_other_way_and_leaves_a_whole_texel_alone(program):
    job = replace(program.job("filters"), env={"EMULATOR_BIAS": "-1"})
    outcome, _ = emulator.run(program.bench.sandbox, job, program.bench.limits.build, 10**9)
    between = readings(outcome)["between"]
    assert (between[1], between[4]) == (10, pytest.approx(10 + 76 / 256, rel=2e-6))


def test_a_read_that_cuda_leaves_undefined_is_not_judged(program):
    assert "another kind of texture" in program.emulate("mismatch").report.stop


def test_a_texture_that_was_refused_reads_as_zero_and_is_named(program):
    outcome, report = program.emulate("uncreated")
    assert readings(outcome) == {"uncreated": [0]}
    assert "CUDA refused a texture" in report.error


@pytest.mark.parametrize("arguments", [(), ("filters",)])
def test_this_machines_gpu_reads_the_same(program, arguments):
    require_gpu()
    with open_bench(plan_for("reduction")) as bench:
        on_gpu = Program(bench, "textures").printed(*arguments)
    assert on_gpu.splitlines() == program.printed(*arguments).splitlines()
