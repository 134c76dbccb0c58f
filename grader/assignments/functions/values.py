"""The values of a call: drawn from its seed, and then changed by the author's `inputs`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.assignments.functions.calls import Call
from grader.assignments.functions.parameters import Array, Scalar, Size, Valued
from grader.assignments.functions.signature import Hook, Signature
from grader.assignments.mistakes import AuthorError
from grader.util.errors import UsageError

UNSET_BYTE = 0x5A
PLAIN_MOST = 9

Values = dict[str, Any]
"""By name: an int or a float for each number, and an array for the rest."""


def values_of(signature: Signature, inputs: Hook | None, case: Call) -> Values:
    """Draw a call's values. Each Out starts with a marker value, which reveals unset elements."""
    if missing := signature.of(Size).keys() - case.sizes.keys():
        raise UsageError(f"The case lacks the size {min(missing)}.")
    random = np.random.default_rng([case.seed, *case.sizes.values()])
    values: Values = dict(case.sizes)
    for name, scalar in signature.of(Scalar).items():
        values.setdefault(name, _drawn(scalar, (), values, random, case.plain).item())
    for name, array in signature.inputs.items():
        values[name] = _drawn(array, array.shape(values), values, random, case.plain)
    if inputs:
        made = inputs({**values, "rng": random, "check": case.check})
        values = _with_authors(signature, values, _by_name(signature, made, inputs.where), inputs)
    for name, array in signature.outputs.items():
        values.setdefault(name, unset(array.dtype, array.shape(values)))
    return values


def unset(dtype: np.dtype[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    if dtype.kind == "f":
        return np.full(shape, np.nan, dtype)
    return np.full(shape, np.frombuffer(bytes([UNSET_BYTE]) * dtype.itemsize, dtype)[0] or 0, dtype)


def is_unset(values: NDArray[Any]) -> NDArray[np.bool]:
    bits = f"u{values.itemsize}"
    return np.asarray(values.view(bits) == unset(values.dtype, ()).view(bits))


def converted(value: Any, dtype: np.dtype[Any], name: str, where: str) -> NDArray[Any]:
    """Convert a value, or raise AuthorError if it does not fit. A float keeps its precision."""
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" and value is not None:
            array = array.astype(dtype)
    except (TypeError, ValueError, OverflowError) as error:
        raise AuthorError(where, f"`{name}` is not an array of {dtype}: {error}") from None
    if array.dtype.kind not in "fiub":
        raise AuthorError(where, f"`{name}` must be numbers, not {type(value).__name__}")
    if dtype.kind == "f":
        return array if array.dtype.kind == "f" else array.astype(np.float64)
    with np.errstate(invalid="ignore"):
        whole = array.astype(dtype)
    if (changed := whole != array).any():
        raise AuthorError(where, f"`{name}` holds {array[changed].flat[0]}, which {dtype} does not")
    return whole


def _drawn(
    parameter: Valued,
    shape: tuple[int, ...],
    sizes: Mapping[str, Any],
    random: np.random.Generator,
    plain: bool,
) -> NDArray[Any]:
    dtype = parameter.dtype
    if 0 in shape:  # so its bounds need not make sense
        return np.empty(shape, dtype)
    low, high = parameter.bounds(sizes)
    if dtype.kind != "f":
        if plain:
            low = min(high, max(low, 1))
            high = min(high, low + PLAIN_MOST - 1)
        return np.asarray(random.integers(int(low), int(high), shape, dtype, endpoint=True))
    share = np.asarray(random.random(shape, dtype))
    values = low * (1 - share) + high * share
    return np.asarray(np.clip(np.round(values, 1) if plain else values, low, high), dtype)


def _by_name(signature: Signature, made: Any, where: str) -> Mapping[str, Any]:
    if isinstance(made, Mapping):
        for name in made.keys() - signature.parameters.keys():
            raise AuthorError(where, f"`inputs` returned `{name}`, which is not a parameter")
        return made
    given = made if isinstance(made, tuple) else (made,)
    read = [
        n for n, each in signature.parameters.items() if not isinstance(each, Array) or each.is_read
    ]
    orders = list(signature.inputs), [name for name in read if name not in signature.of(Size)], read
    for names in orders:
        if made is not None and len(names) == len(given):
            return dict(zip(names, given, strict=True))
    raise AuthorError(
        where, f"`inputs` must return a dict by name, or {', '.join(orders[0])} in order"
    )


def _with_authors(
    signature: Signature, drawn: Values, made: Mapping[str, Any], hook: Hook
) -> Values:
    """A size that `inputs` was not given follows from the length of what it returns."""
    values = dict(drawn)
    for name, value in made.items():
        parameter = signature.parameters[name]
        array = converted(value, parameter.dtype, name, hook.where).astype(parameter.dtype)
        if not isinstance(parameter, Array):
            if array.size != 1:
                raise AuthorError(hook.where, f"`inputs` returned an array for the number `{name}`")
            values[name] = array.item()
            continue
        values[name] = array
        for length, actual in zip(parameter.lengths, array.shape, strict=False):
            size = str(length.source).strip()
            if (
                size in drawn
                and size not in (*hook.names, *made)
                and array.ndim == len(parameter.lengths)
            ):
                values[size] = actual
    for name, parameter in signature.of(Array).items():
        if name in values:
            array, shape = values[name], parameter.shape(values)
            if array.shape != shape and (array.ndim > 1 or array.size != np.prod(shape)):
                problem = f"`inputs` leaves `{name}` with the shape {array.shape}, and not {shape}"
                raise AuthorError(hook.where, problem)
            values[name] = np.ascontiguousarray(array).reshape(shape)
    return values
