"""The cases of a declared function: its standard checks, an author's own, and smaller ones."""

from collections.abc import Callable, Sequence
from math import prod
from typing import Annotated, ClassVar, Literal

from hypothesis import strategies as st
from pydantic import Field

from grader.assignments.arrays import TINY, around, powers_of_two
from grader.assignments.base import Check
from grader.assignments.functions.parameters import Parameter, Size
from grader.assignments.functions.signature import Signature, Sizes
from grader.assignments.mistakes import AuthorError, caller
from grader.platforms.program import Case
from grader.util.text import counted

WARP = 32
# A check's seed is short, to be typed. A timed call's is far larger.
MOST_SEED = 9999
# An ordinary size gives every worker a few elements.
LEAST_ORDINARY = 16


class Call(Case):
    """One call of a declared function. The seed determines the values of all arguments."""

    sizes: dict[str, Annotated[int, Field(ge=0, lt=2**63)]]
    workers: Annotated[int, Field(ge=1, le=256)] = 1
    seed: Annotated[int, Field(ge=0)] = 0
    plain: bool = False
    """Whether to use values that are easy to read."""
    check: str = ""
    """The id of the author's own check, if that check changes the values."""

    worker: ClassVar[str | None] = None
    teams: ClassVar[Sequence[Sequence[int]]] = ((1,), (1,))
    """The numbers of workers for sizes that divide evenly, and for those that do not."""

    def __hash__(self) -> int:
        return hash(self.model_dump_json())

    @property
    def complexity(self) -> tuple[int, ...]:
        sizes = self.sizes.values()
        return max(sizes, default=0), prod(sizes), self.workers, not self.plain, self.seed

    @property
    def sizes_in_words(self) -> str:
        return ", ".join(f"{name} = {size:,}" for name, size in self.sizes.items()) or "one input"

    def describe(self) -> str:
        return self.sizes_in_words + (
            f" on {counted(self.workers, self.worker)}" if self.worker else ""
        )


class ThreadCall(Call):
    worker = "thread"
    teams = ((2, 4, 8), (3, 4, 7))


class RankCall(Call):
    worker = "rank"
    teams = ((2, 4), (3, 4))


CASE_TYPES: dict[str, type[Call]] = {"openmp": ThreadCall, "mpi": RankCall, "cuda": Call}

Calls = st.SearchStrategy[Call]
Choice = Callable[[Size, int], st.SearchStrategy[int]]
"""A function that chooses a main size's value, given its range and the number of workers."""


class Inputs:
    """An extra check for a `FunctionAssignment`, in which some parameters have other ranges.

    List it in the assignment's `checks`. For inputs that random values would never produce, let the
    assignment's `inputs` method name `check`, which then holds this check's id.

    Parameters:
        id: The check's name in grader.toml. Pass it, the title and the advice by position.
        title: The words that students see beside the check's result.
        advice: An optional hint for a student who fails the check.
        kind: "edge" (the default) for unusual inputs, or "core" for ordinary ones.
        workers: The number of threads or ranks. By default the grader tries several numbers.
        **parameters: New declarations for some of the function's parameters. Each must keep its
            kind, such as `In`, and its type.

    Example:
        from grader.api import FunctionAssignment, In, Inputs, Size

        class Largest(FunctionAssignment):
            '''Return the largest element of x.'''

            name = "largest"
            platform = "openmp"
            parameters = {"n": Size(1, 10_000), "x": In("int32", "n")}
            returns = "int32"
            checks = [
                Inputs("negative", "only negative values", x=In("int32", "n", low=-99, high=-1))
            ]

            def expected(self, x):
                return x.max()

        ASSIGNMENT = Largest()
    """

    def __init__(
        self,
        id: str,
        title: str,
        advice: str = "",
        /,
        *,
        kind: Literal["core", "edge"] = "edge",
        workers: int | None = None,
        **parameters: Parameter,
    ) -> None:
        self.id, self.title, self.advice, self.kind = id, title, advice, kind
        self.workers, self.parameters, self.where = workers, parameters, caller()

    def applied_to(self, signature: Signature) -> Signature:
        for name, each in self.parameters.items():
            declared = signature.parameters.get(name)
            if declared is None or (type(each), each.dtype) != (type(declared), declared.dtype):
                raise AuthorError(
                    self.where, f"`{name}` must be a parameter, of the same kind and type"
                )
        (changed := signature.changed(self.parameters)).check(self.where)
        return changed


