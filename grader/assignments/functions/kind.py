"""The class from which an author derives a function's assignment."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from hypothesis.strategies import SearchStrategy
from numpy.typing import DTypeLike

from grader.assignments import deliverables as wanted
from grader.assignments.base import Assignment, Check
from grader.assignments.functions import texts
from grader.assignments.functions.calls import CASE_TYPES, Drawing, Inputs
from grader.assignments.functions.comparing import Close
from grader.assignments.functions.parameters import Parameter, Scalar, Size, element_type
from grader.assignments.functions.signature import MOST_TIMED_BYTES, Hook, Signature, is_c_name
from grader.assignments.functions.task import DeclaredTask, verify_names
from grader.assignments.mistakes import defined_at
from grader.model.course import suggestion
from grader.model.results import Delivery, Failure
from grader.platforms.bench import Bench
from grader.platforms.building.attempts import BuildMethod, BuildResult
from grader.platforms.building.running import Executable
from grader.platforms.driver.adapting import Adapt
from grader.platforms.driver.renaming import python_names, under_another_name
from grader.platforms.function_task import FunctionTask
from grader.platforms.program import Program
from grader.platforms.python.choosing import python_source
from grader.sandbox import Files


class FunctionAssignment(Assignment[Any]):
    """The base class of an assignment in which students write one function.

    You declare the function's parameters and compute the right answer. From those the grader makes
    the header, the starter code, the checks and the specification. Your subclass's own docstring
    describes the task to the students; this one is never shown to them. Put the class in
    `assignments/NAME/assignment.py`, and assign an instance of it to `ASSIGNMENT`.

    Parameters:
        name: The assignment's name, which must be the name of its folder.
        platform: One of "openmp", "mpi" and "cuda".
        parameters: A dict from each parameter's name to a `Size`, `Scalar`, `In`, `Out` or `InOut`,
            in the order of the C function.
        function: The function's name. The default is `name`, with `_` in place of `-`.
        returns: The type of the returned value, such as "float64". By default there is none.
        compare: A `Close` that says how near to the right value a float must be.
        python: If this is True, students may write the function in Python.
        device_pointers: If this is True, a CUDA function gets arrays that are already on the GPU,
            and the copies are not timed.
        options: Further options for the compiler. The default is ["-march=native"], or no options
            for CUDA.
        checks: A list of `Inputs`, which add your own checks to the standard ones.

    Methods to define:
        Each method is given the parameters that it names, as numbers and NumPy arrays. You must
        define `expected` or `verify`. The other two are optional.

        expected(...): Returns the right value of each `Out` and `InOut` in order, followed by the
            function's returned value. Several values come as a tuple.
        verify(...): Use this where many answers are right. It returns a message for a wrong answer,
            and None for a right one. The outputs hold the student's values, `result` is the
            returned value, and `x_before` is what an `InOut` named `x` held before the call.
        inputs(rng, ...): Returns a dict of inputs that replace the random ones. `rng` is a seeded
            NumPy generator. If the method names `check`, it gets the id of the `Inputs` check that
            is running, or "" for any other check.
        valid(...): Returns whether the given sizes may be used together, as in `k <= n`.

    Example:
        from grader.api import FunctionAssignment, In, Size

        class Dot(FunctionAssignment):
            '''Return the dot product of x and y.'''

            name = "dot"
            platform = "openmp"
            parameters = {"n": Size(1, 10_000), "x": In("float64", "n"), "y": In("float64", "n")}
            returns = "float64"

            def expected(self, x, y):
                return x @ y

        ASSIGNMENT = Dot()
        assert "double dot(int n, const double* x, const double* y)" in ASSIGNMENT.contract()
    """

    function: str
    parameters: Mapping[str, Parameter]
    returns: DTypeLike | None = None
    compare = Close()
    python = False
    device_pointers = False
    options: Sequence[str] | None = None
    deliverables: Sequence[Callable[[Files], Delivery]] = (wanted.no_data_files,)

    def __init__(self) -> None:
        if not hasattr(self, "function"):
            self.function = str(getattr(self, "name", "")).replace("-", "_")
        super().__init__()
        self.signs = self.signs or re.compile(rb"\b%b\s*\(" % self.function.encode())

    @cached_property
    def signature(self) -> Signature:
        if not is_c_name(self.function):
            raise self.mistake("function", f"`{self.function}` cannot be a C function's name")
        if not isinstance(getattr(self, "parameters", None), Mapping):
            raise self.mistake("parameters", "`parameters` must be a dict of names and their kinds")
        where = defined_at(type(self), "returns")
        returns = None if self.returns in (None, "void") else element_type(self.returns, where)
        sizes = [name for name, each in self.parameters.items() if isinstance(each, Size)]
        signature = Signature(self.function, self.parameters, returns, self._hook("valid", sizes))
        signature.check(defined_at(type(self), "parameters"))
        return signature

    @cached_property
    def task(self) -> FunctionTask[Any]:
        signature = self.signature
        given = [
            name
            for name in signature.parameters
            if name not in signature.outputs or name in signature.inputs
        ]
        expected, verify = (
            self._hook("expected", given),
            self._hook("verify", verify_names(signature)),
        )
        if not (expected or verify):
            raise self.mistake("name", "a function needs the method `expected` or `verify`")
        if not isinstance(self.compare, Close):
            raise self.mistake("compare", "`compare` must be a Close")
        if self.device_pointers and not self.needs_gpu:
            raise self.mistake("device_pointers", "`device_pointers` is only for CUDA")
        inputs = self._hook("inputs", ["rng", "check", *given])
        case_type = CASE_TYPES[self.platform]
        return DeclaredTask(
            signature, case_type, self.compare, expected, verify, inputs, self.device_pointers
        )

    @cached_property
    def python_task(self) -> FunctionTask[Any] | None:
        return self.task if self.python else None

    @cached_property
    def stems(self) -> Sequence[str]:
        return list(dict.fromkeys([self.function, self.name]))

    def standard_checks(self) -> Sequence[Check[Any]]:
        if not isinstance(self.task, DeclaredTask):
            return ()
        self.case_type = self.task.case_type
        self.small_size = min([self.small_size, *self.signature.largest.values()])
        return Drawing(self.signature, self.case_type).standard_checks()

    def add_checks(self, checks: Sequence[Any]) -> None:
        if isinstance(checks, Sequence):
            checks = [
                self._own_check(each) if isinstance(each, Inputs) else each for each in checks
            ]
        super().add_checks(checks)

    def method(self, program: str) -> BuildMethod:
        options = self.options
        if options is None:
            options = () if self.needs_gpu else ("-march=native",)
        adapter, headers = (
            texts.adapter(self.signature),
            {f"{self.function}.h": texts.header(self.signature)},
        )
        wanted = f"`{texts.prototype(self.signature)}`"
        return Adapt(self.runs_on.toolset, self.function, adapter, wanted, options, headers)

    def build(self, bench: Bench, files: Files, program: str) -> BuildResult[Program[Any]]:
        """Build the hand-in, and retry a Python function under the other names that it may have.

        `Adapt` does the same for compiled functions.
        """
        build = partial(super().build, bench, program=program)
        built, wanted = build(files), self.function
        if not (isinstance(built.made, Failure) and built.made.reason == "wrong_signature"):
            return built
        source = python_source(files, self.stems[0], wanted, self.method(program).solutions(files))
        if not (self.python_task and isinstance(source, str)):
            return built

        def calling(name: str) -> BuildResult[Program[Any]]:
            return build({**files, source: files[source] + f"\n{wanted} = {name}\n".encode()})

        names = python_names(files[source], wanted)
        return under_another_name(bench, wanted, names, calling) or built

    def compiled(self, program: str, files: Files, built: Executable) -> Program[Any] | Failure:
        return self.runs_on.function(self.task, files, built)

    def smaller(self, case: Any) -> Sequence[SearchStrategy[Any]]:
        signature = self._declared.variants.get(case.check, self.signature)
        return Drawing(signature, self.case_type, case.check).smaller(case)

    def starter(self) -> Files:
        if self.materials.has("starter"):
            return super().starter()
        written = texts.starter(self.signature, self.platform, self._where, self.about)
        return {**written, **self.materials.shared()}

    def contract(self) -> str:
        if not isinstance(self.task, DeclaredTask):
            return super().contract()
        compare = None if self.task.verify else self.compare
        python = self.platform if self.python else None
        written = texts.contract(self.signature, self._where, self.about, compare, python)
        return f"{written}\n\n{super().contract()}".strip()

    def tolerance_problems(self, cases: Sequence[Any]) -> list[str]:
        problems = (
            self.task.tolerance_problems(cases) if isinstance(self.task, DeclaredTask) else ()
        )
        return [str(self.mistake("compare", problem)) for problem in problems]

    def timed_sizes(self, factor: int) -> tuple[int, dict[str, int]]:
        if not isinstance(self.task, DeclaredTask):
            return super().timed_sizes(factor)
        sizes = self.signature.scaled(self.signature.largest, factor)
        size = max(sizes.values(), default=1)
        return size, {} if sizes == self.signature.timed(size, {}) else sizes

    def sizes_problem(self, size: int, sizes: Mapping[str, int]) -> str | None:
        if not isinstance(self.task, DeclaredTask):
            return super().sizes_problem(size, sizes)
        signature = self.signature
        whole = [name for name, each in signature.of(Scalar).items() if each.dtype.kind in "iu"]
        known = [*signature.largest, *whole]
        for name in sizes.keys() - known:
            return f"`{name}` is not a Size of {self.function}{suggestion(name, known)}"
        if not (sizes or signature.largest):
            return f"{self.function} has no Size, so name its numbers, as in size = {{ n = 1000 }}"
        timed = signature.timed(size, sizes)
        for name, fitted in signature.fitted(timed, sys.maxsize).items():
            if timed[name] != fitted or fitted >= 2**31:
                return f"`{name}` cannot be {timed[name]:,}"
        if not signature.allows(timed):
            return f"{self.function} does not take these sizes"
        if (held := signature.bytes_at(timed)) > MOST_TIMED_BYTES:
            return f"its arrays would take {held >> 20:,} MB, and 1 GB is the most"
        return None

    @property
    def _declared(self) -> DeclaredTask:
        assert isinstance(self.task, DeclaredTask)
        return self.task

    @property
    def _where(self) -> str:
        return texts.WHERE["device" if self.device_pointers else self.platform]

    def _own_check(self, own: Inputs) -> Check[Any]:
        signature = self._declared.variants[own.id] = own.applied_to(self.signature)
        return Drawing(signature, self.case_type, own.id).own_check(own)

    def _hook(self, name: str, known: Sequence[str]) -> Hook | None:
        method = getattr(self, name, None)
        return Hook(method, known) if method else None
