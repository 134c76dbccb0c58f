"""Judging races and memory errors, from the hazards that a watcher reports."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Generic, NamedTuple, get_args

from grader.model.results import Place
from grader.platforms.cuda.kernel_reports import (
    Hazard,
    HazardKind,
    RaceKind,
    Stack,
    is_library,
    short_name,
)
from grader.platforms.cuda.watcher import Tool, Watcher
from grader.platforms.endings import no_answer, stopped
from grader.platforms.places import distinct, innermost, place_of
from grader.platforms.program import CaseT, size_of
from grader.platforms.rule import InconclusiveError, Ruling, UnjudgedError
from grader.sandbox import Ending, Files
from grader.util.text import counted, one_line


class Meaning(NamedTuple):
    reason: str
    words: str = "{}"
    """The template into which the hazard's message is put."""
    advice: str | None = None


UNORDERED = "use the same {} memory, at least one of them writes, and"
# The gravest first. A missing barrier also leaves the threads of each warp out of step.
MEANINGS: dict[HazardKind, Meaning] = {
    "memory": Meaning("memory_error"),
    "unset": Meaning("unset_memory"),
    "grid-race": Meaning(
        "data_race",
        f"Threads of different blocks {UNORDERED} nothing decides which comes first.",
        "Blocks run in any order, and __syncthreads() holds only within one. Combine their results "
        "with an atomic or in a second kernel, and set starting values before the launch. A lock "
        "or a flag needs __threadfence() before it is released.",
    ),
    "race": Meaning("data_race", f"Two threads {UNORDERED} no barrier decides which comes first."),
    "lane-race": Meaning(
        "data_race",
        f"Threads of one warp {UNORDERED} nothing decides which comes first.",
        "A warp's threads need not run in step, and the compiler may keep a value in a register. "
        "Put __syncwarp() between reading and writing, or use __shfl_down_sync or an atomic.",
    ),
    "stream-race": Meaning(
        "data_race",
        f"Two streams {UNORDERED} neither waits for the other.",
        "Put both into one stream, or record an event after the first and make the second wait "
        "for it with cudaStreamWaitEvent.",
    ),
    "host-race": Meaning(
        "data_race",
        f"The host and the GPU {UNORDERED} the host has not waited for the GPU.",
        "A launch or an asynchronous copy returns before its work is done. Call "
        "cudaDeviceSynchronize(), or wait for that stream, before the host uses the memory.",
    ),
    "barrier": Meaning("data_race"),
    "warp-race": Meaning(
        "warp_synchronous",
        "Threads of one warp pass values through {} memory without synchronising. That works "
        "only while they happen to run in step.",
    ),
    "loose-barrier": Meaning("divergent_barrier"),
    "same-value": Meaning(
        "same_value_writes",
        "Several threads write the same value to one place in {} memory, in no order.",
        "That does no harm while the values are equal. If you can, let one thread write it.",
    ),
}
RACES: tuple[HazardKind, ...] = get_args(RaceKind)
WITHIN_A_KERNEL = ("grid-race", "race", "lane-race", "warp-race", "same-value")
# These libraries race on purpose. Other headers hold the atomics that students call.
LIBRARY_PATH = re.compile(r"/(cub|thrust|cooperative_groups)/")
ON_HOST = "To see it yourself, build with -g -Xcompiler -fsanitize=address."
MOST_FOR_SLOW_TOOLS = 8192
# Ways to order accesses that compute-sanitizer does not follow.
LOCKS = re.compile(rb"atomicCAS|atomicExch|__threadfence_block")


