"""A function's declaration: its values, verdicts and mistakes. Nothing is built here."""

import re
import textwrap

import numpy as np
import pytest
from conftest import ROOT, write_files

from grader.actions.planning import valid_course
from grader.assignments import load_assignment
from grader.assignments.mistakes import AuthorError
from grader.judging import portable_plan
from grader.judging.checking.checker import cases_for
from grader.judging.proving import samples_of
from grader.util.errors import UsageError

HEAD = """import numpy as np
from grader.api import *
class It(FunctionAssignment):
    name = "it"
    platform = "openmp"
"""
DOT = """
parameters = {"n": Size(1, 50_000), "x": In("float32", "n"), "y": In("float32", "n")}
returns = "float32"
def expected(self, x, y):
    return x.astype(np.float64) @ y
"""
TWICE = """
parameters = {"n": Size(1, 99), "x": In("int32", "n"), "y": Out("int32", "n")}
def expected(self, x):
    return 2 * x
"""


@pytest.fixture
def declared(tmp_path):
    """The body's first line is line 6 of its file."""

    def declared(body, table=""):
        source = HEAD + textwrap.indent(body.lstrip("\n"), "    ") + "\nASSIGNMENT = It()\n"
        write_files(tmp_path, {"assignments/it/assignment.py": source, "grader.toml": table})
        return portable_plan(valid_course(tmp_path / "grader.toml"), "it", seed=1)

    return declared


def cases_of(plan, name):
    (found,) = [each for each in plan.checks_of(None) if each[0].id == name]
    return cases_for(*found, plan.seed)


def test_without_a_table_it_has_checks_and_its_platforms_rules(declared):
    settings = declared(DOT).settings
    assert {name: each.kind for name, each in settings.checks.items()} == {
        **dict.fromkeys(["ordinary", "uneven-sizes", "boundary-sizes"], "core"),
        **dict.fromkeys(["tiny-sizes", "one-worker"], "edge"),
    }
    assert {"shared-work", "data-races", "memory-errors"} < settings.rules.keys()
    of_checks, of_rules = (
        sum(e.weight for e in t.values()) for t in (settings.checks, settings.rules)
    )
    assert of_rules / (of_checks + of_rules) == pytest.approx(0.25, abs=1e-3)


def test_each_check_draws_the_sizes_that_it_is_named_for(declared):
    plan = declared(DOT)
    assert all(c.sizes["n"] % c.workers == 0 < c.workers - 1 for c in cases_of(plan, "ordinary"))
    assert all(c.sizes["n"] % c.workers for c in cases_of(plan, "uneven-sizes"))
    assert 50_000 in {c.sizes["n"] for c in cases_of(plan, "boundary-sizes")}
    assert any(c.sizes["n"] == 1 < c.workers for c in cases_of(plan, "tiny-sizes"))
    assert {c.workers for c in cases_of(plan, "one-worker")} == {1}


def test_sizes_keep_to_steps_constraints_shapes_and_memory(declared):
    plan = declared("""
parameters = {"n": Size(4, 10**9, step=4), "k": Size(1, 9), "y": Out("int64", "n - 2 * k")}
def valid(self, k):
    return k % 2
def expected(self, n, k):
    return np.zeros(n - 2 * k)
""")
    sizes = [case.sizes for each in plan.checks_of(None) for case in cases_for(*each, 1)]
    assert len(sizes) > 15
    assert all(
        s["n"] % 4 == 0 and s["k"] % 2 and 0 <= s["n"] - 2 * s["k"] <= 2 << 20 for s in sizes
    )


