"""Generating the adapter, header, starter and specification from a function's declaration."""

from importlib import resources
from string import Template

from grader.assignments.functions.comparing import Close
from grader.assignments.functions.parameters import C_TYPES, Array, Parameter, Scalar, Size
from grader.assignments.functions.signature import Signature

STARTER_SUFFIXES = {"openmp": ".cpp", "mpi": ".cpp", "cuda": ".cu"}
PLATFORM_HEADERS = {"openmp": "omp.h", "mpi": "mpi.h", "cuda": "cuda_runtime.h"}
# Each has several names in C, such as long and long long. Any of them will do.
ALIASED = ("int8", "int64", "uint64")
WHERE = {
    "openmp": "It is called once, by one thread. OMP_NUM_THREADS says how many threads to use.",
    "mpi": "Every rank calls it after MPI_Init, with the whole input. Rank 0's answer counts.",
    "cuda": "It runs on the host and launches your kernels. Its pointers are to host memory.",
    "device": "It runs on the host and launches your kernels. Its pointers are to device memory.",
}


def prototype(signature: Signature) -> str:
    returned = C_TYPES[signature.returns.name] if signature.returns else "void"
    parameters = (f"{_c_type(each)} {name}" for name, each in signature.parameters.items())
    return f"{returned} {signature.function}({', '.join(parameters)})"


def adapter(signature: Signature) -> bytes:
    """Write the adapter. It names its types privately, out of reach of the student's macros."""
    types, arguments = [], []
    for at, each in enumerate(signature.parameters.values()):
        types.append(f"typedef {C_TYPES[each.dtype.name]} pargrade_type{at};")
        pointer = f"(pargrade_type{at}*)pargrade_slots[{at}]"
        if not isinstance(each, Array):
            arguments.append(f"*{pointer}")
        else:
            arguments.append(
                f"PARGRADE_ALIKE({pointer})" if each.dtype.name in ALIASED else pointer
            )
    call, at = f"{signature.function}({', '.join(arguments)})", len(arguments)
    if signature.returns:
        types.append(f"typedef {C_TYPES[signature.returns.name]} pargrade_type{at};")
        call = f"*(pargrade_type{at}*)pargrade_slots[{at}] = {call}"
    return _filled("adapter.c", types="\n".join(types), call=call)


def header(signature: Signature) -> bytes:
    guard = f"{signature.function.upper()}_H"
    return _filled("header.h", guard=guard, prototype=prototype(signature))


def starter(signature: Signature, platform: str, where: str, about: str) -> dict[str, bytes]:
    name, lines = signature.function, [*about.splitlines(), "", where, ""]
    lines += [f"{name}: {_described(each)}" for name, each in signature.parameters.items()]
    source = _filled(
        "starter.cpp",
        platform_header=PLATFORM_HEADERS[platform],
        header=f"{name}.h",
        comment="\n".join(f"// {line}".rstrip() for line in lines),
        prototype=prototype(signature),
        body="\n    return 0;" if signature.returns else "",
    )
    return {f"{name}.h": header(signature), name + STARTER_SUFFIXES[platform]: source}


def contract(
    signature: Signature, where: str, about: str, compare: Close | None, python: str | None
) -> str:
    rows = [f"| `{name}` | {_described(each)} |" for name, each in signature.parameters.items()]
    elements = [each.dtype for each in signature.outputs.values()] + [
        *filter(None, [signature.returns])
    ]
    floats = [each for each in elements if each.kind == "f"]
    rule = "Integers must be exactly right."
    if compare is None:
        rule = "Any right answer will do."
    elif floats:
        rtol = f"{compare.rtol_for(floats[0]):g}"
        allowed = f"{rtol} times the largest right value"
        if compare.atol is not None:
            allowed = f"{compare.atol:g} plus {rtol} times the right value"
        rule = f"A floating-point result may be off by {allowed}. `nan` is never right."
    in_python = ""
    if python:
        names = ", ".join([*signature.parameters, *["comm"] * (python == "mpi")])
        library = "CuPy" if python == "cuda" else "NumPy"
        in_python = (
            f"In Python, hand in `{signature.function}.py` with "
            f"`def {signature.function}({names})` "
            f"over {library} arrays. It may take just the parameters that it needs, and return the "
            "outputs that it does not take."
        )
    values = {"prototype": prototype(signature), "rows": "\n".join(rows), "python": in_python}
    return _filled("contract.md", about=about, where=where, rule=rule, **values).decode().strip()


def _c_type(parameter: Parameter) -> str:
    element = C_TYPES[parameter.dtype.name]
    if not isinstance(parameter, Array):
        return element
    return f"{element}*" if parameter.is_written else f"const {element}*"


def _described(parameter: Parameter) -> str:
    if isinstance(parameter, Size):
        step = f" in steps of {parameter.step}" * (parameter.step > 1)
        return f"from {parameter.least:,} to {parameter.most:,}{step} in the checks"
    ends = [
        (word, end.source)
        for word, end in (("from", parameter.low), ("up to", parameter.high))
        if end
    ]
    bounds = " ".join(f"{word} {end}" for word, end in ends)
    if isinstance(parameter, Scalar):
        return f"a value {bounds}".strip()
    lengths = [
        f"({each.source})" if " " in str(each.source) else str(each.source)
        for each in parameter.lengths
    ]
    shape = " x ".join(lengths) + " values" if lengths else "one value"
    shape += ", by rows" * (len(lengths) > 1) + (
        f", {bounds}" if bounds and parameter.is_read else ""
    )
    if not parameter.is_written:
        return f"input, {shape}"
    return (
        f"input and output, {shape}"
        if parameter.is_read
        else f"output, {shape}, not set to 0 for you"
    )


def _filled(name: str, /, **values: str) -> bytes:
    text = resources.files(__package__).joinpath("templates", name).read_text(encoding="utf-8")
    return Template(text).substitute(values).encode()
