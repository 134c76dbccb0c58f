"""The OpenMP platform, which also covers other kinds of threads."""

import numpy as np

from grader.model.results import Failure
from grader.platforms import endings
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import own_file
from grader.platforms.building.running import Executable
from grader.platforms.driver.adapting import Adapt, Toolset
from grader.platforms.function_task import FunctionTask, setting
from grader.platforms.openmp import thread_rules as rules
from grader.platforms.openmp.archer import find_archer
from grader.platforms.openmp.numba_function import NumbaFunction
from grader.platforms.openmp.program import ThreadFunction, ThreadProgram, thread_settings
from grader.platforms.openmp.thread_judges import ThreadJudges
from grader.platforms.places import WITH_LINES
from grader.platforms.platform import DefaultRule, Platform
from grader.platforms.program import CaseT, Program
from grader.platforms.protocol import ANSWER, REQUEST, Command, Verb, write_answer, write_request
from grader.platforms.python.function import PYTHON_VERSIONS
from grader.platforms.rule import Judges
from grader.platforms.sanitizers import MEMORY_ERRORS, require_memory_sanitizer
from grader.platforms.task import Samples, Task
from grader.sandbox import Files, Job
from grader.util.installing import apt_install

OPTIONS = ("-fopenmp", "-O3", "-Wall", *WITH_LINES, "-iquote", ".")
TEST_THREADS = 16


class OpenMp(Platform):
    toolchain = "g++ with OpenMP"
    versions = ("g++ --version", own_file(__package__, "find_archer.sh").decode(), PYTHON_VERSIONS)
    remedy = apt_install("g++")
    toolset = Toolset(
        __package__, ("g++", "-fopenmp"), {".c": ("gcc", *OPTIONS), ".cpp": ("g++", *OPTIONS)}
    )
    default_rules = (
        DefaultRule(rules.SHARED_WORK, "core", 2, cases=3),
        DefaultRule(rules.DATA_RACES, "rule", 3, cases=5),
        DefaultRule(MEMORY_ERRORS, "rule", 3, cases=10),
        DefaultRule(rules.WARNINGS, "rule", 1),
        DefaultRule(rules.STRAY_PRINTING, "rule", 1, cases=2, for_programs=False),
    )

    def program(self, task: Task[CaseT], files: Files, built: Executable) -> ThreadProgram[CaseT]:
        return ThreadProgram(task, "program", files, built)

    def function(
        self, task: FunctionTask[CaseT], files: Files, built: Executable
    ) -> ThreadFunction[CaseT]:
        return ThreadFunction(task, "program", files, built)

    def python(self, task: FunctionTask[CaseT], files: Files, source: str) -> NumbaFunction[CaseT]:
        return NumbaFunction(task, files, source)

    def judges(self, bench: Bench, program: Program[CaseT], samples: Samples[CaseT]) -> Judges:
        if isinstance(program, NumbaFunction):
            return program.judges(bench, samples)
        assert isinstance(program, ThreadProgram)
        return ThreadJudges(bench, program, samples).judges()

    def self_test(self, bench: Bench) -> Failure | None:
        method = Adapt(self.toolset, "test", own_file(__package__, "self_test.cpp"), "to test with")
        if isinstance(built := method.build(bench, {"empty.cpp": b""}).made, Failure):
            return built
        zeros = setting(0, np.zeros(TEST_THREADS, np.uint8))
        request = write_request([*zeros, Command(Verb.CALL, 1), Command(Verb.SEND, 0)])
        files, env = (
            {"program": built.content, REQUEST: request},
            thread_settings(bench, TEST_THREADS),
        )
        outcome = bench.sandbox.run(Job(["./program"], bench.limits.run, files, env, [ANSWER]))
        if outcome.files.get(ANSWER) == write_answer([bytes(range(TEST_THREADS))]):
            return None
        return endings.stopped(outcome) or endings.no_answer(outcome, "number for each thread")

    def prove_tools(self, bench: Bench) -> None:
        find_archer(bench)
        require_memory_sanitizer(bench)
