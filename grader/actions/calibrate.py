"""Measuring the textbook examples and the baseline, to propose settings for this machine."""

import tempfile
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path

from grader.batch import Observer, grade_batch
from grader.classroom.summary import findings_in_brief
from grader.intake import HandIn
from grader.judging import Plan
from grader.judging.calibration import proposal
from grader.judging.examples import Expectation, example_hand_ins
from grader.judging.sizing import find_size
from grader.model.course import BenchmarkSettings
from grader.sandbox import Files
from grader.sandbox.gpu import NoGpu
from grader.store.files import write_atomically
from grader.util.errors import MachineError, UsageError

BENCHMARK = "large"


def calibrate(plan: Plan, folder: Path, observer: Observer, jobs: int | None = None) -> str:
    """Return the assignment's table for a grader.toml, measured on the examples in `folder`."""
    if plan.estimates:
        raise UsageError(
            'Calibrating needs the reference solutions, and timing.against = "reference".'
        )
    if isinstance(plan.host.gpu, NoGpu):
        return f"# {plan.name} needs a GPU: {' '.join(plan.host.gpu.why.split())}"
    sizing: list[str] = []
    if is_new := not plan.settings.benchmarks:
        plan, sizing = _with_a_benchmark(plan)
    assignment = plan.assignment
    found: AbstractContextManager[list[tuple[HandIn, Expectation]]]
    found = example_hand_ins(folder) if folder.is_dir() or assignment.is_proven else nullcontext([])
    with found as examples, tempfile.TemporaryDirectory() as scratch:
        hand_ins = [hand_in for hand_in, expected in examples if expected.speed == "textbook"]
        if not hand_ins and assignment.is_proven:
            raise UsageError(f'No example in {folder} has speed = "textbook" in its expected.toml.')
        if not hand_ins:
            sizing.append(
                '# No example has speed = "textbook", so the reference stands in for one.'
            )
            hand_ins = [_written(Path(scratch), "the reference", assignment.reference())]
        records = grade_batch(replace(plan, sweeps=False), hand_ins, observer, jobs=jobs)
        baseline = None
        if assignment.materials.has("baseline"):
            # It may be serial, and is timed all the same.
            lenient = plan.narrowed([check.id for check, _ in plan.checks_of(None)])
            naive = [_written(Path(scratch), "the baseline", assignment.baseline())]
            (baseline,) = grade_batch(replace(lenient, sweeps=False), naive, observer, jobs=jobs)

    doubts = []
    for record in filter(None, [*records, baseline]):
        if record.fault:
            raise MachineError(f"The grader failed on {record.student}: {record.fault}")
        # A baseline may overflow on some edge inputs, as a course's starter does.
        if any(check.kind != "edge" or check.reason == "timeout" for check in record.failed):
            failures = findings_in_brief(record)
            doubts.append(f"# {record.student} fails, so this may be too strict: {failures}")
    return "\n".join(
        [*doubts, *sizing, *proposal(plan.name, plan.settings, records, baseline, is_new)]
    )


def _with_a_benchmark(plan: Plan) -> tuple[Plan, list[str]]:
    """Return a plan that has a benchmark, and a comment on it. Its thresholds are placeholders."""
    trial, seconds = find_size(plan)
    benchmark = BenchmarkSettings(
        weight=1,
        size=trial.size,
        sizes=dict(trial.sizes),
        cores=trial.cores,
        full_marks=1,
        no_marks=10,
    )
    settings = plan.settings.model_copy(update={"benchmarks": {BENCHMARK: benchmark}})
    course = plan.course.model_copy(update={"assignments": {plan.name: settings}})
    return replace(plan, course=course), [
        f"# At this size the reference takes {1000 * seconds:.3g} ms."
    ]


def _written(scratch: Path, name: str, files: Files) -> HandIn:
    for file, content in files.items():
        write_atomically(scratch / name / file, content)
    return HandIn(name, scratch / name)