@pytest.mark.parametrize(
    "inputs",
    [
        'def inputs(self, rng, x): return {"x": np.sort(x)}',
        "def inputs(self, rng, n): return np.sort(rng.integers(9, size=n))",
        "def inputs(self, rng, n): return (list(range(n)),)",
        "def inputs(self, rng): return np.arange(7)",
    ],
)
def test_inputs_come_by_name_or_in_order_and_may_decide_a_size(declared, inputs):
    plan = declared(TWICE + inputs)
    n, x, y = plan.assignment.task.arguments(cases_of(plan, "ordinary")[-1])
    assert (x.dtype, x.shape, y.shape) == (np.int32, (n,), (n,))
    assert (np.diff(x) >= 0).all()


def test_bounds_are_included_and_may_follow_from_sizes(declared):
    plan = declared(TWICE.replace('In("int32", "n")', 'In("int32", "n", low="-n", high="1 - n")'))
    n, x, _ = plan.assignment.task.arguments(cases_of(plan, "ordinary")[-1])
    assert set(x) == {-n, 1 - n}


def test_an_oracle_that_works_in_place_changes_no_input(declared):
    plan = declared(TWICE.replace("return 2 * x", "x *= 2; return x"))
    task, case = plan.assignment.task, cases_of(plan, "ordinary")[0]
    right = 2 * task.arguments(case)[1]
    assert task.judge_results([right], case) is None
    assert np.array_equal(2 * task.arguments(case)[1], right)


def test_an_output_that_was_never_set_is_named(declared):
    plan = declared(TWICE)
    task, case = plan.assignment.task, cases_of(plan, "ordinary")[0]
    _, x, unset = task.arguments(case)
    failure = task.judge_results([np.concatenate([2 * x[:-1], unset[-1:]])], case)
    assert f"y[{len(x) - 1}]" in failure.message
    assert "never set" in failure.message


def test_the_default_tolerance_takes_a_serial_sum_of_floats_but_no_nan(declared):
    plan = declared(DOT)
    task = plan.assignment.task
    for seed in range(200):  # some of these sums nearly cancel
        case = plan.assignment.case_type(sizes={"n": 20_000}, seed=seed)
        _, x, y = task.arguments(case)
        assert task.judge_results([np.cumsum(x * y, dtype=np.float32)[-1:]], case) is None
    assert task.judge_results([np.float32([np.nan])], case)
    assert task.judge_results([np.float32([x.astype(float) @ y + 0.2])], case)


@pytest.mark.parametrize(
    ("compare", "problem"),
    [("Close()", None), ("Close(1e-8, 0)", "too tight"), ("Close(0.5, 10)", "too loose")],
)
def test_a_tolerance_must_take_reordered_sums_but_not_a_dropped_element(declared, compare, problem):
    plan = declared(f"compare = {compare}\n{DOT}")
    found = plan.assignment.tolerance_problems(samples_of(plan, "main").cases)
    assert [problem in each and "assignment.py:6" in each for each in found] == [True] * bool(
        problem
    )


def test_verify_sees_the_outputs_and_what_they_were(declared):
    plan = declared("""
parameters = {"n": Size(9, 99), "keys": InOut("int32", "n")}
returns = "int32"
def verify(self, keys, keys_before, result):
    if sorted(keys) != sorted(keys_before):
        return "They are other keys."
    return None if keys[result] == keys.max() else "That is not the largest."
""")
    task, case = plan.assignment.task, cases_of(plan, "ordinary")[0]
    keys = np.sort(task.arguments(case)[1])
    assert task.judge_results([keys, np.int32([len(keys) - 1])], case) is None
    assert "not the largest" in task.judge_results([keys, np.int32([0])], case).message
    assert "other keys" in task.judge_results([keys + 1, np.int32([0])], case).message
    assert task.judge_results([keys, np.int32([10**6])], case).reason == "wrong_answer"


