"""CUDA as a platform, with a GPU and without one."""

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.running import Executable
from grader.platforms.building.sources import CXX_SUFFIXES
from grader.platforms.cuda import compute_sanitizer, emulator, self_test
from grader.platforms.cuda import kernel_rules as rules
from grader.platforms.cuda.choosing_judges import judges_for
from grader.platforms.cuda.cupy_function import CupyFunction, cupy_problem
from grader.platforms.cuda.emulated import EmulatedRuns
from grader.platforms.cuda.gpu_watcher import require_withholding
from grader.platforms.cuda.nvcc import nvcc_environment
from grader.platforms.cuda.program import CudaFunction, CudaProgram
from grader.platforms.cuda.remedies import WHEELS
from grader.platforms.driver.adapting import Toolset
from grader.platforms.endings import unless_printed
from grader.platforms.function_task import FunctionTask
from grader.platforms.platform import DefaultRule, Platform
from grader.platforms.program import CaseT, Program
from grader.platforms.python.function import PYTHON_VERSIONS
from grader.platforms.rule import Judges, MissingToolError
from grader.platforms.task import Samples, Task
from grader.sandbox import Files
from grader.util.installing import apt_install, pip_install


class Cuda(Platform):
    toolchain = "nvcc"
    versions = ("g++ --version", "make --version", "nvcc --version | tail -1", PYTHON_VERSIONS)
    remedy = f"{apt_install('g++', 'make')} && {pip_install(WHEELS)}"
    needs_gpu = True
    build_environment = staticmethod(nvcc_environment)
    toolset = Toolset(
        __package__,
        ("g++",),
        {".cu": ("nvcc", "-O3", "-I.")},
        linking=("-Xlinker", "--wrap=main"),
        suffixes=(".cu", *CXX_SUFFIXES, ".c"),
        source_in_words="CUDA source file (.cu)",
        environment=nvcc_environment,
    )
    default_rules = (
        DefaultRule(rules.GPU_WORK, "core", 2),
        DefaultRule(rules.MEMORY_ERRORS, "rule", 3, cases=6),
        DefaultRule(rules.DATA_RACES, "rule", 3, cases=2),
        *(DefaultRule(rule, "advice") for rule in rules.ADVICE),
    )
    default_limits = {"seconds": 10}  # the GPU's start-up counts

    def program(self, task: Task[CaseT], files: Files, built: Executable) -> CudaProgram[CaseT]:
        return CudaProgram(task, "program", files, built)

    def function(
        self, task: FunctionTask[CaseT], files: Files, built: Executable
    ) -> CudaFunction[CaseT]:
        return CudaFunction(task, "program", files, built)

    def python(self, task: FunctionTask[CaseT], files: Files, source: str) -> CupyFunction[CaseT]:
        return CupyFunction(task, files, source)

    def judges(self, bench: Bench, program: Program[CaseT], samples: Samples[CaseT]) -> Judges:
        assert isinstance(program, CudaProgram | CupyFunction)
        return judges_for(bench, program, samples)

    def self_test(self, bench: Bench) -> Failure | None:
        if isinstance(job := self_test.built_job(bench), Failure):
            return job
        if not (bench.gpu or bench.emulation):
            return None
        outcome = (
            bench.sandbox.run(job) if bench.gpu else EmulatedRuns().run(bench, job, None).outcome
        )
        return unless_printed(outcome, self_test.RIGHT_OUTPUT)

    def prove_tools(self, bench: Bench) -> None:
        if bench.gpu is None:
            return
        job = self_test.required_job(bench)
        require_withholding(bench, job)
        try:
            compute_sanitizer.require(bench, "memcheck", job)
        except MissingToolError as missing:
            emulates = bench.emulation and emulator.compiles(bench.sandbox, bench.limits.build)
            only = " Only Python hand-ins need it. The others are emulated." * bool(emulates)
            raise MissingToolError(f"{missing}\nIt comes with the CUDA toolkit.{only}") from None

    def python_problem(self, bench: Bench) -> str | None:
        return cupy_problem(bench)