@dataclass
class HazardJudges(Generic[CaseT]):
    files: Files
    watcher: Watcher[CaseT]
    checked: Sequence[CaseT]
    """The cases of all checks."""
    stand_ins: Sequence[CaseT]
    """Smaller cases, which replace those that are too large for a slow tool."""

    def memory_errors(self, cases: Sequence[CaseT]) -> Ruling:
        in_kernels = self._search(["memcheck"], ["memory"], _in_order(cases))
        if in_kernels.accuses or not (on_host := self.watcher.host_errors(cases)):
            return in_kernels
        if on_host.reason:
            return replace(on_host, evidence=f"In host code: {on_host.evidence}", advice=ON_HOST)
        return Ruling(f"{in_kernels.evidence} In host code, {on_host.evidence}")

    def data_races(self, cases: Sequence[CaseT]) -> Ruling:
        """A race on any input of a check would let the order of threads decide a mark."""
        if not self.watcher.sees_every_race:
            return self._search(["racecheck", "synccheck"], ["race", "barrier"], self._small(cases))
        others = _in_order([case for case in self.checked if case not in cases])
        return self._search(["racecheck"], [*RACES, "barrier"], _in_order(cases), others)

    def unset_memory(self, cases: Sequence[CaseT]) -> Ruling:
        return self._search(["initcheck"], ["unset"], self._small(cases))

    def synchronisation(self, cases: Sequence[CaseT]) -> Ruling:
        tools: list[Tool] = ["racecheck", "synccheck"]
        kinds: list[HazardKind] = ["warp-race", "loose-barrier", "same-value"]
        return self._search(tools[: 1 + self.watcher.sees_every_race], kinds, self._small(cases))

    def _small(self, cases: Sequence[CaseT]) -> list[CaseT]:
        small = [case for case in cases if size_of(case) <= MOST_FOR_SLOW_TOOLS]
        return _in_order([*small, *self.stand_ins[: len(cases) - len(small)]])

    def _search(
        self,
        tools: Sequence[Tool],
        kinds: Collection[HazardKind],
        cases: Sequence[CaseT],
        others: Sequence[CaseT] = (),
    ) -> Ruling:
        """Search the cases for hazards.

        A run that is too slow under the tool is not penalised, but no case of that size or larger
        is tried after it.
        """
        clean, failed, too_large = 0, None, None
        for case in [*cases, *others]:
            if too_large is not None and size_of(case) >= too_large:
                continue
            runs = [self.watcher.hazards(tool, case) for tool in tools]
            how = f"Seen by {self.watcher.name_of(*tools)} on {case.describe()}."
            hazards = [hazard for run in runs for hazard in run.report.hazards]
            if ruling := self._gravest(self._causes(hazards, case), kinds, how):
                return replace(ruling, is_elsewhere=case not in cases)
            if all(run.outcome.ok or run.report.hazards for run in runs):
                clean += 1
                continue
            failed = next(run for run in runs if not run.outcome.ok)
            if failed.report.stop or failed.outcome.ending != Ending.EXITED:
                too_large = size_of(case)
        names = self.watcher.name_of(*tools)
        if failed and not clean:
            if failed.report.stop:
                raise UnjudgedError(failed.report.stop)
            why = stopped(failed.outcome, "It") or no_answer(failed.outcome, "result")
            raise InconclusiveError(f"It does not run under {names}.", why)
        return Ruling(f"Nothing was found by {names} on {counted(clean, 'input')}.")

    def _causes(self, hazards: Sequence[Hazard], case: CaseT) -> list[Hazard]:
        """Drop hazards that follow from another, as when an overrun races with the next array."""
        racy = {each.kernel for each in hazards if each.kind in RACES}
        strays: set[Stack] = set()
        if racy and self.watcher.sees_every_race:
            found = self.watcher.hazards("memcheck", case).report.hazards
            strays = {each.sites[0].stack for each in found if each.kind == "memory" and each.sites}
        return [
            each
            for each in hazards
            if not (each.kind in ("warp-race", "same-value") and each.kernel in racy)
            and not (each.kind in RACES and any(site.stack in strays for site in each.sites))
        ]

    def _gravest(
        self, hazards: Sequence[Hazard], kinds: Collection[HazardKind], how: str
    ) -> Ruling | None:
        """Report the gravest hazard with the lines of all similar races, as a slip often recurs."""
        for kind in (kind for kind in MEANINGS if kind in kinds):
            found = (self._ruling(each, how) for each in hazards if each.kind == kind)
            if rulings := list(filter(None, found)):
                first = max(rulings, key=lambda ruling: ruling.certain)
                alike = rulings if kind in RACES else []
                more = [place for each in alike for place in each.places]
                return replace(first, places=_with_other_lines(first.places, more))
        return None

    def _ruling(self, hazard: Hazard, how: str) -> Ruling | None:
        """What a library does inside is no fault of the hand-in, unless it was given bad memory."""
        stacks = [site.stack for site in hazard.sites]
        in_library = all(_is_in_library(self.files, stack) for stack in stacks)
        if in_library and hazard.kind in (*WITHIN_A_KERNEL, "unset"):
            return None
        places = [
            place.saying(one_line(site.remark)) if site.remark else place
            for site in hazard.sites
            if (place := innermost(self.files, site.stack))
        ]
        reason, words, advice = MEANINGS[hazard.kind]
        where = f"In {one_line(short_name(hazard.kernel))}: " if hazard.kernel else ""
        evidence = f"{where}{words.format(one_line(hazard.message))} {how}"
        ruling = Ruling(evidence, reason, distinct(places), advice=advice)
        unfollowed = hazard.kind == "race" and not self.watcher.sees_every_race
        if unfollowed and any(map(LOCKS.search, self.files.values())):
            ruling = ruling.doubted("But it may use a lock or fence that the tool misses.")
        if places or (not any(stacks) and is_own(self.files, hazard.kernel)):
            return ruling
        if hazard.kind in ("memory", "stream-race", "host-race"):
            return ruling.doubted("The tool names no line of the hand-in.")
        return None


def is_own(files: Files, kernel: str) -> bool:
    name = re.compile(rb"\b%b\b" % re.escape(short_name(kernel).encode()))
    return not is_library(kernel) and any(map(name.search, files.values()))


def _is_in_library(files: Files, stack: Stack) -> bool:
    """Whether this is library code. A student's function that a library calls does not count."""
    inner = takewhile(lambda frame: not place_of(files, *frame), stack)
    return any(LIBRARY_PATH.search(path) for path, _ in inner)


def _in_order(cases: Sequence[CaseT]) -> list[CaseT]:
    return sorted(cases, key=lambda case: case.complexity)


def _with_other_lines(places: Sequence[Place], more: Sequence[Place]) -> list[Place]:
    named = list(places)
    for place in more:
        if all((place.file, place.line) != (each.file, each.line) for each in named):
            named.append(place)
    return named