class Drawing:
    def __init__(self, signature: Signature, case_type: type[Call], check: str = "") -> None:
        self._signature, self._case_type, self._check = signature, case_type, check
        self._even, self._uneven = case_type.teams
        self._grain = 1 if case_type.worker else WARP

    def standard_checks(self) -> list[Check[Call]]:
        who = f"{self._case_type.worker}s" if self._case_type.worker else "warps and blocks"
        even, uneven, most = self._even, self._uneven, max(*self._even, *self._uneven)
        checks = [
            Check(
                "ordinary",
                "ordinary sizes",
                "Check each element's index, and that an output is set before it is added to.",
                lambda _: [self._calls(c, even) for c in (self._modest, self._large, self._modest)],
                weight=4,
            ),
            Check(
                "uneven-sizes",
                f"sizes that do not divide evenly among the {who}",
                "Some elements are left over when the size is divided. Each must be done once.",
                lambda _: [self._calls(self._leaving_over, [team]) for team in uneven],
                weight=4,
            ),
            Check(
                "boundary-sizes",
                "sizes around powers of two, and the largest",
                "Look at the first and the last index of each part, block or tile.",
                lambda _: [
                    *(self._calls(self._near_power(step), uneven) for step in (1, -1, 0)),
                    self._calls(lambda size, _: st.just(size.most), even[-1:], largest=True),
                ],
                weight=4,
            ),
            Check(
                "tiny-sizes",
                "tiny sizes",
                f"Some {self._case_type.worker or 'thread'}s have no element at all.",
                lambda _: [self._tiny(0, [most]), self._tiny(2, uneven), self._tiny(TINY, [most])],
                kind="edge",
                weight=2,
            ),
            Check(
                "one-worker",
                f"a single {self._case_type.worker}",
                "With one there is no neighbour, and nothing to combine.",
                lambda _: [self._calls(self._leaving_over, [1])],
                kind="edge",
                cases=2,
            ),
        ]
        return checks if self._case_type.worker else checks[:-1]

    def own_check(self, own: Inputs) -> Check[Call]:
        teams = [own.workers] if own.workers else self._uneven
        strata = [self._calls(lambda size, _: st.integers(_floor(size), size.most), teams)]
        return Check(own.id, own.title, own.advice, lambda _: strata, kind=own.kind, cases=4)

    def smaller(self, case: Call) -> list[Calls]:
        """Draw smaller cases. Several workers never shrink to one, which may be another bug."""
        teams, declared = range(min(2, case.workers), case.workers + 1), self._signature.of(Size)

        def up_to(limit: int, plain: bool) -> Calls:
            most = {n: min(case.sizes[n], max(limit, s.least)) for n, s in declared.items()}
            sizes = {n: st.integers(min(s.least, most[n]), most[n]) for n, s in declared.items()}
            return self._built(
                st.sampled_from(teams), lambda _: st.fixed_dictionaries(sizes), plain
            )

        return [up_to(TINY, True), up_to(case.complexity[0], False)]

    def _modest(self, size: Size, workers: int) -> st.SearchStrategy[int]:
        return self._multiples(size, workers, _floor(size), max(_floor(size), size.most // 2))

    def _large(self, size: Size, workers: int) -> st.SearchStrategy[int]:
        return self._multiples(size, workers, max(_floor(size), size.most // 2), size.most)

    def _multiples(self, size: Size, workers: int, least: int, most: int) -> st.SearchStrategy[int]:
        unit = workers * self._grain
        return st.integers(least, most).map(
            lambda n: n - n % unit if n - n % unit >= _floor(size) else n
        )

    def _leaving_over(self, size: Size, workers: int) -> st.SearchStrategy[int]:
        def uneven(n: int) -> int:
            near = [
                each for each in (n, n + 1, n - 1, n + 2, n - 2) if size.least <= each <= size.most
            ]
            return next((each for each in near if each % 2 and (workers == 1 or each % workers)), n)

        return st.integers(_floor(size), size.most).map(uneven)

    def _near_power(self, step: int) -> Choice:
        def choice(size: Size, _: int) -> st.SearchStrategy[int]:
            powers = powers_of_two(LEAST_ORDINARY, size.most + 1)
            near = [power + step for power in powers if size.least <= power + step <= size.most]
            return st.sampled_from(near or around([size.most], size.least, size.most))

        return choice

    def _tiny(self, span: int, teams: Sequence[int]) -> Calls:
        declared = self._signature.of(Size)
        sizes = {
            n: st.integers(s.least, min(s.most, s.least + span * s.step))
            for n, s in declared.items()
        }
        return self._built(st.sampled_from(teams), lambda _: st.fixed_dictionaries(sizes))

    def _calls(self, choice: Choice, teams: Sequence[int], largest: bool = False) -> Calls:
        main, declared = self._signature.main_sizes, self._signature.of(Size)

        def sizes(workers: int) -> st.SearchStrategy[Sizes]:
            return st.fixed_dictionaries(
                {
                    name: choice(size, workers)
                    if name in main or largest
                    else st.integers(min(size.most, max(1, size.least)), size.most)
                    for name, size in declared.items()
                }
            )

        return self._built(st.sampled_from(teams), sizes)

    def _built(
        self,
        teams: st.SearchStrategy[int],
        sizes: Callable[[int], st.SearchStrategy[Sizes]],
        plain: bool = False,
    ) -> Calls:
        def calls(workers: int) -> Calls:
            return st.builds(
                self._case_type,
                sizes=sizes(workers).map(self._signature.fitted).filter(self._signature.allows),
                workers=st.just(workers),
                seed=st.integers(0, MOST_SEED),
                plain=st.just(plain),
                check=st.just(self._check),
            )

        return teams.flatmap(calls)


def _floor(size: Size) -> int:
    return max(size.least, min(LEAST_ORDINARY, (size.most + 1) // 2))
