"""`pytest` in a student's folder lists each check as a test.

pytest loads this in every project, so it imports the grader only where it sees source code.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".py")
NOT_WORK = ("test_*.py", "*_test.py", "conftest.py", "setup.py", "__init__.py")
HEAD_BYTES = 1 << 18


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("pargrade", "checking a parallel-programming assignment")
    group.addoption(
        "--grader-assignment",
        help="Name the assignment. By default the grader works it out from your files.",
    )
    group.addoption(
        "--grader-seed",
        type=int,
        default=0,
        help="Generate the random test inputs from this number.",
    )
    group.addoption(
        "--grader-sandbox",
        choices=("bwrap", "docker", "apptainer", "user", "none"),
        help="Choose how your code is kept apart from this machine. The course sets the default.",
    )


@pytest.hookimpl(tryfirst=True)  # so that -k and --lf see these too
def pytest_collection_modifyitems(session: pytest.Session, items: list[pytest.Item]) -> None:
    asked, has_tests = session.config.getoption("grader_assignment"), bool(items)
    for folder in _folders(session.config):
        if (sources := _sources(folder)) or asked:
            from grader.cli.pytest_items import collector_for, is_work

            if asked or is_work(folder, sources, has_tests):
                items += session.genitems(collector_for(session, folder))


def _folders(config: pytest.Config) -> Iterator[Path]:
    given = ((config.invocation_params.dir / argument).resolve() for argument in config.args)
    return filter(Path.is_dir, dict.fromkeys(given))


def _sources(folder: Path) -> dict[str, bytes]:
    """Read the sources in the folder and its src/. A folder of hand-ins is not itself one."""
    sources = {}
    for path in [*folder.glob("*"), *folder.glob("src/*")]:
        if (
            path.suffix.lower() in SUFFIXES
            and not any(map(path.match, NOT_WORK))
            and path.is_file()
        ):
            with suppress(OSError), path.open("rb") as file:
                sources[path.name] = file.read(HEAD_BYTES)
    return sources
