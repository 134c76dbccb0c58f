"""Archer tells ThreadSanitizer how OpenMP orders threads. It runs on LLVM's libomp."""

from dataclasses import dataclass

from grader.platforms import sanitizers
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import OURS, build_own, own_files
from grader.platforms.rule import MissingToolError
from grader.sandbox import Job, remedies
from grader.util.errors import MachineError

RANDOM_ADDRESSES = (
    "ThreadSanitizer needs less random addresses than this machine gives. In a container, add "
    "`--security-opt seccomp=unconfined` to `docker run`. Otherwise run `sudo sysctl -w "
    "vm.mmap_rnd_bits=28`, or 18 on Arm."
)


@dataclass(frozen=True)
class Archer:
    folder: str

    @property
    def link_options(self) -> list[str]:
        # conda's compilers link against an older glibc than the one that this library runs with.
        linker = f"-Wl,-rpath,{self.folder},--allow-shlib-undefined"
        return ["-fsanitize=thread", f"{self.folder}/libomp.so", linker]

    @property
    def environment(self) -> dict[str, str]:
        return {"OMP_TOOL_LIBRARIES": f"{self.folder}/libarcher.so", "KMP_AFFINITY": "disabled"}


def find_archer(bench: Bench) -> Archer:
    """Find Archer, or raise MissingToolError if it does not pass a known race-free program."""
    script = own_files(__package__, "find_archer.sh")
    found = bench.sandbox.run(Job(["sh", *script], bench.limits.build, script))
    if not found.ok:
        raise MissingToolError(f"Archer is missing. {_how_to_get_archer(bench)}")
    archer = Archer(found.stdout.strip())
    argv = ["g++", "-fopenmp", "-no-pie", f"{OURS}/barrier.cpp", *archer.link_options]
    try:
        files = {"barrier": build_own(bench, argv, own_files(__package__, "barrier.cpp"))}
    except MachineError:
        raise MissingToolError("g++ cannot link with -fsanitize=thread: install libtsan") from None
    env = sanitizers.ENVIRONMENT | archer.environment
    job = Job(["./barrier"], bench.start_up_limits, files, env, [sanitizers.LOGS])
    if not (outcome := sanitizers.run_sanitized(bench, job)).ok:
        complaint = sanitizers.complaint(outcome)
        remedy = f"\n{RANDOM_ADDRESSES}" if sanitizers.UNLUCKY_START.search(complaint) else ""
        raise MissingToolError(f"Archer does not work here: {complaint}{remedy}")
    return archer


def _how_to_get_archer(bench: Bench) -> str:
    settings = bench.sandbox.spec.settings
    if settings.has_image:
        return f"The image needs libomp-dev. {remedies.build_image(settings.image)}"
    return "Run `sudo apt-get update && sudo apt-get install libomp-dev`."
