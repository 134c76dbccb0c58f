"""Finding a benchmark's size for an assignment that has none, by timing its reference."""

from typing import NamedTuple

from grader.judging.benches import open_bench
from grader.judging.plan import Plan
from grader.judging.timing.cores import furthest_apart
from grader.judging.timing.locks import claim_machine
from grader.model.results import Failure
from grader.platforms.program import Trial
from grader.util.errors import MachineError

# This is long enough to outweigh waking the threads, and short enough for a slow hand-in's rounds.
WANTED_SECONDS = 0.03
MOST_CORES, MOST_RANKS, GPU_HOST_CORES = 16, 4, 2
MOST_BYTES = 200 << 20
MOST_DOUBLINGS = 30


class Sized(NamedTuple):
    trial: Trial
    seconds: float
    """The reference's time on that trial."""


def find_size(plan: Plan) -> Sized:
    """Doubles the size until the reference takes long enough, or the input would be too large."""
    assignment, task = plan.assignment, plan.assignment.task
    most = (
        GPU_HOST_CORES
        if assignment.needs_gpu
        else MOST_RANKS
        if assignment.platform == "mpi"
        else MOST_CORES
    )
    plan = plan.with_host(cores=furthest_apart(plan.host.cores, most))
    found: Sized | None = None
    with claim_machine(plan.course.timing, alone=True), open_bench(plan) as bench:
        built = assignment.build(bench, assignment.reference(), assignment.programs[0]).made
        ready = built if isinstance(built, Failure) else built.for_timing(bench)
        for doublings in range(MOST_DOUBLINGS):
            size, sizes = assignment.timed_sizes(2**doublings)
            trial = Trial(size, bench.cores, doublings, tuple(sizes.items()))
            if assignment.sizes_problem(size, sizes) or assignment.size_problem(size, bench.cores):
                continue
            if found and task.data_bytes(task.timed_case(trial)) > MOST_BYTES:
                break
            timed = ready if isinstance(ready, Failure) else ready.time_alone(bench, trial)
            if isinstance(timed, Failure):
                if found:
                    break
                raise MachineError(f"The reference fails. {timed.message}\n{timed.output or ''}")
            found = Sized(trial, timed.seconds)
            if timed.seconds >= WANTED_SECONDS:
                break
    if found is None:
        raise MachineError(f"No size was found at which {plan.name} can be timed.")
    return found
