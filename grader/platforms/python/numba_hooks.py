"""Runs in the sandbox: tells the agent when Numba compiles, and lets ranks share the result."""

import fcntl
import hashlib
import os
import pickle
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

SHARING = "PARGRADE_COMPILE_ONCE"
"""Set only for a process whose failures are tried again in a fresh one, which shares nothing."""


def watch_numba(work: Path, sign: Path) -> None:
    """Hook into Numba if the hand-in imports it. The file `sign` exists while it compiles."""

    class Finder:
        def find_spec(self, name: str, *_: object) -> None:
            # Numba imports this one itself, once its dispatchers exist.
            if name == "numba.experimental":
                _announce_compiling(sign)
                if SHARING in os.environ:
                    _compile_once(work)

    sys.meta_path.insert(0, Finder())


def _announce_compiling(sign: Path) -> None:
    from numba.core import event

    depth = 0

    def announce(step: int) -> None:
        nonlocal depth
        depth += step
        if depth:
            sign.touch()
        else:
            sign.unlink(missing_ok=True)

    class Announcer(event.Listener):
        def on_start(self, _: object) -> None:
            announce(1)

        def on_end(self, _: object) -> None:
            announce(-1)

    event.register("numba:compiler_lock", Announcer())  # type: ignore[no-untyped-call]


def _compile_once(work: Path) -> None:
    """One rank compiles a function, and the others load it from Numba's cache.

    Numba takes a global for a constant, and its cache ignores that. So ranks share a function only
    if all the globals that it can reach are the same.
    """
    config: Any = sys.modules["numba.core.config"]
    dispatcher = sys.modules["numba.core.dispatcher"].Dispatcher
    compile_alone, is_nested = dispatcher.compile, False
    warnings.filterwarnings("ignore", "Cannot cache compiled function")

    def compile_shared(self: Any, signature: object) -> object:
        nonlocal is_nested
        if is_nested:
            return compile_alone(self, signature)
        try:
            key = hashlib.sha256(b"".join(_reached(self.py_func, work, set()))).hexdigest()
            config.CACHE_DIR = str(work / ".grader" / key)
            self.enable_caching()
        except Exception:  # whatever cannot be compared or cached is compiled by each rank
            return compile_alone(self, signature)
        with open(f"{config.CACHE_DIR}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            is_nested = True
            try:
                return compile_alone(self, signature)
            finally:
                is_nested = False

    dispatcher.compile = compile_shared


def _reached(
    value: Any, work: Path, seen: set[int], names: tuple[str, ...] = ()
) -> Iterator[bytes]:
    """Bytes that differ if the value, or anything that it refers to by those names, does."""
    value = getattr(value, "py_func", value)
    if isinstance(value, FunctionType) and value.__code__.co_filename.startswith(str(work)):
        if value.__closure__:
            raise ValueError("its cells may hold anything")
        yield pickle.dumps((value.__module__, value.__qualname__, value.__defaults__))
        if id(value) not in seen:
            seen.add(id(value))
            used = tuple(_names_in(value.__code__))
            for name in filter(value.__globals__.__contains__, used):
                yield from _reached(value.__globals__[name], work, seen, used)
    elif isinstance(value, ModuleType):
        yield value.__name__.encode()
        if str(getattr(value, "__file__", "")).startswith(str(work)):
            for name in filter(vars(value).__contains__, names):
                yield from _reached(vars(value)[name], work, seen, names)
    else:
        yield pickle.dumps(value)


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
