"""A function in Python, which is given its arrays on the GPU."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.running import build_failure
from grader.platforms.building.sources import as_argument
from grader.platforms.clocks import read_numbers
from grader.platforms.cuda.program import peak_share
from grader.platforms.cuda.remedies import for_cupy
from grader.platforms.endings import no_answer
from grader.platforms.function import Request
from grader.platforms.program import CaseT, Timed, Trial
from grader.platforms.protocol import ANSWER, REQUEST, Verb, write_request
from grader.platforms.python.function import ENVIRONMENT, PythonFunction
from grader.platforms.rule import MissingToolError
from grader.sandbox import Job, Spec
from grader.util.errors import MachineError
from grader.util.seeds import derive
from grader.util.text import excerpt

# One call takes microseconds, so a round makes several.
CALLS_PER_ROUND = 9
NUMBERS_PER_ROUND = 2_000_000
NO_CUPY = "there is no GPU here, and the emulator cannot run CuPy"
TINY_PROGRAM = "import cupy; assert cupy.arange(3)[-1] == 2"

_proved: list[Spec] = []


@dataclass(frozen=True)
class CupyFunction(PythonFunction[CaseT]):
    pool: int | None = 1

    driver_package = __package__
    libraries = ("numpy",)

    def started(self, bench: Bench) -> Self | Failure:
        if bench.gpu is None:  # so it cannot be imported, but only compiled
            argv = ["python3", "-I", "-m", "py_compile", as_argument(self.source)]
            outcome = bench.sandbox.run(Job(argv, bench.limits.build, self.files))
            return self if outcome.ok else build_failure(outcome)
        if problem := cupy_problem(bench):
            raise MachineError(problem)
        return super().started(bench)

    def server(self, bench: Bench, workers: int) -> Job:
        return self.driver_job(bench, {})

    def job(self, bench: Bench, case: CaseT) -> Job:
        """Return a job that ends after one call, as the tools that judge the rules require."""
        driver, request = self.driver_job(bench, {"PARGRADE_ONCE": "1"}), self.request(case)
        files = {**driver.files, REQUEST: write_request(request.commands)}
        limits = bench.run_limits(request.extra_time)
        grace = self.compile_seconds(bench, request)
        return Job(driver.argv, limits, files, driver.env, [ANSWER], grace=grace)

    def judge(self, bench: Bench, case: CaseT) -> Failure | None:
        if bench.gpu is None:
            raise MissingToolError(NO_CUPY)
        return super().judge(bench, case)

    @property
    def works_on_device(self) -> bool:
        return True


class BriefCupyFunction(CupyFunction[CaseT]):
    """A student's CuPy function whose calls are so short that each round times several.

    Parameters:
        task: The `FunctionTask` that supplies the arguments and judges the results.
        files, source: The hand-in's files, and the name of the one that defines the function.

    Example:
        def interpreted(self, task, files, source):
            return BriefCupyFunction(task, files, source)
    """

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        """The mean time of several calls, if every answer is right."""
        calls = min(CALLS_PER_ROUND, -(-NUMBERS_PER_ROUND // trial.size))
        trials = (replace(trial, seed=derive(trial.seed, call)) for call in range(calls))
        cases = list(map(self.task.timed_case, trials))
        commands = [each for case in cases for each in self.request(case, Verb.WATCH).commands]
        reply = self.ask(bench, Request(commands, 1, sum(map(self.task.extra_time, cases))))
        if isinstance(reply, Failure):
            return reply
        # Each call has answered with its time, and then with its results.
        stride = 1 + len(self.task.results)
        for at, case in enumerate(cases):
            results = self.task.read_results(reply.parts[at * stride + 1 : (at + 1) * stride])
            if results is None:
                return no_answer(reply.outcome, self.task.result_in_words)
            if failure := self.task.judge_results(results, case):
                return failure
        # The overall time includes copying the arrays to the device.
        overall = reply.outcome.seconds / calls
        inside = fmean(read_numbers(b" ".join(reply.parts[::stride])) or [0])
        computation = inside if 0 < inside < overall else overall
        return Timed(
            overall,
            parts={"computation": computation, "overall": overall},
            unseen=(overall - computation) * calls,
            bandwidth_share=peak_share(bench, self.task, trial.size, computation),
        )


def cupy_problem(bench: Bench) -> str | None:
    """Say why CuPy does not work here. A build for the wrong CUDA imports, but cannot run."""
    spec = bench.sandbox.spec
    if bench.gpu is None or spec in _proved:
        return None
    argv = ["python3", "-c", TINY_PROGRAM]
    outcome = bench.sandbox.run(Job(argv, bench.limits.build, env=ENVIRONMENT))
    if outcome.ok:
        _proved.append(spec)
        return None
    last_line = excerpt(outcome.printed.strip().rpartition("\n")[2])
    return (
        f"CuPy, which Python hand-ins need, does not run on the {bench.gpu.name}: {last_line}\n"
        f"{for_cupy(spec.settings, bench.gpu)}"
    )
