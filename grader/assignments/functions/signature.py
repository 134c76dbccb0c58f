"""A function's declaration as a whole: checked for mistakes, and asked about sizes."""

import inspect
import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any, Self, TypeVar

import numpy as np

from grader.assignments.functions.parameters import (
    INT_MAX,
    Array,
    Formula,
    Parameter,
    Scalar,
    Size,
    Valued,
)
from grader.assignments.mistakes import AuthorError, authors_code, defined_at
from grader.model.course import suggestion

IDENTIFIER = re.compile(r"(?!pargrade)[A-Za-z_]\w*", re.ASCII)
C_WORDS = re.compile(
    "auto|bool|case|char|class|const|default|delete|do|double|else|enum|extern|float|for|friend|"
    "goto|if|inline|int|long|main|namespace|new|operator|private|public|register|restrict|return|"
    "short|signed|sizeof|static|struct|switch|template|this|typedef|union|unsigned|using|virtual|"
    "void|volatile|while"
)
MOST_PARAMETERS = 60
# A check's arrays travel as files, for every case and every rank.
MOST_CHECKED_BYTES = 16 << 20
MOST_TIMED_BYTES = 1 << 30

Kind = TypeVar("Kind")
Sizes = dict[str, int]


class Hook:
    """A method of the author's, which is given the values that it names."""

    def __init__(self, method: Callable[..., Any], known: Collection[str]) -> None:
        self.method, self.where = method, defined_at(method)
        parameters = inspect.signature(method).parameters.values()
        self.takes_all = any(each.kind == each.VAR_KEYWORD for each in parameters)
        named = [
            each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)
        ]
        self.names = [
            each.name for each in named if each.name in known or each.default is each.empty
        ]
        for name in self.names:
            if name not in known:
                hint = suggestion(name, known) or f". It may name {', '.join(known)}."
                raise AuthorError(self.where, f"`{method.__name__}` cannot be given `{name}`{hint}")

    def __call__(self, values: Mapping[str, Any]) -> Any:
        """Call the method with copies of the values, which it may change."""
        given = {name: values[name] for name in (values if self.takes_all else self.names)}
        with authors_code(self.where), np.errstate(all="ignore"):
            return self.method(
                **{n: v.copy() if isinstance(v, np.ndarray) else v for n, v in given.items()}
            )


@dataclass(frozen=True)
class Signature:
    function: str
    parameters: Mapping[str, Parameter]
    returns: np.dtype[Any] | None
    valid: Hook | None = None

    def check(self, where: str) -> None:
        if not 0 < len(self.parameters) <= MOST_PARAMETERS:
            raise AuthorError(where, f"a function takes from 1 to {MOST_PARAMETERS} parameters")
        for name, each in self.parameters.items():
            if not isinstance(each, Size | Scalar | Array):
                raise AuthorError(where, f"`{name}` must be a Size, Scalar, In, Out or InOut")
            if not is_c_name(name) or name in ("rng", "comm", "check"):
                raise AuthorError(each.where, f"`{name}` cannot be a parameter's name")
            for formula in _formulas(each):
                for unknown in formula.names - self.of(Size).keys():
                    hint = suggestion(unknown, self.of(Size))
                    raise AuthorError(
                        each.where, f"`{name}` refers to `{unknown}`, which is not a Size{hint}"
                    )
        if not self.outputs and self.returns is None:
            raise AuthorError(where, "there is nothing to check: add an Out, an InOut or `returns`")

    def of(self, kind: type[Kind]) -> dict[str, Kind]:
        return {name: each for name, each in self.parameters.items() if isinstance(each, kind)}

    def changed(self, parameters: Mapping[str, Parameter]) -> Self:
        return replace(self, parameters={**self.parameters, **parameters})

    @property
    def outputs(self) -> dict[str, Array]:
        return {name: each for name, each in self.of(Array).items() if each.is_written}

    @property
    def inputs(self) -> dict[str, Array]:
        return {name: each for name, each in self.of(Array).items() if each.is_read}

    @property
    def largest(self) -> Sizes:
        return {name: size.most for name, size in self.of(Size).items()}

    @property
    def main_sizes(self) -> list[str]:
        """The sizes along which work is divided, unlike a filter's width or a number of steps."""
        most = max(self.largest.values(), default=0)
        return [name for name, each in self.largest.items() if each >= min(most / 8, 100)]

    def bytes_at(self, sizes: Mapping[str, int]) -> int:
        return sum(
            prod(each.shape(sizes)) * each.dtype.itemsize for each in self.of(Array).values()
        )

    def allows(self, sizes: Mapping[str, int]) -> bool:
        if any(length < 0 for each in self.of(Array).values() for length in each.shape(sizes)):
            return False
        return self.valid is None or bool(self.valid(sizes))

    def scaled(self, sizes: Mapping[str, int], factor: float) -> Sizes:
        """Return the sizes with each main size multiplied by the factor."""
        declared = self.of(Size)
        changed = {
            n: declared[n].nearest(min(INT_MAX, int(sizes[n] * factor))) for n in self.main_sizes
        }
        return {**sizes, **changed}

    def fitted(self, sizes: Mapping[str, int], most_bytes: int = MOST_CHECKED_BYTES) -> Sizes:
        """Round the sizes to their steps, and shrink them until the arrays fit in `most_bytes`."""
        fitted = {name: size.nearest(sizes[name]) for name, size in self.of(Size).items()}
        while self.bytes_at(fitted) > most_bytes and (less := self.scaled(fitted, 0.8)) != fitted:
            fitted = less
        return fitted

    def timed(self, size: int, apart: Mapping[str, int]) -> Sizes:
        """Return a benchmark's sizes.

        `size` sets every Size that has a range. If `apart` sets sizes separately, those that it
        omits take their largest value.
        """
        if apart:
            return {**self.largest, **apart}
        return {
            n: s.nearest(size) if s.most > s.least else s.most for n, s in self.of(Size).items()
        }


def is_c_name(name: object) -> bool:
    return (
        isinstance(name, str) and bool(IDENTIFIER.fullmatch(name)) and not C_WORDS.fullmatch(name)
    )


def _formulas(parameter: Parameter) -> list[Formula]:
    ends = [parameter.low, parameter.high] if isinstance(parameter, Valued) else []
    return [*filter(None, ends), *(parameter.lengths if isinstance(parameter, Array) else [])]
