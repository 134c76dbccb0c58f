"""Every public name has a docstring with an example, and the examples are true."""

import ast
import inspect
import re
import runpy
import textwrap
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

from grader import api
from grader.assignments.base import Assignment

FIRST_GROUP = api.__all__[: api.__all__.index("Run") + 1]
OTHERS = api.__all__[len(FIRST_GROUP) :]


@cache
def docstrings_of_assignments() -> dict[str, str]:
    """Python drops the docstring under an alias or a constant, so this reads the sources."""
    found = {}
    root = Path(api.__file__).parents[1]
    for node in ast.parse(inspect.getsource(api)).body:
        if not isinstance(node, ast.ImportFrom):
            continue
        path = root.joinpath(*node.module.split("."))
        for source in path.glob("*.py") if path.is_dir() else [path.with_suffix(".py")]:
            for pair in pairwise(ast.parse(source.read_text()).body):
                match pair:
                    case ast.Assign([ast.Name(name)]), ast.Expr(ast.Constant(str(doc))):
                        if name in {alias.name for alias in node.names}:
                            found[name] = doc
    return found


def docstring(name: str) -> str:
    thing = getattr(api, name)
    if inspect.isclass(thing) or inspect.ismodule(thing):
        return inspect.cleandoc(thing.__doc__ or "")
    return inspect.cleandoc(docstrings_of_assignments().get(name, ""))


def example(name: str) -> str:
    return textwrap.dedent(docstring(name).partition("\nExample:\n")[2])


def run_example(name: str, folder: Path, given: dict[str, object]) -> dict[str, object]:
    (path := folder / "example.py").write_text(example(name))
    return runpy.run_path(str(path), given)


@pytest.mark.parametrize("name", api.__all__)
def test_each_name_has_a_summary_its_parameters_and_an_example(name):
    doc = docstring(name)
    assert doc.partition("\n")[0].endswith(".")
    if inspect.isclass(getattr(api, name)):
        assert "\nParameters:\n" in doc
    assert ast.parse(example(name)).body


@pytest.mark.parametrize("name", sorted(set(FIRST_GROUP) - {"Case", "Out"}))
def test_the_first_group_explains_every_argument(name):
    for parameter in inspect.signature(getattr(api, name)).parameters:
        assert re.search(rf"^    \**{parameter}: ", docstring(name), re.MULTILINE)


@pytest.mark.parametrize("name", FIRST_GROUP)
def test_the_first_groups_examples_run_as_they_stand(name, tmp_path):
    if assignment := run_example(name, tmp_path, {}).get("ASSIGNMENT"):
        assert assignment.checks
        assert assignment.about
        assignment.task.input_files(assignment.task.timed_case(api.Trial(8, 2, seed=1)))


@pytest.mark.parametrize("name", OTHERS)
def test_the_other_examples_run_once_the_names_are_imported(name, tmp_path):
    run_example(name, tmp_path, {**vars(api), "np": np, "re": re})


@pytest.mark.parametrize("name", ["FunctionAssignment", "CommandAssignment"])
def test_the_docstring_of_a_base_class_never_reaches_students(name, tmp_path):
    class Undocumented(type(run_example(name, tmp_path, {})["ASSIGNMENT"])):
        pass

    assignment = Undocumented()
    shown = assignment.contract() + b"".join(assignment.starter().values()).decode()
    assert assignment.about == ""
    for base in (getattr(api, name), Assignment):
        assert base.__doc__.partition("\n")[0] not in shown


def test_the_docstring_of_case_stays_out_of_the_schema_of_a_subclass(tmp_path):
    assert "description" not in run_example("Case", tmp_path, {})["RandomBytes"].model_json_schema()
