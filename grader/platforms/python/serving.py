"""Runs in the sandbox, under each driver: one interpreter answers many requests, since starting
it and compiling the student's code take far longer than a case does."""

import importlib.util
import inspect
import json
import multiprocessing
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from grader.platforms.protocol import REQUEST
from grader.platforms.python.numba_hooks import watch_numba

# The student's code may change the current folder.
WORK = Path.cwd()
OWN_PATH = list(sys.path)
WRONG_SIGNATURE = "wrong_signature.txt"
RAISED = "raised.txt"
# The time limit pauses while this file exists, so it need not include time for compiling.
COMPILING = WORK / f"compiling.{os.getpid()}"


class Loaded(NamedTuple):
    function: Callable[..., Any]
    taken: list[int]
    """The positions of the parameters that it takes, in its own order."""
    returned: list[int]
    """The positions of the outputs that the function does not take, and so must return."""


def load() -> Loaded:
    """The command line gives the file, and then the function's name, its parameters' names and, if
    it may choose among them, its outputs' names."""
    _fork_by_default()
    watch_numba(WORK, COMPILING)
    return _imported(WORK / sys.argv[1])


def load_instead(source: str) -> Loaded:
    """Import another of the hand-in's files. Only the libraries stay loaded."""
    for name, module in list(sys.modules.items()):
        if _is_handed_in(str(getattr(module, "__dict__", {}).get("__file__"))):
            del sys.modules[name]
    sys.path[:] = OWN_PATH
    os.chdir(WORK)
    return _imported(WORK / source)


def _imported(path: Path) -> Loaded:
    name, parameters, outputs = json.loads(sys.argv[2])
    sys.path.insert(0, str(path.parent))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec is not None
    assert spec.loader is not None
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    with reporting_errors(fatal=True):
        spec.loader.exec_module(module)
    try:
        function: Callable[..., Any] = getattr(module, name)
        signature, taken = inspect.signature(function), parameters
        if outputs is not None and signature.parameters.keys() <= set(parameters):
            taken = list(signature.parameters)
        signature.bind(*taken)
    except (AttributeError, TypeError):
        own = [f for f in vars(module).values() if getattr(f, "__module__", None) == path.stem]
        found = [f"found: {f.__name__}{inspect.signature(f)}\n" for f in own if callable(f)]
        (WORK / WRONG_SIGNATURE).write_text("".join(found))
        os._exit(1)
    returned = [each for each in outputs or [] if each not in taken]
    return Loaded(function, *([*map(parameters.index, names)] for names in (taken, returned)))


def _is_handed_in(file: str) -> bool:
    return file.startswith(f"{WORK}/") and "/.grader/" not in file


def _fork_by_default() -> None:
    """Default to fork as before Python 3.14, so that a hand-in behaves alike on every version."""
    multiprocessing.set_start_method("fork")
    multiprocessing.set_start_method = partial(multiprocessing.set_start_method, force=True)


@contextmanager
def reporting_errors(fatal: bool = False) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        theirs = [frame for frame in frames if _is_handed_in(frame.filename)]
        lines = traceback.format_list(theirs[-3:]) + traceback.format_exception_only(error)
        (WORK / RAISED).write_text("".join(lines).replace(f"{WORK}/", ""), errors="replace")
        if fatal:
            os._exit(1)


def requests() -> Iterator[bytes]:
    """Pause before each request, until the grader has put its file in place."""
    with open(WORK / "paused.fifo", "wb", 0) as paused, open(WORK / "go.fifo", "rb", 0) as go:
        while True:
            sys.stdout.flush()
            paused.write(b"p")
            go.read(1)
            request = (WORK / REQUEST).read_bytes()
            (WORK / REQUEST).unlink()
            yield request
