"""Why the work itself is slow: false sharing, memory access, scalar loops, or too much of it.

Every task has loops that are costly by nature. So only time beyond the reference's is explained,
and a trait that the reference shares is not blamed.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from grader.platforms.profiling.activity import Activity
from grader.platforms.profiling.finding import Finding
from grader.platforms.profiling.loops import LINE, Loops, Trait, Verdict
from grader.platforms.profiling.tally import Tally

# A loop's trait is blamed only if the program works this many times as long as the reference.
LEAST_FACTOR, GOOD = 1.3, 1.15
# The work counts as grown if all workers together do this many times the work of one alone.
LEAST_GROWTH = 1.2
# An estimate promises the gain of the narrowest vectors. The widest hold this many times as much.
WIDEST = 4
ADVICE = {
    Trait.SPINNING: "Waiting in a loop is no work. Let each thread finish its own part first, and "
    "then meet the others once, at a barrier.",
    Trait.SHARING_LINES: "Let each thread add up in a local variable and store it once, or keep "
    f"the threads' data {LINE} bytes apart. Give each a block of neighbouring elements.",
    Trait.SCATTERED: "Let the innermost loop walk over neighbouring elements, by changing the "
    "order of the loops or of the data. Or finish a tile that fits the cache before the next.",
    Trait.WALKING_AGAIN: "Do all steps on a tile that fits the cache, before going on to the next.",
    Trait.SCALAR: "g++ -fopt-info-vec-missed says what stops the compiler. A floating-point sum "
    "needs `#pragma omp simd reduction`, and a branch or a call in the loop often has to go.",
    Trait.PLAIN: "Count how often these lines run. Look for results that are worked out again, "
    "copies, costly calls, and elements that could be skipped.",
}


@dataclass
class Work:
    activity: Activity
    loops: Loops
    worker: str
    ratio: float
    """The ratio of the program's time to the reference's."""
    least_factor: float
    """The least slowdown to report for work that shows no particular trait."""
    speed_up: float | None
    reference: Loops | None
    needs_one_pass: bool

    def findings(self) -> Iterator[Finding]:
        tallies: dict[Trait, Tally] = defaultdict(Tally)
        verdicts: dict[Trait, Verdict] = {}
        for doing, share in self.activity.work():
            verdict = self.loops.verdicts.get(doing.address, Verdict(Trait.PLAIN))
            trait = verdict.trait if self._is_to_blame(verdict.trait) else Trait.PLAIN
            tallies[trait].add(doing.places, share, doing.call)
            verdicts.setdefault(trait, verdict)

        needed, overlap = 1 / self.ratio, 0.0
        left = sum(each.share for each in tallies.values())
        for trait in (each for each in Trait if each in tallies and each != Trait.PLAIN):
            if left >= LEAST_FACTOR * needed:
                finding = self._finding(trait, tallies[trait], verdicts[trait], left - needed)
                yield finding
                if trait == Trait.SCALAR:
                    # Only time that no vector could save shows that there is too much work.
                    overlap = tallies[trait].share * (1 - 1 / (WIDEST * verdicts[trait].amount))
                    left -= overlap
                else:
                    left -= finding.share
        if left >= (LEAST_FACTOR if self._repeats else self.least_factor) * needed:
            plain = tallies[Trait.PLAIN]
            if plain.share < (left - needed) / 2:
                plain = max(tallies.values(), key=lambda each: each.share)
            # Less work also spares the part of it that a vector would have. A good solution is
            # still somewhat slower than the reference.
            yield self._extra_work(plain, (left - GOOD * needed) * (left + overlap) / left)

    @property
    def _growth(self) -> float:
        """The work of all workers, over that of one alone."""
        return self.activity.busy * self.activity.cores / self.speed_up if self.speed_up else 1

    @property
    def _repeats(self) -> bool:
        """Each further worker adds at least half of the whole job."""
        return self._growth > 1 + (self.activity.cores - 1) / 2 > 1

    def _is_to_blame(self, trait: Trait) -> bool:
        if trait == Trait.SHARING_LINES:
            return self.speed_up is None or self._growth >= LEAST_GROWTH
        if trait == Trait.WALKING_AGAIN and self.needs_one_pass:
            return False
        if self.reference is None or trait == Trait.SPINNING:
            return True
        is_its_own = self.reference.share_of(trait) < 0.5
        if trait == Trait.SCATTERED:
            return is_its_own or self.loops.scattered_share > 2 * self.reference.scattered_share
        return is_its_own

    def _finding(self, trait: Trait, tally: Tally, verdict: Verdict, most: float) -> Finding:
        loop = f"The loop{tally.where} takes {tally.share:.0%} of the time."
        reach = (
            f"{verdict.reach / 1e6:.2g} MB"
            if verdict.reach < 1e7
            else f"{verdict.reach / 1e6:.0f} MB"
        )
        share, places, advice = min(most, tally.share), tally.places(), ADVICE[trait]
        if trait == Trait.SPINNING:
            evidence = f"{loop} It only waits for another {self.worker} to change a variable."
            return Finding("synchronisation", share, places, evidence, advice)
        if trait == Trait.SHARING_LINES:
            evidence = (
                f"{loop} Different threads store into the same cache line of {LINE} bytes there, "
                "which has to move from core to core."
            )
            if self.speed_up:
                share = min(share, self.activity.busy * (1 - 1 / self._growth))
            return Finding("false_sharing", share, places, evidence, advice)
        if trait == Trait.SCALAR:
            evidence = (
                f"{loop} It handles one element at a time, where a vector instruction handles "
                f"{verdict.amount} or more."
            )
            share = min(share, tally.share * (1 - 1 / verdict.amount))
            return Finding("not_vectorised", share, places, evidence, advice)
        if trait == Trait.WALKING_AGAIN:
            how = f"It walks over {reach} again and again"
        else:
            jump = f"by {verdict.amount:,} bytes" if verdict.amount else "to another cache line"
            how = f"It jumps {jump} at each step" + f", over {reach}" * bool(verdict.reach)
        evidence = f"{loop} {how}, so its data seldom is in the core's cache."
        return Finding("memory_access", share, places, evidence, advice)

    def _extra_work(self, tally: Tally, share: float) -> Finding:
        within = f", in {tally.call}" if tally.call else ""
        evidence = (
            f"It works {self.activity.busy * self.ratio:.1f} times as long as the reference, "
            f"mostly{tally.where or ' outside its own lines'}{within}."
        )
        advice = ADVICE[Trait.PLAIN]
        if self._repeats:
            evidence += (
                f" Together, {self.activity.cores} {self.worker}s work {self._growth:.1f} times as "
                "long as one alone, so they may be repeating each other's work, or waiting for "
                "memory."
            )
            advice += f" Check too that each {self.worker} works out only its own part."
        return Finding("extra_work", share, tally.places(), evidence, advice)
