"""The edits to try on one program, the likeliest first."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from grader.judging.fixing import declarations, ordering
from grader.judging.fixing.edits import Edit, together
from grader.judging.fixing.slips import slips
from grader.judging.fixing.source import Source
from grader.judging.fixing.switching import Switched
from grader.judging.fixing.trials import Trials
from grader.model.results import Place

MOST_SWITCHES, COMMON = 900, 1.3
# These are added to an edit's rarity, according to its line's distance from the reported lines.
NEAR, FAR = (0.3, 0.9), 2.0
# A wider type cures a failure on small numbers only where bits are packed into words.
BIT_MASK = re.compile(rb"\b1[uUlL]*\)? *<< *[A-Za-z_(]")
SETS_OR_BOUNDS = re.compile(r"\b(?!if|for|while)\w+(?= *(?:[-+*]?=(?!=)|[(<]))|(?<=&)\w+")


@dataclass
class Candidates:
    sources: Sequence[Source]
    trials: Trials

    def __iter__(self) -> Iterator[Edit]:
        flaw, built = self.trials.flaw, self._built_edits
        yield from (edit for edit in built if edit.rarity < 1)
        # Where no case fails, nearly any slip passes the cases, and few can end a race.
        if flaw.failing or not flaw.has("data_race"):
            yield from self._passing_slips(0, COMMON)
        yield from (edit for edit in built if 1 <= edit.rarity < 2)
        has_masks = any(BIT_MASK.search(source.content) for source in self.sources)
        if flaw.failing and (has_masks or flaw.has_large_numbers):
            yield from self._needed(self._widenings)
        yield from self._passing_slips(COMMON, 99)
        yield from (edit for edit in built if edit.rarity >= 2)

    def like(self, places: Sequence[Place]) -> Iterator[Edit]:
        """Yield the edits that change a line in the same way as another program's fix did."""
        known = {(place.code, place.remark) for place in places}
        for edit in [*self._slips, *self._built_edits, *self._widenings]:
            if {(place.code, place.remark) for place in edit.places(self.trials.files)} <= known:
                yield edit

    @cached_property
    def _built_edits(self) -> list[Edit]:
        """List the edits that each need a build of their own, the likeliest first."""
        flaw, edits = self.trials.flaw, list[Edit]()
        for source in self.sources:
            if racing := flaw.lines(source.name, "data_race"):
                edits += ordering.for_races(source, racing)
            edits += declarations.guards(source, flaw.lines(source.name, "memory_error"))
            may_wait = flaw.has("timeout") or flaw.lines(source.name)
            edits += (
                e if may_wait else replace(e, rarity=2) for e in ordering.for_deadlocks(source)
            )
            if flaw.failing:
                edits += [*declarations.starting_values(source), *declarations.fractions(source)]
        distinct: dict[object, Edit] = {}
        for edit in sorted(edits, key=lambda edit: edit.rarity):
            distinct.setdefault(edit.changes, edit)
        return list(distinct.values())

    @cached_property
    def _widenings(self) -> list[Edit]:
        return max(
            (list(declarations.widenings(each)) for each in self.sources), key=len, default=[]
        )

    @cached_property
    def _slips(self) -> list[Edit]:
        flaw, edits = self.trials.flaw, list[Edit]()
        is_led = any(flaw.lines(source.name) for source in self.sources)
        for source in self.sources:
            near = _distances(source, flaw.lines(source.name))
            for edit in slips(source):
                distance = min(near.get(line, FAR) for line in edit.lines(self.trials.files))
                edits.append(replace(edit, rarity=edit.rarity + distance * is_led))
        return sorted(edits, key=lambda edit: edit.rarity)[:MOST_SWITCHES]

    @cached_property
    def _switched(self) -> Switched | None:
        return (
            Switched.built(self.trials.files, self._slips, self.trials.built)
            if self._slips
            else None
        )

    def _passing_slips(self, least: float, below: float) -> Iterator[Edit]:
        if switched := self._switched:
            edits = [edit for edit in switched.numbers if least <= edit.rarity < below]
            yield from self.trials.passing(switched, edits)

    def _needed(self, widenings: Sequence[Edit]) -> Iterator[Edit]:
        """Yield the needed widenings. All are tried together, so one build may rule them out."""
        if not widenings or (helps := self.trials.helps(together(widenings))) is False:
            return
        needed, middle = list(widenings) if helps else [], len(widenings) // 2
        for half in (widenings[:middle], widenings[middle:]) if middle else ():
            yield from self._needed(half)
        for each in list(needed):
            if (rest := [e for e in needed if e != each]) and self.trials.helps(together(rest)):
                needed = rest
        if needed and len(together(needed).lines(self.trials.files)) <= 2:
            yield together(needed)


def _distances(source: Source, lines: Sequence[int]) -> dict[int, float]:
    """Give these lines a distance of 0, and more to those that set or bound their variables."""
    texts = source.content.decode(errors="replace").split("\n")
    found = dict.fromkeys(lines, 0.0)
    for distance in NEAR:
        names = {name for line in found for name in re.findall(r"[A-Za-z_]\w*", texts[line - 1])}
        for number, text in enumerate(texts, 1):
            if names.intersection(SETS_OR_BOUNDS.findall(text)):
                found.setdefault(number, distance)
    return found
