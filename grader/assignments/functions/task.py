"""A declared function's task: its arguments for a call, and the verdict on its results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.assignments.functions import rounding
from grader.assignments.functions.calls import MOST_SEED, Call
from grader.assignments.functions.comparing import SHOWN_ELEMENTS, Close, difference, window
from grader.assignments.functions.parameters import Array, Size
from grader.assignments.functions.signature import Hook, Signature
from grader.assignments.functions.values import Values, converted, is_unset, values_of
from grader.assignments.mistakes import AuthorError
from grader.model.results import Failure
from grader.platforms.function_task import Argument, FunctionTask, Results
from grader.platforms.program import Trial
from grader.platforms.task import Samples, Watched
from grader.util.errors import UsageError
from grader.util.text import excerpt

RETURNED = "The returned value"
# A naive solution takes long on a benchmark's input, and must still get its ratio.
EXTRA_TIME_PAST_MOST = 5
WARM_UP_SIZE = 64
HUGE = 1e15
# Without a benchmark, a hand-in that looks serial is retried on this much more work.
GROWTH, LEAST_GROWN, MOST_GROWN_BYTES = 16, 1 << 22, 64 << 20
# In multiples of the typical rounding error: the default allowance, and the least acceptable.
EXPLAINED_BY_ROUNDING, TO_BE_TAKEN = 16, 4


@dataclass(eq=False)
class DeclaredTask(FunctionTask[Call]):
    signature: Signature
    case_type: type[Call]
    compare: Close
    expected: Hook | None
    verify: Hook | None
    inputs: Hook | None
    on_device: bool
    variants: dict[str, Signature] = field(default_factory=dict)
    """The changed signature for each of the author's own checks."""

    takes_names = True

    def __post_init__(self) -> None:
        self.function, self.parameters = self.signature.function, list(self.signature.parameters)
        outputs, returns = self.signature.outputs, self.signature.returns
        results = {self.parameters.index(name): each.dtype for name, each in outputs.items()}
        self.results = results | ({} if returns is None else {len(self.parameters): returns})
        self._names = [*outputs, *[RETURNED] * (returns is not None)]
        self._elements = [np.dtype(each) for each in self.results.values()]

    def workers(self, case: Call) -> int:
        return case.workers

    def on_workers(self, case: Call, workers: int) -> Call:
        return case.model_copy(update={"workers": workers if case.worker else 1})

    def in_words(self, case: Call) -> str:
        return case.sizes_in_words

    def has_data(self, case: Call) -> bool:
        return bool(self.signature.inputs)

    def data_bytes(self, case: Call) -> int:
        return self.signature.bytes_at(case.sizes)

    def extra_time(self, case: Call) -> float:
        largest = self.signature.largest
        past = any(size > largest.get(name, 0) for name, size in case.sizes.items())
        return EXTRA_TIME_PAST_MOST if past or case.seed > MOST_SEED else 0

    def timed_case(self, trial: Trial) -> Call:
        sizes = self.signature.timed(trial.size, dict(trial.sizes))
        return self.on_workers(self.case_type(sizes=sizes, seed=trial.seed), trial.cores)

    def warm_up_case(self, trial: Trial) -> Call:
        case = self.timed_case(trial.warm_up)
        declared = self.signature.of(Size)
        sizes = {
            n: min(case.sizes[n], s.nearest(min(s.most, WARM_UP_SIZE))) for n, s in declared.items()
        }
        return case.model_copy(update={"sizes": sizes}) if self.signature.allows(sizes) else case

    def watched_cases(self, samples: Samples[Call]) -> Watched[Call]:
        usual = max(samples.cases, key=lambda case: prod(case.sizes.values()))
        main = self.signature.main_sizes
        work = max(1, prod(usual.sizes[name] for name in main))
        growth = max(GROWTH, LEAST_GROWN / work) ** (1 / max(1, len(main)))
        grown = self.signature.fitted(self.signature.scaled(usual.sizes, growth), MOST_GROWN_BYTES)
        large = self._with_sizes(usual, grown)
        if (
            samples.timed
            and self.data_bytes(timed := self.timed_case(samples.timed)) <= MOST_GROWN_BYTES
        ):
            large = timed
        return Watched(
            self._with_sizes(usual, self.signature.scaled(usual.sizes, 1 / 4)), usual, large
        )

    def growing_cases(self, samples: Samples[Call]) -> Sequence[Call]:
        small, usual, large = self.watched_cases(samples)
        step = 2 ** (-1 / max(1, len(self.signature.main_sizes)))
        sizes = (self.signature.scaled(large.sizes, step**times) for times in range(9, 0, -1))
        between = (self._with_sizes(large, each) for each in sizes)
        least = self.data_bytes(usual)
        return [small, usual, *(each for each in between if self.data_bytes(each) > least), large]

    def halved(self, trial: Trial) -> Trial:
        if trial.sizes:
            sizes = self.signature.scaled(self.signature.timed(trial.size, dict(trial.sizes)), 0.5)
            return replace(trial, size=trial.size // 2, sizes=tuple(sizes.items()))
        varying = sum(each.most > each.least for each in self.signature.of(Size).values())
        return replace(trial, size=round(trial.size * 2 ** (-1 / max(1, varying))))

    def arguments(self, case: Call) -> Sequence[Argument]:
        values = _values(self, case)
        return [
            values[name] if isinstance(each, Array) else each.dtype.type(values[name])
            for name, each in self.signature.parameters.items()
        ]

    def agree(self, results: Results, reference: Results, case: Call) -> bool:
        return self.verify is None and all(
            got.shape == theirs.shape and not self.compare.wrong(got, theirs).any()
            for got, theirs in zip(results, reference, strict=True)
        )

    def judge_results(self, results: Results, case: Call) -> Failure | None:
        values = _values(self, case)
        shapes = [self._shape(name, values) for name in self._names]
        if any(got.size != prod(shape) for got, shape in zip(results, shapes, strict=True)):
            return Failure(
                reason="wrong_answer", message="An output does not have its declared size."
            )
        results = [got.reshape(shape) for got, shape in zip(results, shapes, strict=True)]
        failure = self._verified(results, values) if self.verify else self._compared(results, case)
        given = [name for name in self.parameters if name not in case.sizes]
        shown = {
            name: np.asarray(values[name], self.signature.parameters[name].dtype) for name in given
        }
        shown = {
            n: v for n, v in shown.items() if n in self.signature.inputs or n not in self._names
        }
        if failure and shown and all(each.size <= SHOWN_ELEMENTS for each in shown.values()):
            inputs = ", ".join(f"{name} = {window(each)}" for name, each in shown.items())
            return failure.model_copy(
                update={"message": f"{failure.message} The input was {inputs}."}
            )
        return failure

    def tolerance_problems(self, cases: Sequence[Call]) -> Iterator[str]:
        """A tolerance must always accept reordered sums, and often catch a dropped element."""
        if self.verify or all(each.kind != "f" for each in self._elements):
            return
        noticed = []
        for case in cases:
            values, answers = _values(self, case), _answers(self, case)
            for name, element, answer, effect in zip(
                self._names, self._elements, answers, self._roundings(values), strict=True
            ):
                error = TO_BE_TAKEN * effect.absolute + effect.relative * np.abs(answer)
                noise = EXPLAINED_BY_ROUNDING * effect.absolute
                if (
                    element.kind == "f"
                    and self.compare.wrong((answer + error).astype(element), answer, noise).any()
                ):
                    yield (
                        f"`compare` is too tight. At {case.sizes_in_words}, summing in another "
                        f"order moves {name} by about {np.median(error):.1g}, which it refuses."
                    )
                    return
            for _, others in rounding.without_an_element(self.signature, self._oracle, values):
                if any((a != b).any() for a, b in zip(answers, others, strict=True)):
                    got = [each.astype(e) for each, e in zip(others, self._elements, strict=True)]
                    noticed.append(self._compared(got, case) is not None)
        if noticed and sum(noticed) < len(noticed) / 4:
            yield (
                f"`compare` is too loose. An answer that leaves out one input element passes in "
                f"{len(noticed) - sum(noticed)} of {len(noticed)} tries."
            )

    def _shape(self, name: str, values: Values) -> tuple[int, ...]:
        return () if name == RETURNED else tuple(values[name].shape)

    def _with_sizes(self, case: Call, sizes: dict[str, int]) -> Call:
        return case.model_copy(update={"sizes": sizes}) if self.signature.allows(sizes) else case

    def _roundings(self, values: Values) -> list[rounding.Rounding]:
        return rounding.roundings(self.signature, self._oracle, values, self._elements)

    def _compared(self, results: Results, case: Call) -> Failure | None:
        for at, (got, expected) in enumerate(zip(results, _answers(self, case), strict=True)):
            wrong = self.compare.wrong(got, expected)
            if (
                wrong.any()
                and got.dtype.kind == "f"
                and self.compare.atol is None
                and np.isfinite(got).all()
            ):
                noise = EXPLAINED_BY_ROUNDING * self._roundings(_values(self, case))[at].absolute
                wrong = self.compare.wrong(got, expected, noise)
            if wrong.any():
                return difference(self._names[at], got, expected, wrong)
        return None

    def _verified(self, results: Results, values: Values) -> Failure | None:
        """Call `verify` with huge values for unset floats, as nan would pass its comparisons."""
        floats = {
            n: got for n, got in zip(self._names, results, strict=True) if got.dtype.kind == "f"
        }
        for name, got in floats.items():
            if (np.isnan(got) & ~is_unset(got)).any():
                return Failure(reason="wrong_answer", message=f"{name} holds nan.", got=window(got))
        if not (left := [name for name, got in floats.items() if is_unset(got).any()]):
            return self._ask_verify(results, values)
        for huge in (HUGE, -HUGE):
            shown = [np.where(is_unset(r), huge, r) if r.dtype.kind == "f" else r for r in results]
            if failure := self._ask_verify(shown, values):
                unset = f"An element of {left[0]} that was never set counts as {huge:g}."
                return failure.model_copy(update={"message": f"{failure.message} {unset}"})
        return None

    def _ask_verify(self, results: Results, values: Values) -> Failure | None:
        assert self.verify is not None
        after = dict(zip(self._names, results, strict=True))
        before = {f"{name}_before": values[name] for name in self.signature.outputs}
        returned = (
            dict.fromkeys(RETURNED_NAMES, after.pop(RETURNED).item()) if RETURNED in after else {}
        )
        try:
            message = self.verify({**returned, **values, **before, **after})
        except AuthorError as error:
            # `verify` may use the student's outputs as indices or keys, and they may be invalid.
            if not isinstance(error.__cause__, LookupError | ArithmeticError | ValueError):
                raise
            message = f"The answer could not be checked: {error.__cause__}"
        if message is not None and not isinstance(message, str):
            raise AuthorError(self.verify.where, "`verify` must return a message or None")
        if message is None:
            return None
        return Failure(reason="wrong_answer", message=excerpt(message), got=window(results[0]))

    def _oracle(self, values: Values) -> list[NDArray[Any]]:
        assert self.expected is not None
        made, where = self.expected(values), self.expected.where
        several = len(self._names) > 1 or (isinstance(made, tuple) and len(made) == 1)
        answers = made if several and isinstance(made, tuple | list) else (made,)
        if len(answers) != len(self._names) or made is None:
            wanted = ", ".join(self._names).replace(RETURNED, RETURNED.lower())
            raise AuthorError(where, f"`expected` must return {wanted}")
        checked = []
        for name, element, answer in zip(self._names, self._elements, answers, strict=True):
            array, shape = converted(answer, element, name, where), self._shape(name, values)
            if array.size != prod(shape) or (
                array.squeeze().ndim > 1
                and len(shape) > 1
                and array.squeeze().shape != tuple(n for n in shape if n != 1)
            ):
                raise AuthorError(
                    where, f"`expected` gives `{name}` the shape {array.shape}, and not {shape}"
                )
            if element.kind == "f" and np.isnan(array).any():
                raise AuthorError(
                    where, f"`expected` gives `{name}` a nan, which no answer can match"
                )
            checked.append(array.reshape(shape))
        return checked


RETURNED_NAMES = ("result", "returned", "value")


def _values(task: DeclaredTask, case: Call) -> Values:
    return _values_for_any_team(task, case.model_copy(update={"workers": 1}))


@lru_cache(maxsize=2)
def _values_for_any_team(task: DeclaredTask, case: Call) -> Values:
    """The values are cached for the hand-in and the reference, so callers must not change them."""
    if case.check and case.check not in task.variants:
        raise UsageError(f"The case is of the check `{case.check}`, which is not known here.")
    return values_of(task.variants.get(case.check, task.signature), task.inputs, case)


@lru_cache(maxsize=16)
def _answers(task: DeclaredTask, case: Call) -> list[NDArray[Any]]:
    return task._oracle(_values(task, case))


def verify_names(signature: Signature) -> list[str]:
    before = [f"{name}_before" for name, each in signature.outputs.items() if each.is_read]
    return [*signature.parameters, *before, *RETURNED_NAMES * (signature.returns is not None)]
