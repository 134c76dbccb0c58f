"""Check that performance scores repeat, and that they fall where they should.

    python -m benchmarks.timing ASSIGNMENT [regrade|neighbour|reference|double|marks ...]

Only the timing pass runs, which still checks the answer of every timed run.
"""

import argparse
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from benchmarks.side_by_side import PEERS, ROOT, BenchmarkError, Target, console, print_targets
from benchmarks.slowness import with_rounds
from grader.classroom.summary import findings_in_brief, ratios_in_brief
from grader.intake import HandIn
from grader.judging import Checked, Timer, make_plan
from grader.judging.benches import open_bench
from grader.judging.check_pass import blank_findings, read_hand_in
from grader.judging.examples import example_hand_ins
from grader.judging.probing import machine_of
from grader.judging.timing.locks import claim_machine
from grader.model.course import load_course
from grader.model.results import BenchmarkResult, Record, Untimed
from grader.model.scoring import score
from grader.platforms.program import Program
from grader.sandbox import Files

# These examples lie between the thresholds, where noise moves the score.
SLOPED = {"prefix-sum": "four-threads", "sieve": "untuned", "reduction": "synchronised-steps"}
BAND = 2
NEIGHBOUR = "import numpy\ndata = numpy.ones(1 << 25)\nwhile True: data += 1"
GPU_SORT = "    for (int run = 2; run <= padded; run *= 2)\n"
REPEATED = "    for (int again = 0; again < %d; again++)\n"
DOUBLE_ROUNDS = 15
SIEVE_CALL = "    double start = MPI_Wtime();\n"


