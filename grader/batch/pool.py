"""Checking several hand-ins at once on this machine, each on its own cores.

It uses plain pipes, because an executor's named semaphores would outlast a killed grader.
"""

import ctypes
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from pathlib import PurePosixPath

from grader.batch.passes import ToCheck
from grader.intake import HandIn
from grader.judging import Checked, Plan
from grader.judging.check_pass import read_hand_in
from grader.util.errors import GraderError, MachineError

PR_SET_PDEATHSIG = 1
# Two cores are enough to expose a race. Most of a check is compiling and starting up, on one core.
CORES_PER_JOB = 2
# An untiled sieve near 2^31 takes most of this.
MEMORY_PER_JOB = 3 << 30

Check = Callable[[Plan, ToCheck], Checked]


def default_jobs(plan: Plan) -> int:
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    cores = 1 if plan.emulates else CORES_PER_JOB  # the emulator interleaves threads by itself
    return max(1, min(len(plan.host.cores) // cores, memory // MEMORY_PER_JOB))


def check_all(
    check: Check, plan: Plan, to_check: Sequence[ToCheck], jobs: int
) -> Iterator[tuple[HandIn, Checked]]:
    """Yield each hand-in's result as it finishes. There are never more jobs than cores."""
    jobs = min(jobs, len(to_check), len(plan.host.cores))
    if jobs <= 1:
        yield from ((each.hand_in, check(plan, each)) for each in to_check)
        return
    share, waiting = len(plan.host.cores) // jobs, slowest_first(plan, to_check)[::-1]
    running: dict[Connection, ToCheck] = {}
    with ExitStack() as workers:
        slots = (
            plan.with_host(cores=plan.host.cores[job * share :][:share]) for job in range(jobs)
        )
        idle = [_start_worker(workers, check, slot) for slot in slots]
        finished: list[tuple[HandIn, Checked]] = []
        while waiting or running:
            with _workers_alive():
                while waiting and idle:
                    pipe = idle.pop()
                    running[pipe] = waiting.pop()
                    pipe.send(running[pipe])
            yield from finished  # only now, so that no worker waits for a page to be written
            with _workers_alive():
                ready = wait(list(running))
                pipe = next(each for each in running if each in ready)
                answer = pipe.recv()
            if isinstance(answer, GraderError):
                raise answer
            idle.append(pipe)
            finished = [(running.pop(pipe).hand_in, answer)]
        yield from finished


def slowest_first(plan: Plan, to_check: Sequence[ToCheck]) -> list[ToCheck]:
    """Put Python hand-ins first, so that the other jobs do not wait for a slow last one.

    Python can take longest: each failed check starts fresh interpreters, which compile anew.
    """
    scripts = {f"{stem}.py" for stem in plan.assignment.stems}

    def is_native(each: ToCheck) -> bool:
        with suppress(Exception):  # its check will say what is wrong
            names = map(PurePosixPath, read_hand_in(plan, each.hand_in).files)
            return scripts.isdisjoint(name.name for name in names)
        return True

    return sorted(to_check, key=is_native)


@contextmanager
def _workers_alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError) as error:
        raise MachineError("A grading process was killed, perhaps for lack of memory.") from error


def _start_worker(workers: ExitStack, check: Check, plan: Plan) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    worker = context.Process(target=_work, args=(check, plan, theirs, os.getpid()))
    with theirs:
        worker.start()
    for ending in (ours.close, worker.join, worker.kill):  # its sandbox ends with it
        workers.callback(ending)
    return ours


def _work(check: Check, plan: Plan, pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    with suppress(EOFError, ConnectionError):
        while os.getppid() == parent:
            try:
                pipe.send(check(plan, pipe.recv()))
            except GraderError as error:
                pipe.send(error)
