"""The course's language standards and errors, which compiler.sh gives to each call of GCC."""

import re

from grader.model.course import Building
from grader.platforms.building.own_parts import OURS, own_file
from grader.util.errors import MachineError

NAMES = ("mpicc", "mpicxx", "mpic++", "mpiCC", "cc", "gcc", "c++", "g++")
# A build creates this file if it has called a compiler through compiler.sh.
CALLED = f"{OURS}/called"
UNKNOWN_WARNING = re.compile(r"error: .-Werror=([\w+-]+).: no option")


def stand_ins(for_nvcc: str | None) -> dict[str, bytes]:
    script = own_file(__package__, "compiler.sh")
    return {f"{OURS}/bin/{name}": script for name in (*NAMES, for_nvcc) if name}


def environment(settings: Building, by_make: bool) -> dict[str, str]:
    year = settings.cxx_standard.rpartition("+")[2]
    return {
        # nvcc parses what GCC has preprocessed, so the two must agree. Its own default is C++17.
        "PARGRADE_NVCC_STANDARD": "" if year == "17" else f"-std=c++{year}",
        "PARGRADE_C_STANDARD": settings.c_standard,
        "PARGRADE_CXX_STANDARD": settings.cxx_standard,
        "PARGRADE_C_ERRORS": " ".join(f"-Werror={name}" for name in settings.c_errors),
        "PARGRADE_CXX_ERRORS": " ".join(f"-Werror={name}" for name in settings.cxx_errors),
        "PARGRADE_BY_MAKE": "yes" if by_make else "",
    }


def require_known_errors(settings: Building, printed: str) -> None:
    """A name in grader.toml that this GCC lacks must not count as the student's failed build."""
    for key, names in (("c_errors", settings.c_errors), ("cxx_errors", settings.cxx_errors)):
        if unknown := set(names) & set(UNKNOWN_WARNING.findall(printed)):
            raise MachineError(
                f"This compiler has no warning called {min(unknown)}. Take it out of "
                f"building.{key} in grader.toml."
            )