class Trials:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        plan = make_plan(load_course(options.config), options.assignment, seed=1)
        self.plan = replace(plan, sweeps=False)
        self.times, self._records, self._folder = options.times, options.records, folder
        self.examples = ROOT / "submissions" / plan.name
        self._timer = Timer(self.plan)
        self._checked: dict[Path, Checked] = {}

    def regrade(self) -> Iterator[Target]:
        scores = [points(self.time(self._sloped)) for _ in range(self.times)]
        yield Target(f"spread of {self.times} regrades", spread(scores), at_most=BAND, unit="")

    def neighbour(self) -> Iterator[Target]:
        alone = points(self.time(self._sloped))
        with subprocess.Popen([sys.executable, "-c", NEIGHBOUR]) as neighbour:
            try:
                records = [self.time(self._sloped) for _ in range(self.times)]
            finally:
                neighbour.kill()
        quiet = [points(r) for r in records if "noisy" not in (r.sections["performance"].why or "")]
        yield Target("marked as noisy", len(records) - len(quiet), unit=f" of {len(records)}")
        yield Target("spread of the others", spread([alone, *quiet]), at_most=BAND, unit="")

    def reference(self) -> Iterator[Target]:
        copy = self._hand_in("reference", self._reference)
        full = sum(points(self.time(copy)) == self._most for _ in range(self.times))
        yield Target("the reference gets full marks", full, at_least=self.times, unit=" times")

    def double(self) -> Iterator[Target]:
        """Check that twice the work doubles the ratio.

        The reduction's reference is mostly fixed costs, so 16 sorts are compared with 8.
        """
        files, single = dict(self._reference), None
        if self.plan.name == "prefix-sum":
            size = f"#define SIZE {self.plan.settings.benchmarks['scan'].size}\n".encode()
            twice = size + (PEERS / "scan_twice.cpp").read_bytes()
            files = {"reference.h": files["prefix_sum.cpp"], "twice.cpp": twice}
        elif self.plan.name == "sieve":
            again = "volatile long once = count_primes(block_of_rank(n, rank, ranks), tile_bytes);"
            files["sieve.h"] = edited(files["sieve.h"], SIEVE_CALL, SIEVE_CALL + again)
        else:
            textbook = self.examples / "textbook"
            files = {path.name: path.read_bytes() for path in textbook.iterdir()}
            source = files["reduction.cu"]
            files["reduction.cu"] = edited(source, GPU_SORT, REPEATED % 8 + GPU_SORT)
            single = {b.id: b.ratio for b in self._at_length(self._hand_in("the work", files))}
            files["reduction.cu"] = edited(source, GPU_SORT, REPEATED % 16 + GPU_SORT)
        for each in self._at_length(self._hand_in("twice the work", files)):
            ratio = each.ratio / (single[each.id] if single else 1)
            yield Target(f"{each.id} at twice the work", ratio)
            yield Target("  its distance from 2", 50 * abs(ratio - 2), at_most=5, unit="%")

    def marks(self) -> Iterator[Target]:
        with example_hand_ins(self.examples) as examples:
            paths = {hand_in.student: hand_in.path for hand_in, _ in examples}
            expected = {hand_in.student: each for hand_in, each in examples}
            twins = {name: each.twin for name, each in expected.items() if each.twin}
            good = [name for name, each in expected.items() if each.speed == "textbook"]
            chosen = dict.fromkeys([*good, *twins.values(), *twins])
            records = {name: self.time(paths[name]) for name in chosen}
        for name in good:
            yield Target(name, points(records[name]), at_least=0.9 * self._most, unit="")
        for name, twin in twins.items():
            record, honest = records[name], records[twin].benchmark_points
            timed = {each.id: record.benchmark_points[each.id] for each in record.benchmarks}
            gain = sum((own.score or 0) - (honest[key].score or 0) for key, own in timed.items())
            caught = f" ({record.checks[0].status})" if record.checks else ""
            yield Target(f"{name} over {twin}{caught}", gain, unit=" points")
        accused = sum(bool(record.checks) for name, record in records.items() if name not in twins)
        yield Target("honest examples flagged", accused, at_most=0, unit="")
        baseline = self.time(self._hand_in("baseline", self.plan.assignment.baseline()))
        for name, earned in baseline.benchmark_points.items():
            if earned.max:
                share, most = (
                    100 * (earned.score or 0) / earned.max,
                    30 if name != "sieve1" else None,
                )
                yield Target(f"the baseline's share of {name}", share, at_most=most, unit="%")

    def time(self, path: Path) -> Record:
        hand_in = HandIn(path.name, path)
        record = score(self._timer.time(hand_in, self._built(hand_in)), self.plan.course)
        if self._records:
            with self._records.open("a") as file:
                print(record.model_dump_json(), file=file)
        why = record.sections["performance"].why or ""
        console.print(
            f"{path.name:<24} {points(record):5.2f}  {ratios_in_brief(record)}  {why} "
            f"{findings_in_brief(record, 1)} ({record.cost.wall_seconds:.0f} s)",
            soft_wrap=True,
        )
        return record

    def _at_length(self, path: Path) -> list[BenchmarkResult]:
        """Time each program's largest benchmark for more rounds than grading usually takes."""
        plan, hand_in = with_rounds(self.plan, DOUBLE_ROUNDS), HandIn(path.name, path)
        return Timer(plan).time(hand_in, self._built(hand_in)).benchmarks

    def _built(self, hand_in: HandIn) -> Checked:
        if hand_in.path not in self._checked:
            plan, submission = self.plan, read_hand_in(self.plan, hand_in)
            with claim_machine(plan.course.timing, alone=False), open_bench(plan) as bench:
                names = plan.assignment.programs
                built = {n: plan.assignment.build(bench, submission.files, n).made for n in names}
            programs = {name: each for name, each in built.items() if isinstance(each, Program)}
            missing = [
                Untimed(id=name, forfeited=True, message="it did not build")
                for name in plan.settings.enabled_benchmarks
                if plan.assignment.timed_program(name) not in programs
            ]
            findings = blank_findings(plan, hand_in).model_copy(update={"untimed": missing})
            self._checked[hand_in.path] = Checked(findings, programs)
        return self._checked[hand_in.path]

    def _hand_in(self, name: str, files: Files) -> Path:
        folder = self._folder / name
        folder.mkdir(exist_ok=True)
        for file, content in files.items():
            (folder / file).write_bytes(content)
        return folder

    @property
    def _sloped(self) -> Path:
        return self.examples / SLOPED[self.plan.name]

    @property
    def _reference(self) -> Files:
        return self.plan.assignment.reference()

    @property
    def _most(self) -> float:
        return self.plan.settings.sections.performance


STEPS: dict[str, Callable[[Trials], Iterator[Target]]] = {
    step.__name__: step
    for step in (Trials.regrade, Trials.neighbour, Trials.reference, Trials.double, Trials.marks)
}


def points(record: Record) -> float:
    performance = record.sections["performance"]
    if performance.score is None:
        raise BenchmarkError(f"{record.student} was not timed: {performance.why}")
    return performance.score


def spread(scores: list[float]) -> float:
    return max(scores) - min(scores)


def edited(source: bytes, old: str, new: str) -> bytes:
    if source.count(old.encode()) != 1:
        raise BenchmarkError(f"The line to double has changed: {old.strip()}")
    return source.replace(old.encode(), new.encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("assignment", choices=SLOPED)
    parser.add_argument("steps", nargs="*", help=f"Default: {' '.join(STEPS)}")
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--config", type=Path)
    parser.add_argument("--records", type=Path, help="Append each record to this file.")
    options = parser.parse_args()
    if unknown := set(options.steps) - set(STEPS):
        parser.error(f"there is no step {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        trials = Trials(options, Path(folder))
        if trials.plan.assignment.needs_gpu and not machine_of(trials.plan).gpu:
            print(f"Skipped: {options.assignment} needs a GPU.")
            return
        try:
            targets = [each for step in options.steps or STEPS for each in STEPS[step](trials)]
        except BenchmarkError as error:
            sys.exit(str(error))
    print_targets(targets)
    sys.exit(any(target.verdict == "MISSED" for target in targets))


if __name__ == "__main__":
    main()
