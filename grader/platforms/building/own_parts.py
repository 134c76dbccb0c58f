"""The grader's own sources: putting them beside a hand-in, compiling them and preloading them."""

from collections.abc import Mapping, Sequence
from importlib import resources
from pathlib import PurePosixPath

from grader.platforms.bench import Bench
from grader.platforms.building.sources import with_suffix
from grader.sandbox import Files, Job
from grader.util.caching import kept_build
from grader.util.errors import MachineError

# The grader's own files lie in this folder, which no hand-in has: intake drops hidden names.
OURS = ".grader"
SHARED_LIBRARY = ("-O2", "-shared", "-fPIC")
PRELOAD = "gate.so"
# A tool's path and dates change when another compiler or MPI is installed.
IDENTIFY_TOOLS = """for tool in gcc g++ mpicc mpicxx nvcc; do
    stat -Lc '%n %s %Y %Z' "$(readlink -f "$(command -v $tool)")"
done"""

_own_builds: dict[tuple[bytes, ...], bytes] = {}


def own_file(package: str, name: str) -> bytes:
    return (resources.files(package) / name).read_bytes()


def own_files(package: str, *names: str) -> dict[str, bytes]:
    return {f"{OURS}/{name}": own_file(package, name) for name in names}


def preloading(library: str, env: Mapping[str, str] | None = None) -> dict[str, str]:
    """The variables that load a library, added to those of `env`."""
    # A makefile may ask for AddressSanitizer, which would insist on being loaded first.
    added = {"LD_PRELOAD": f"./{library}", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    joined = dict(env or {})
    for name, value in added.items():
        joined[name] = f"{joined[name]}:{value}" if name in joined else value
    return joined


def build_preload(bench: Bench, compiler: Sequence[str], package: str, *sources: str) -> bytes:
    """Build the preloaded library from gate.c and a platform's own sources."""
    files = own_files(package, *sources) | own_files("grader.platforms", "gate.c", "gate.h")
    return build_own(bench, [*compiler, *SHARED_LIBRARY, *with_suffix(files, ".c"), "-ldl"], files)


def build_own(bench: Bench, argv: Sequence[str], files: Files) -> bytes:
    """Compile a part of the grader, once, in a job without the student's files."""
    settings = bench.sandbox.spec.settings.model_dump_json()
    key = settings.encode(), *(each.encode() for each in argv), *files.values()

    def build() -> bytes:
        job = Job([*argv, "-o", "built"], bench.limits.build, files, collect=["built"])
        if not (outcome := bench.sandbox.run(job)).ok:
            name = PurePosixPath(next(iter(files))).name
            raise MachineError(f"The grader's {name} does not compile:\n{outcome.printed}")
        return outcome.files["built"]

    if key not in _own_builds:
        tools = bench.sandbox.run(Job(["sh", "-c", IDENTIFY_TOOLS], bench.limits.build)).stdout
        _own_builds[key] = kept_build([tools.encode(), *key], build)
    return _own_builds[key]
