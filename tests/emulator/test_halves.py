"""Half floats in the emulator, against the toolkit's host code, NumPy and exact arithmetic."""

import math
from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from conftest import plan_for, require_gpu
from harness import Program

from grader.judging.benches import open_bench

pytestmark = pytest.mark.slow

# The bits of the fraction, and the least and greatest exponent.
FORMATS = {"f16": (10, -14, 15), "bf16": (7, -126, 127)}
COMPARED = {"f16": 47, "bf16": 43}
each_format = pytest.mark.parametrize("kind", FORMATS)


@pytest.fixture(
    scope="module", params=["emulated", pytest.param("gpu", marks=pytest.mark.acceptance)]
)
def lines(request):
    if request.param == "gpu":
        require_gpu()
    with open_bench(plan_for("reduction")) as bench:
        bench = bench if request.param == "gpu" else replace(bench, gpu=None)
        return Program(bench, "halves").printed().splitlines()


def column(lines, kind, name):
    (line,) = (line for line in lines if line.startswith(f"{kind} {name} "))
    bits = np.array([int(word, 16) for word in line.split()[2:]], np.uint32)
    values = bits.astype(np.uint16).view(np.float16) if kind == "f16" else (bits << 16).view("f4")
    with np.errstate(invalid="ignore"):
        return values.astype(float) * 1  # which quietens a signalling NaN


def unit(kind, value):
    """Of the last place."""
    digits, least, _ = FORMATS[kind]
    return 2.0 ** (max(math.frexp(value)[1] - 1 if value else least, least) - digits)


def nearest(kind, exact):
    if not (exact and math.isfinite(exact)):
        return float(exact)
    step = Fraction(unit(kind, exact))
    size = round(abs(Fraction(exact)) / step) * step
    return math.copysign(size if size < 2 ** (FORMATS[kind][2] + 1) else math.inf, exact)


def fused(a, b, c):
    plain = a * b + c
    return (Fraction(a) * Fraction(b) + Fraction(c) or plain) if math.isfinite(plain) else plain


def assert_same(got, expected):
    """Which also tells 0 from -0."""
    assert [repr(float(each)) for each in got] == [repr(float(each)) for each in expected]


@each_format
def test_the_device_gives_what_the_toolkits_host_code_does(lines, kind):
    assert [line for line in lines if line.startswith(f"{kind} differs")] == []
    assert f"{kind} agreed {COMPARED[kind] * 2**16:x}" in lines


def test_forms_that_only_inline_ptx_has(lines):
    assert "forms 7bfffbff 7bff0000 1 0 8000000" in lines


def test_arithmetic_is_numpys(lines):
    a, b = (column(lines, "f16", name).astype(np.float16) for name in "ab")
    with np.errstate(all="ignore"):
        for name, expected in {"sum": a + b, "product": a * b, "quotient": a / b}.items():
            assert_same(column(lines, "f16", name), expected)


@each_format
def test_a_fused_sum_is_rounded_once(lines, kind):
    inputs = zip(*(column(lines, kind, name).tolist() for name in "abc"), strict=True)
    expected = [nearest(kind, fused(*each)) for each in inputs]
    assert expected[64] != expected[65]
    assert_same(column(lines, kind, "fma"), expected)
    assert_same(column(lines, kind, "fma_pair"), expected)
    assert_same(column(lines, kind, "fma_relu"), [0 if x <= 0 else x for x in expected])
    saturated = [min(x, 1) if x > 0 else 0 for x in expected]
    assert column(lines, kind, "fma_sat").tolist() == saturated


@each_format
def test_whole_numbers_atomics_and_shuffles(lines, kind):
    a = column(lines, kind, "a")
    for name in ("rint", "floor", "ceil", "trunc"):
        assert_same(column(lines, kind, name), getattr(np, name)(a))
    for name in ("atomic", "atomic_pair"):
        assert_same(column(lines, kind, name), column(lines, kind, "sum"))
    assert_same(column(lines, kind, "shuffled"), a[np.arange(len(a)) ^ 1])


@each_format
@pytest.mark.parametrize("name", ["sqrt", "exp", "log", "rcp", "sin", "tanh"])
def test_a_function_is_within_a_unit_in_the_last_place(lines, kind, name):
    function = np.reciprocal if name == "rcp" else getattr(np, name)
    with np.errstate(all="ignore"):
        expected = [nearest(kind, each) for each in function(column(lines, kind, "a"))]
    for got, right in zip(column(lines, kind, name).tolist(), expected, strict=True):
        assert repr(got) == repr(right) or abs(got - right) <= unit(kind, right)
