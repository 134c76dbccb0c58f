"""A student's Python function, called through a driver that stays alive between cases."""

import json
import re
import sys
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from grader.model.results import Failure
from grader.platforms import endings
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import OURS, own_file, own_files
from grader.platforms.building.sources import with_suffix
from grader.platforms.function import Function, Request
from grader.platforms.program import CaseT, Trial
from grader.platforms.protocol import ANSWER, REQUEST, Command, Verb, write_request
from grader.platforms.python.serving import RAISED, WRONG_SIGNATURE
from grader.sandbox import Ending, Files, Job, Outcome
from grader.util.errors import MachineError
from grader.util.installing import pip_install
from grader.util.text import excerpt

ENVIRONMENT = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "OPENBLAS_NUM_THREADS": "1",
    # The same threads everywhere, whether or not a machine happens to have TBB.
    "NUMBA_THREADING_LAYER_PRIORITY": "omp workqueue tbb",
}
PYTHON_VERSIONS = """python3 -c '
import importlib.metadata, sys
wanted = ("numpy", "numba", "mpi4py", "cupy", "cupy-cuda12x", "cupy-cuda13x")
found = (importlib.metadata.distributions(name=each) for each in wanted)
print("Python", sys.version.split()[0], *(f"{d.name} {d.version}" for ds in found for d in ds))'"""
# These are the only parts of the grader that a driver can import.
PACKAGES = ("grader", "grader/platforms", "grader/platforms/python")
MODULES = ("protocol.py", "python/serving.py", "python/numba_hooks.py", "python/driver.py")


@dataclass(frozen=True)
class PythonFunction(Function[CaseT]):
    files: Files
    source: str
    pool: int | None
    """How many workers a long-lived interpreter has. None starts a fresh one for each case."""

    language = "python"
    driver_package: ClassVar[str]
    libraries: ClassVar[Sequence[str]]
    added_parameters: ClassVar[Sequence[str]] = ()
    """The parameters that the platform's driver passes after the task's own."""

    def started(self, bench: Bench) -> Self | Failure:
        """Import the student's file, which is all the building that Python needs."""
        server = self.server(bench, self.pool or 1)
        return self if self._takes_over(bench, server) else self._start(bench, server) or self

    def judge(self, bench: Bench, case: CaseT) -> Failure | None:
        return self.verdict(self.send(bench, self.request(case)), case)

    def verdict(self, outcome: Outcome | Failure, case: CaseT) -> Failure | None:
        """Judge the outcome of `request(case)`."""
        said = outcome.output or "" if isinstance(outcome, Failure) else outcome.printed
        if self.task.may_refuse(case, said):
            return None
        if isinstance(outcome, Failure):
            return outcome
        return self.stopped(outcome) or self.task.judge_output(outcome, case)

    def isolated(self) -> Self | None:
        return replace(self, pool=None) if self.pool else None

    def for_timing(self, bench: Bench) -> Self:
        return replace(self, pool=bench.cores)

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        if bench.sandbox.has_served(self._server_for(bench, trial.cores)):
            return None
        # On all cores, since each rank compiles at its first call.
        compiled = self.time(bench, replace(trial.warm_up, cores=bench.cores, is_brief=True))
        return compiled if isinstance(compiled, Failure) else None

    def send(self, bench: Bench, request: Request) -> Outcome | Failure:
        server, fresh = self._server_for(bench, request.workers), not self.pool
        limits = bench.run_limits(self.extra_time(bench, request.extra_time, request.workers))
        files, wanted = (
            {REQUEST: write_request(request.commands)},
            [ANSWER, RAISED, *request.collect],
        )
        # Any request may reach code that has yet to be compiled.
        compiling = self.compile_seconds(bench, request)
        for _ in range(2):
            if (fresh or bench.sandbox.paused != server) and (
                failure := self._start(bench, server)
            ):
                return failure
            outcome = bench.sandbox.resume(limits, files, wanted, request.bind, grace=compiling)
            # Earlier requests may affect a shared process, so the caller handles its failures.
            if not (fresh and outcome.unconfirmed):
                break
        if RAISED in outcome.files:
            return _raised(outcome, "crashed", "It raised an exception.")
        return outcome

    def compile_seconds(self, bench: Bench, request: Request) -> float:
        return bench.limits.python_compile_seconds

    @abstractmethod
    def server(self, bench: Bench, workers: int) -> Job:
        """`driver_job`, as the platform starts it."""

    def driver_job(self, bench: Bench, env: Mapping[str, str]) -> Job:
        ours = own_files(self.driver_package, "driver.py")
        ours |= {f"{OURS}/{package}/__init__.py": b"" for package in PACKAGES}
        ours |= {f"{OURS}/grader/platforms/{n}": own_file("grader.platforms", n) for n in MODULES}
        task = self.task
        names = [*task.parameters, *self.added_parameters]
        outputs = [names[slot] for slot in task.results if slot < len(task.parameters)]
        signature = [task.function, names, outputs if task.takes_names else None]
        argv = ["python3", f"{OURS}/driver.py", self.source, json.dumps(signature)]
        limits = bench.limits.run.model_copy(update={"seconds": bench.limits.build.seconds})
        collect = [RAISED, WRONG_SIGNATURE]
        return Job(argv, limits, {**self.files, **ours}, ENVIRONMENT | dict(env), collect, True)

    def _server_for(self, bench: Bench, workers: int) -> Job:
        return self.server(bench, max(workers, self.pool or 1))

    def _takes_over(self, bench: Bench, server: Job) -> bool:
        """Load into the interpreters of the hand-in's last program, which have imported Numba.

        If that fails, fresh interpreters decide.
        """
        workers, others = self.pool or 1, set(with_suffix(self.files, ".py")) - {self.source}
        servers = (replace(self, source=other).server(bench, workers) for other in others)
        if not (self.pool and bench.sandbox.paused and bench.sandbox.paused in servers):
            return False
        commands = Command(Verb.WORKERS, workers), Command(Verb.LOAD, 0, self.source.encode())
        outcome = bench.sandbox.resume(
            bench.run_limits(self.extra_time(bench, 0, workers)),
            {REQUEST: write_request(commands)},
            [ANSWER],
            grace=self.compile_seconds(bench, Request(commands, workers, 0)),
        )
        if outcome.ending != Ending.PAUSED or ANSWER not in outcome.files:
            return False
        bench.sandbox.paused, bench.sandbox.resumed = server, False
        return True

    def _start(self, bench: Bench, server: Job) -> Failure | None:
        outcome = bench.sandbox.run(server)
        if outcome.ending == Ending.PAUSED:
            return None
        _prove_libraries(bench, server, self.libraries)
        if WRONG_SIGNATURE in outcome.files:
            parameters = ", ".join([*self.task.parameters, *self.added_parameters])
            message = f"{self.source} has no function `{self.task.function}({parameters})`."
            found = _text(outcome, WRONG_SIGNATURE)
            return Failure(reason="wrong_signature", message=message, output=found)
        stopped = endings.stopped(outcome, f"Importing {self.source}")
        return stopped or _raised(outcome, "build_failed", f"{self.source} cannot be imported.")


