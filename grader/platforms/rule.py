"""Rules: what a handout asks beyond right answers, judged by watching the program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from grader.model.results import Failure, Place

INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Rule:
    """A requirement beyond right answers, such as having no data races. See also `Judges`.

    Parameters:
        name, title, advice: Its name in grader.toml, its title, and a hint for whoever breaks it.
        program: The program that it applies to, where a hand-in has several.
        explains_failures: If this is True, the rule is also judged on inputs that failed a check.

    Example:
        tiling = Rule("tiling", "it is tiled", "Finish one tile before you start the next.")
        assert tiling.of("sieve2").id == "sieve2-tiling"
    """

    name: str
    title: str
    advice: str
    program: str = "main"
    explains_failures: bool = False

    @property
    def id(self) -> str:
        return self.name if self.program == "main" else f"{self.program}-{self.name}"

    def reworded(self, title: str | None = None, advice: str | None = None) -> Self:
        """Return a copy whose title or advice is in the words of your handout."""
        return replace(self, title=title or self.title, advice=advice or self.advice)

    def of(self, program: str) -> Self:
        return replace(self, program=program, title=f"{program}: {self.title}")


@dataclass(frozen=True)
class Ruling:
    """A judge's verdict on one rule.

    Parameters:
        evidence, places: A sentence that says what was observed, and the source lines concerned.
        reason: A short code for how the rule was broken, or None if the rule was kept.
        certain: If this is False, a TA decides. `doubted(why)` returns such a copy.

    Example:
        assert not Ruling("The busiest thread does 13% of the work.").accuses
        assert Ruling("One thread does all of the work.", "not_parallel").accuses
    """

    evidence: str
    reason: str | None = None
    places: Sequence[Place] = ()
    output: str | None = None
    certain: bool = True
    notes: Sequence[str] = ()
    """What else the student should know about how it was watched."""
    advice: str | None = None
    """Advice that replaces the rule's own, where what was seen calls for it."""
    is_elsewhere: bool = False
    """Whether the violation showed only on an input other than those given to the judge."""

    @property
    def accuses(self) -> bool:
        return self.reason not in (None, INCONCLUSIVE)

    def doubted(self, why: str) -> Self:
        return replace(self, evidence=f"{self.evidence} {why}", certain=False)


class UnjudgedError(Exception):
    """This machine cannot judge a check or rule, so its marks are pending."""


class MissingToolError(UnjudgedError):
    """This machine lacks a tool to judge a check or rule for any hand-in in that language."""


class InconclusiveError(Exception):
    """The error that a judge raises if it could not observe the program. A TA then decides.

    Parameters:
        what: A sentence that says what could not be done.
        failure: The `Failure` that prevented it, if there is one.

    Example:
        error = InconclusiveError("The instrumented build fails.")
        assert not error.ruling.certain
    """

    def __init__(self, what: str, failure: Failure | None = None) -> None:
        super().__init__(what)
        evidence = f"{what} {failure.message}" if failure else what
        output = failure.output if failure else None
        self.ruling = Ruling(evidence, INCONCLUSIVE, output=output, certain=False)


Judge = Callable[[Sequence[Any]], Ruling]
"""A function that judges one rule. It gets cases of the checks, and may run its own inputs."""
Judges = Mapping[str, Judge]
"""A mapping from each rule's name to the function that judges the rule.

The function is given cases of the checks, and returns a `Ruling`. A rule that has no function here
does not apply to the program's language.

Example:
    judges: Judges = {"tiling": lambda cases: Ruling("It works on tiles of 32 kB.")}
"""
