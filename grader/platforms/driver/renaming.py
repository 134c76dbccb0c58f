"""Grading a function that has the handout's parameters under another name."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from grader.model.results import Failure, Repair
from grader.platforms.bench import Bench
from grader.platforms.building.attempts import BuildResult
from grader.platforms.building.outline import Definition, outline
from grader.platforms.building.sources import with_suffix
from grader.sandbox import Files
from grader.util.text import listed

REPAIR = "function-name"
HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".cuh", ".inc", ".inl", ".tpp")
PYTHON_FUNCTION = re.compile(rb"^def\s+(\w+)\s*\((?!\s*\))", re.MULTILINE)
# Only this many names are tried, since each takes a build.
MOST_TRIED = 6

Made = TypeVar("Made")


def under_another_name(
    bench: Bench, wanted: str, names: Sequence[str], build: Callable[[str], BuildResult[Made]]
) -> BuildResult[Made] | None:
    """Try each name by calling `build` with it. Return None if no such function fits."""
    tried = {name: build(name) for name in names[:MOST_TRIED]}
    fitting = [name for name, each in tried.items() if not isinstance(each.made, Failure)]
    if not (fitting := [*fitting, *names[MOST_TRIED:]]):
        return None
    missing = f"There is no function `{wanted}`"
    settings = bench.building.repairs.get(REPAIR)
    if len(fitting) > 1 or fitting[0] not in tried or not (settings and settings.enabled):
        message = (
            f"{missing}, but {listed([f'`{name}`' for name in fitting])} could be meant. A TA "
            "must decide what to grade."
        )
        return BuildResult(Failure(reason="renamed_function", message=message, flagged=True))
    change = f"`{fitting[0]}` was called instead, as the only function with those parameters."
    repair = Repair(id=REPAIR, about=settings.about, cause=f"{missing}.", change=change)
    built = tried[fitting[0]]
    return replace(built, repairs=(*built.repairs, repair))


def likely_names(files: Files, suffixes: Sequence[str], wanted: str, signature: str) -> list[str]:
    """Name the functions that are worth trying. There are none if one has the wanted name."""
    names = with_suffix(files, *suffixes, *HEADER_SUFFIXES)
    defined = [each for name in names for each in outline(files[name])[1]]
    if any(each.name == wanted for each in defined):
        return []
    parameters = _split(signature.partition("(")[2].partition(")")[0])
    return list(dict.fromkeys(each.name for each in defined if _may_take(each, parameters)))


def python_names(source: bytes, wanted: str) -> list[str]:
    """Name the functions that are worth trying in a Python file."""
    names = [name.decode() for name in PYTHON_FUNCTION.findall(source)]
    return [] if wanted in names else [name for name in dict.fromkeys(names) if name != "main"]


def _may_take(function: Definition, wanted: Sequence[str]) -> bool:
    own = _split(function.parameters)
    on_device = re.search("__global__|__device__", function.before)
    if function.name == "main" or (on_device and "__host__" not in function.before):
        return False
    if not sum("=" not in each for each in own) <= len(wanted) <= len(own):
        return False
    # A function that only reads an output, such as a checker, would also compile.
    return not any(
        re.search("[*&]", theirs) and "const" not in theirs and re.match(r"[^*&]*\bconst\b", its)
        for its, theirs in zip(own, wanted, strict=False)
    )


def _split(parameters: str) -> list[str]:
    parts = re.sub(r"<[^<>]*(?:<[^<>]*>[^<>]*)*>", "", parameters).split(",")
    return [part for part in parts if part.strip() not in ("", "void")]
