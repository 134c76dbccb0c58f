"""Starting ranks under Open MPI 4 or 5, or MPICH 4 or 5, quickly and on this machine alone."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from grader.model.results import Failure
from grader.platforms import endings
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import (
    OURS,
    SHARED_LIBRARY,
    build_own,
    own_files,
    preloading,
)
from grader.sandbox import STDIN, Binding, Ending, Job, Outcome

OPEN_MPI_OPTIONS = ("--oversubscribe", "--bind-to", "none", "--stdin", "none")
OPEN_MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",  # only --sandbox none can be root
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_plm_rsh_agent": "false",  # version 4 wants one, and never uses it
    # Ranks may not read each other's memory in every sandbox.
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_smsc": "^cma",
    # When one rank dies, end the others without a pause.
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    # Ranks are killed, not finalised, so their files must lie where the sandbox clears up.
    "OMPI_MCA_btl_vader_backing_directory": ".",
    "PMIX_MCA_gds": "hash",
    # No rank uses UCX, but each would spend 40 ms on its hooks into the C library.
    "UCX_MEM_EVENTS": "n",
}
# By address, since a sandbox may have nothing that resolves a name.
MPICH_OPTIONS = ("-launcher", "fork", "-hosts", "127.0.0.1", "-localhost", "127.0.0.1")
MPICH_ENVIRONMENT = {
    # Without System V memory, a network card, or reading each other's memory.
    "UCX_TLS": "self,posix",
    "UCX_POSIX_RX_BUFS_GROW": "64",  # shared memory counts towards the limit on files
    "FI_PROVIDER": "tcp",
    "MPIR_CVAR_CH4_CMA_ENABLE": "0",
    # UCX's messages would pass for the program's, and its handlers would displace a sanitizer's.
    "UCX_LOG_LEVEL": "error",
    "UCX_ERROR_SIGNALS": "",
    "UCX_MEM_EVENTS": "n",
}
RANK_LIBRARY, MPIEXEC_LIBRARY = f"{OURS}/rank.so", f"{OURS}/mpiexec.so"
# mpiexec would read the sandbox's input itself, and so hide whether a rank does. mpi_gate.c needs
# its process id.
MPIEXEC = ("sh", "-c", 'PARGRADE_MPIEXEC=$$ exec mpiexec "$@" </dev/null', "sh")
# As under mpiexec, only rank 0 is given standard input.
CHOOSING_INPUT = (
    f'[ -e {STDIN} ] && [ "${{OMPI_COMM_WORLD_RANK:-$PMI_RANK}}" = 0 ] && exec "$@" <{STDIN}; '
    'exec "$@" <"$HOME/stdin"'
)
WITH_OUR_INPUT = ("sh", "-c", CHOOSING_INPUT, "sh")
# Ranks that share a core also start one after another.
STARTS_PER_TIME_LIMIT = 8
# A signal, as the dying rank or mpiexec reports it.
RANK_SIGNAL = re.compile(r"(?:\] Signal: [\w ]{1,40} \(|exited on\s+signal\s+)(\d{1,2})\b")

_found: dict[str, "Implementation"] = {}


@dataclass(frozen=True)
class Implementation:
    """The MPI whose mpiexec comes first on the sandbox's PATH."""

    is_mpich: bool
    library: str
    """The path of its shared library, or empty if that is not known."""

    @property
    def binding(self) -> Binding:
        """MPICH's ranks are the children of a proxy."""
        return "grandchildren" if self.is_mpich else "children"


def find(bench: Bench) -> Implementation:
    key = bench.sandbox.spec.settings.model_dump_json()
    if key not in _found:
        script = own_files(__package__, "find_mpi.sh")
        outcome = bench.sandbox.run(Job(["sh", *script], bench.limits.build, script))
        kind, _, library = outcome.stdout.strip().partition("\n")
        _found[key] = Implementation(kind == "mpich", library)
    return _found[key]


def on_ranks(bench: Bench, ranks: int, job: Job, rank_env: Mapping[str, str] | None = None) -> Job:
    """The job under mpiexec. Only the ranks get `rank_env`, and mpiexec does not."""
    bench.sandbox.require_connections()
    crowded = str(int(ranks > bench.cores))
    is_mpich, rank_env = find(bench).is_mpich, preloading(RANK_LIBRARY, rank_env)
    files = {**job.files, RANK_LIBRARY: _library(bench, "mpich.c" if is_mpich else "open_mpi.c")}
    env = {"HWLOC_SYNTHETIC": f"core:{bench.cores} pu:1"}  # exploring the real machine is slow
    options: Sequence[str]
    if is_mpich:
        env |= MPICH_ENVIRONMENT | {"PARGRADE_CROWDED": crowded}
        files |= own_files(__package__, "mpich.supp")
        rank_env["ASAN_OPTIONS"] += f":suppressions={OURS}/mpich.supp"
        options = [*MPICH_OPTIONS, *(word for each in rank_env.items() for word in ("-env", *each))]
    else:
        env |= OPEN_MPI_ENVIRONMENT | {"OMPI_MCA_mpi_yield_when_idle": crowded}
        env |= preloading(MPIEXEC_LIBRARY)
        files[MPIEXEC_LIBRARY] = _library(bench, "prompt_ending.c")
        pairs = ("=".join(each) for each in rank_env.items())
        options = [*OPEN_MPI_OPTIONS, *(word for pair in pairs for word in ("-x", pair))]
    argv = [*MPIEXEC, *options, "-n", str(ranks), *job.argv]
    return replace(job, argv=argv, files=files, env=env | dict(job.env))


def _library(bench: Bench, name: str) -> bytes:
    source = own_files(__package__, name)
    return build_own(bench, ["gcc", *SHARED_LIBRARY, *source, "-ldl"], source)


def extra_time(bench: Bench, alone: float, ranks: int) -> float:
    crowding = max(1, ranks / bench.cores)
    return alone * crowding + (crowding - 1) / STARTS_PER_TIME_LIMIT


def stopped(outcome: Outcome, subject: str = "The program") -> Failure | None:
    # mpiexec now and then hangs after a rank has died. The death is still the cause.
    unwell = outcome.status or outcome.ending == Ending.TIMEOUT
    if unwell and (death := RANK_SIGNAL.search(outcome.printed)):
        return endings.killed(outcome, int(death[1]), "A rank")
    return endings.stopped(outcome, subject)


def with_mpi4py(bench: Bench, job: Job) -> Job:
    """Make mpi4py load the same MPI as mpiexec, which it may not do by itself."""
    files, library = dict(job.files), find(bench).library
    if library.endswith("/libmpich.so.12"):
        # That is Debian's name. mpi4py's wheel asks for MPICH's own, which an empty library takes.
        argv = ["gcc", *SHARED_LIBRARY, "-Wl,-soname,libmpi.so.12,--no-as-needed", "alias.c"]
        alias = build_own(bench, [*argv, library], {"alias.c": b""})
        library = f"{OURS}/libmpi.so.12"
        files[library] = alias
    return replace(job, files=files, env={**job.env, "MPI4PY_LIBMPI": library}) if library else job