def _prove_libraries(bench: Bench, server: Job, libraries: Sequence[str]) -> None:
    """Raises MachineError if the import failed through no fault of the student's."""
    # The sandbox's Python may be a toolchain's, and not the grader's.
    code = f"import sys; print(sys.executable); import {', '.join(libraries)}"
    env = {**server.env, "MPI4PY_RC_INITIALIZE": "0"}  # there is no mpiexec here
    ours = {name: each for name, each in server.files.items() if name.startswith(f"{OURS}/")}
    outcome = bench.sandbox.run(Job(["python3", "-c", code], bench.limits.build, ours, env))
    if outcome.ok:
        return
    packages = [library.partition(".")[0] for library in libraries]
    remedy = pip_install(*packages, python=outcome.stdout.partition("\n")[0] or sys.executable)
    if bench.sandbox.spec.settings.has_image:
        remedy = "rebuild the image from the Dockerfile"
    cause = excerpt(re.sub(r"(?m)^(Traceback| ).*", "", outcome.stderr))
    raise MachineError(
        f"Python hand-ins need {' and '.join(packages)}.\n{cause}\nTo mend it: {remedy}"
    )


def _raised(outcome: Outcome, reason: str, message: str) -> Failure:
    output = _text(outcome, RAISED) or excerpt(outcome.printed)
    if "EOFError: EOF when reading a line" in output:
        reason, message = "reads_input", "It waits on standard input, which is empty."
    return Failure(reason=reason, message=message, output=output)


def _text(outcome: Outcome, name: str) -> str | None:
    return excerpt(outcome.files.get(name, b"").decode(errors="replace")) or None