def test_an_output_may_stay_unset_only_where_verify_ignores_it(declared):
    plan = declared("""
parameters = {"n": Size(9, 99), "y": Out("float32", "n")}
def verify(self, y):
    return "The first is not 1." if abs(y[0] - 1) > 0.1 else None
""")
    task, case = plan.assignment.task, cases_of(plan, "ordinary")[0]
    y = task.arguments(case)[1].copy()
    assert "never set" in task.judge_results([y], case).message
    y[0] = 1
    assert task.judge_results([y], case) is None
    y[1] = -np.nan
    assert "holds nan" in task.judge_results([y], case).message


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        ('In("int32", "n")', 'In("int33", "n")', 6, "int33"),
        ('In("int32", "n")', 'In("int32", "m")', 6, "`m`, which is not a Size"),
        ('In("int32", "n")', 'In("int32", "n +")', 6, "not a formula"),
        ('In("int32", "n")', 'In("uint8", "n", low=-1)', 6, "holds no values"),
        ('Out("int32", "n")', 'In("int32", "n")', 6, "nothing to check"),
        ("Size(1, 99)", "Size(1, 1e6)", 6, "whole numbers"),
        ('"y"', '"new"', 6, "cannot be a parameter's name"),
        ("self, x", "self, xs", 7, "did you mean x"),
        ("self, x", "self, y", 7, "cannot be given `y`"),
        ("2 * x", "2 * (x", 8, "SyntaxError"),
        ("def expected", "compare = 0.1\ndef expected", 7, "must be a Close"),
        ("def expected", "size = undefined\ndef expected", 7, "NameError"),
        ("def expected", "def expect", 4, "`expected` or `verify`"),
    ],
)
def test_a_mistake_in_the_declaration_names_its_line(declared, old, new, line, words):
    with pytest.raises(UsageError, match=rf"it/assignment\.py:{line}: .*{re.escape(words)}"):
        declared(TWICE.replace(old, new))


@pytest.mark.parametrize(
    ("answer", "line", "words"),
    [
        ("x.no_such_thing", 8, "AttributeError"),
        ("x[1:]", 7, "the shape"),
        ("None", 7, "must return y"),
        ("x / 7", 7, "which int32 does not"),
        ("x.astype(np.int64) << 40", 7, "which int32 does not"),
    ],
)
def test_a_mistake_in_the_oracle_is_no_verdict(declared, answer, line, words):
    plan = declared(TWICE.replace("2 * x", answer))
    task, case = plan.assignment.task, cases_of(plan, "ordinary")[0]
    with pytest.raises(AuthorError, match=rf"assignment\.py:{line}: .*{words}"):
        task.judge_results([task.arguments(case)[1]], case)


@pytest.mark.parametrize(
    ("size", "words"),
    [
        ("{ m = 9 }", "`m` is not a Size"),
        ("2_000_000_000", "is the most"),
        ("{ n = 1.5 }", "sizes.n"),
    ],
)
def test_a_benchmarks_sizes_must_suit_the_function(declared, size, words):
    keys = f"weight = 1, size = {size}, cores = 1, full_marks = 1, no_marks = 2"
    table = f"assignments.it.benchmarks.b = {{ {keys} }}"
    with pytest.raises(UsageError, match=words):
        declared(TWICE, table)


def test_the_guides_example_is_the_courses_and_each_of_its_seven_is_short():
    definitions = sorted((ROOT / "examples/assignments").glob("*/assignment.py"))
    assert [path.read_text().count("\n") < 40 for path in definitions] == [True] * 7
    guide = re.search(r"```python\n(.*?)```", (ROOT / "docs/new-assignment.md").read_text(), re.S)[
        1
    ]
    assert guide == (ROOT / "examples/assignments/matmul/assignment.py").read_text().replace(
        "    python = True\n", ""
    )


@pytest.mark.parametrize("name", ["prefix-sum", "sieve", "reduction"])
def test_a_bundled_assignment_imports_only_the_api(name, course):
    folder = load_assignment(name, course.path).materials.folder
    sources = "".join(path.read_text() for path in folder.glob("*.py"))
    assert set(re.findall(r"(?m)^\s*(?:from|import) (grader\S*)", sources)) == {"grader.api"}
