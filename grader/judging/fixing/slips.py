"""Edits of one expression: a bound, an operator, a starting value, a name."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from tree_sitter import Node

from grader.judging.fixing.edits import Change, Edit, removal, replacing, together
from grader.judging.fixing.source import LOOPS, Source, ancestors, enclosing, first_name, is_field

Options = Iterator[tuple[str, float]]
"""Options are replacement texts for a node, each with its rarity."""

OPERATORS = {
    "<": {"<=": 0.5, ">": 3.2},
    "<=": {"<": 0.5},
    ">": {">=": 0.6, "<": 3.2},
    ">=": {">": 0.6},
    "==": {"!=": 3.2, ">=": 3.4, "<=": 3.4},
    "!=": {"==": 3.2},
    "+": {"-": 2.6},
    "-": {"+": 2.6},
    "*": {"+": 3.6},
    "/": {"%": 3.2},
    "%": {"/": 3.2},
    "&&": {"||": 3.0},
    "||": {"&&": 3.0},
    "=": {"+=": 2.2},
    "+=": {"=": 2.2, "-=": 3.6},
}
# In a loop's condition, OpenMP lets only the bound be an expression.
AS_BOUND = {("<", "<="): "+ 1", ("<=", "<"): "- 1", (">", ">="): "- 1", (">=", ">"): "+ 1"}
MIXED_UP = (
    ("MPI_LONG", "MPI_LONG_LONG", "MPI_INT", "MPI_DOUBLE", "MPI_FLOAT", "MPI_CHAR"),
    ("MPI_SUM", "MPI_MAX", "MPI_MIN"),
    ("INT_MAX", "INT_MIN"),
    ("cudaMemcpyHostToDevice", "cudaMemcpyDeviceToHost"),
    ("blockDim", "gridDim"),
    ("threadIdx", "blockIdx"),
)
OPPOSITES = {"min": "max", "max": "min", "Min": "Max", "Max": "Min"}
TAKES_BYTES = re.compile(r"malloc|mem(set|cpy)|cudaMalloc\w*|cudaMem(cpy|set)\w*")
OWN_NUMBER = re.compile(r"(\w+) *= *omp_get_thread_num|MPI_Comm_rank *\(\w+, *& *(\w+)")
DIVISION = re.compile(r"([\w.]+(?:\(\))?) */ *([A-Za-z_]\w*)")
WHOLE_GRID = {
    "threadIdx.x": ["(blockIdx.x * blockDim.x + threadIdx.x)"],
    "blockDim.x": ["(blockDim.x * gridDim.x)"],
    "gridDim.x": ["(blockDim.x * gridDim.x)"],
}
GIVING_VALUES = (
    "call_expression",
    "conditional_expression",
    "subscript_expression",
    "cast_expression",
)
TAG_POSITIONS = {"MPI_Sendrecv": (4, 9)} | {
    f"MPI_{name}": (4,) for name in ("Send", "Ssend", "Isend", "Recv", "Irecv")
}
MOST_NAMES = 8
ARITHMETIC = ("+", "-", "*", "/", "%", "<<", ">>")
COMPARISONS = ("<", "<=", ">", ">=", "==", "!=")


def slips(source: Source) -> list[Edit]:
    edits = list({e.changes: e for node in source.nodes for e in _edits_of(source, node)}.values())
    # The same slip may stand twice, as for a minimum and a maximum.
    alike = defaultdict(list)
    for edit in edits:
        start, end, text = edit.changes[0]
        alike[source.between(start, end), text].append(edit)
    pairs = (each for each in alike.values() if len(each) == 2 and each[0].rarity < 3)
    return [*edits, *_swaps(source)] + [
        together([*pair, Edit("", (), pair[0].rarity + 1)]) for pair in pairs
    ]


def _edits_of(source: Source, node: Node) -> Iterator[Edit]:
    def edit(change: Change, rarity: float, switch: Change) -> Edit:
        return Edit(source.name, (change,), rarity, (switch,))

    is_header = _is_loop_header(node)
    for other, rarity in OPERATORS.get(operator := source.field(node, "operator"), {}).items():
        sign, right = node.child_by_field_name("operator"), node.child_by_field_name("right")
        if not (sign and right) or (operator == "=" and not _is_in_loop(node)):
            continue
        if other == "%" and first_name(source.text(node)) not in source.whole_numbers(node):
            continue
        change = replacing(sign, other)
        if not is_header:
            yield edit(change, rarity, replacing(node, _with(source, node, change)))
        elif step := AS_BOUND.get((operator, other)):
            yield edit(change, rarity, replacing(right, f"({source.text(right)}) {step}"))
    if not is_header:
        for text, rarity in _options(source, node):
            whole = _switchable(node)
            change = replacing(node, text)
            yield edit(change, rarity, replacing(whole, _with(source, whole, change)))
    if node.type == "expression_statement" and (action := node.named_child(0)):
        is_listed = node.parent is not None and node.parent.type == "compound_statement"
        if is_listed and action.type in ("assignment_expression", "update_expression"):
            yield edit(removal(source, node), 3.5, replacing(action, "0"))


def _options(source: Source, node: Node) -> Options:
    text = source.text(node)
    if node.type == "number_literal" and text.isdecimal():
        yield from _other_numbers(source, node, int(text))
    elif node.type == "identifier" and not _is_target(node):
        yield from _other_names(source, node)
    elif node.type == "field_expression" and re.fullmatch(r"(thread|block|grid)\w+\.[xy]", text):
        yield text[:-1] + "xy"[text[-1] == "x"], 1.5
        yield from ((other, 1.5) for other in WHOLE_GRID.get(text, ()))
    elif node.type == "binary_expression":
        yield from _other_formulas(source, node)
    elif node.type == "call_expression":
        yield from _other_calls(source, node)
    elif node.type == "conditional_expression":
        yield from ((source.field(node, part), 3.0) for part in ("consequence", "alternative"))
    if node.parent and node.parent.type == "argument_list":
        yield from _other_sizes(source, node, node.parent)
    if rarity := _rarity_as_bound(source, node):
        binds = node.type != "conditional_expression" and not re.search("<<|>>", text)
        if not text.endswith(" 1"):
            yield from ((f"{text if binds else f'({text})'} {sign} 1", rarity) for sign in "+-")
        if node.type == "identifier":
            yield from ((f"2 * {text}", rarity + 1.2), (f"{text} / 2", rarity + 1.4))
        yield from _bounded(source, node)
    if _is_value(node):
        yield from _with_remainder(source, node)


def _other_numbers(source: Source, node: Node, value: int) -> Options:
    is_listed = node.parent and node.parent.type in ("initializer_list", "conditional_expression")
    starts = _is_value(node) or is_listed
    if _is_tag(source, node):
        tags = {source.text(each) for each in source.nodes if _is_tag(source, each)}
        yield from ((tag, 0.4) for tag in sorted(tags - {str(value)}))
        return
    for step, rarity in ((1, 1.0), (-1, 1.0), (2, 2.0), (-2, 2.4)):
        if 0 <= value + step < 99:
            yield str(value + step), rarity + (0 if starts else 0.8)
    if not starts:
        return
    if value == 0:
        has_limits = b"limits" in source.content
        yield "INT_MIN" if has_limits else "(-2147483647 - 1)", 1.6
        yield "INT_MAX" if has_limits else "2147483647", 1.6
    elif own := _own_number(source, node):
        yield f"{own} == 0 ? {value} : 0", 1.2
    yield from ((name, 3.3) for name in source.whole_numbers(node)[:6])


def _other_names(source: Source, node: Node) -> Options:
    name, known = source.text(node), source.declarations(node)
    for family in (each for each in MIXED_UP if name in each):
        call = enclosing(node, "argument_list")
        buffers = (known.get(word) for word in re.findall(r"\w+", source.text(call)))
        kind = next((source.field(each, "type") for each in buffers if each), "")
        fitting = "MPI_" + re.sub(r".*<|>", "", kind).upper().replace(" ", "_")
        yield from ((each, 0.3 if each == fitting else 2.0) for each in family if each != name)
    if name in (numbers := source.whole_numbers(node)):
        loop = enclosing(node, "for_statement")
        # A loop's own counter cannot be its bound.
        header = loop and node.end_byte <= (loop.child_by_field_name("body") or loop).start_byte
        near = (n for n in numbers if n != name and not (header and known[n].parent == loop))
        yield from ((other, 3.0 + at / 20) for at, other in enumerate(near) if at < MOST_NAMES)


def _other_formulas(source: Source, node: Node) -> Options:
    left, operator, right = (source.field(node, part) for part in ("left", "operator", "right"))
    if operator in ("+", "-"):
        yield left, 0.9 if right.isdecimal() else 2.8
    elif operator in ("&&", "||"):
        yield from ((side, 3.0) for side in (left, right))
    elif operator in ("*", "/") and right.isdecimal():
        yield left, 2.6
    if operator == "/":
        yield f"({left} + 1) / 2" if right == "2" else f"({left} + {right} - 1) / {right}", 1.0
    if operator in ("-", "/"):
        yield f"{right} {operator} {left}", 3.4


def _other_calls(source: Source, node: Node) -> Options:
    function, arguments = source.field(node, "function"), source.field(node, "arguments")
    if (word := function[-3:]) in OPPOSITES:
        opposite = function[:-3] + OPPOSITES[word]
        # A library has both, but the program may define only one.
        if opposite in source.functions or function not in source.functions:
            yield opposite + arguments, 2.0
    if function == "MPI_Reduce":
        yield "MPI_Allreduce" + re.sub(r",[^,]+(,[^,]+)$", r"\1", arguments), 2.0
    if function == "omp_get_num_threads":
        yield "omp_get_max_threads()", 1.0
    if function == "malloc":
        yield f"calloc({arguments[1:-1]}, 1)", 1.5


def _other_sizes(source: Source, node: Node, arguments: Node) -> Options:
    """Yield other sizes for the argument that gives a number of bytes, as in `malloc`."""
    function = source.field(arguments.parent or arguments, "function")
    if not TAKES_BYTES.fullmatch(function) or node != arguments.named_children[:3][-1]:
        return
    text = source.text(node)
    for kind in re.findall(rb"\b(int|float|long|double) ?\*", source.content):
        element = f"sizeof({kind.decode()})"
        if "sizeof" not in text:
            yield f"{text if node.type != 'binary_expression' else f'({text})'} * {element}", 1.0
        elif element not in text:
            yield re.sub(r"sizeof *\([\w *]+\)", element, text), 2.5


def _swaps(source: Source) -> Iterator[Edit]:
    """Yield edits that swap two neighbouring arguments, if both are formulas or integers."""
    for arguments in source.of_type("argument_list"):
        for first, second in pairwise(arguments.named_children):
            texts = source.text(first), source.text(second)
            are_alike = first.type == second.type == "binary_expression"
            if texts[0] != texts[1] and (
                are_alike or set(texts) <= set(source.whole_numbers(first))
            ):
                changes = replacing(first, texts[1]), replacing(second, texts[0])
                yield Edit(source.name, changes, 2.7, changes)


def _rarity_as_bound(source: Source, node: Node) -> float | None:
    """Return the rarity of an off-by-one mistake here, or None if there can be none."""
    parent, numbers = node.parent, source.whole_numbers(node)
    is_formula = node.type == "binary_expression" and source.field(node, "operator") in ARITHMETIC
    is_plain = is_formula or source.text(node) in numbers
    if not parent or _is_target(node) or not (is_plain or node.type in GIVING_VALUES):
        return None
    if is_field(node, "init_declarator", "value"):
        kind = source.field(parent.parent or parent, "type")
        is_whole = re.search(r"int|long|size_t|unsigned|auto", kind) and "<" not in kind
        return 1.4 if is_whole and source.field(parent, "declarator").isidentifier() else None
    if is_field(node, "assignment_expression", "right"):
        return 1.7 if source.field(parent, "left") in numbers else None
    if parent.type == "subscript_argument_list":
        return 2.0
    if parent.type in ("argument_list", "initializer_list") and is_plain:
        return 2.4
    if is_field(node, "binary_expression", "right"):
        operator = source.field(parent, "operator")
        return 2.4 if operator in COMPARISONS else 3.4 if operator in "+-" and is_plain else None
    return None


def _bounded(source: Source, node: Node) -> Options:
    """Yield the expression clamped to a size, since the last part or block is seldom full."""
    text, known = source.text(node), source.declarations(node)
    is_index = node.parent is not None and node.parent.type == "subscript_argument_list"
    if not (source.is_on_device(node) if is_index else source.field(node, "operator") == "+"):
        return
    if first_name(text) not in source.whole_numbers(node):
        return
    sizes = [each for each in source.whole_numbers(node) if not re.search(rf"\b{each}\b", text)]
    for size in sizes[-MOST_NAMES:]:
        rarity = 1.9 if known[size].type == "parameter_declaration" else 3.1
        yield f"{text} < {size} ? {text} : {size}{' - 1' * is_index}", rarity


def _with_remainder(source: Source, node: Node) -> Options:
    """Yield forms of the expression in which the last thread or rank takes the remainder."""
    own, text = _own_number(source, node), source.text(node)
    if not (own and source.field(node, "operator") in ("+", "*", "/")):
        return
    function = source.text(enclosing(node, "function_definition"))
    for whole, parts in dict.fromkeys(DIVISION.findall(function)):
        if parts in source.declarations(node):
            yield f"{own} == {parts} - 1 ? {whole} : {text}", 1.1
            yield f"{text} + ({own} == {parts} - 1 ? {whole} % {parts} : 0)", 1.2


def _own_number(source: Source, node: Node) -> str | None:
    """Find the variable that holds the thread's or the rank's number."""
    found = OWN_NUMBER.findall(source.content.decode(errors="replace"))
    names = (first or second for first, second in found)
    return next((name for name in names if name in source.declarations(node)), None)


def _is_tag(source: Source, node: Node) -> bool:
    if not (node.type == "number_literal" and (arguments := node.parent) and arguments.parent):
        return False
    positions = TAG_POSITIONS.get(source.field(arguments.parent, "function"), ())
    return any(node in arguments.named_children[at : at + 1] for at in positions)


def _is_value(node: Node) -> bool:
    starts = is_field(node, "init_declarator", "value")
    return starts or is_field(node, "assignment_expression", "right")


def _is_loop_header(node: Node) -> bool:
    """Tell whether this is a part of `for (i = …; i < …; i++)` that must keep its form."""
    parts = ("initializer", "condition", "update")
    if any(is_field(node, "for_statement", part) for part in parts):
        return True
    is_left = is_field(node, "binary_expression", "left") and node.type == "identifier"
    return (
        is_left and node.parent is not None and is_field(node.parent, "for_statement", "condition")
    )


def _is_in_loop(node: Node) -> bool:
    return any(each.type in LOOPS for each in ancestors(node))


def _is_target(node: Node) -> bool:
    """Tell whether this is a name that is being declared, called or given a value."""
    parent = node.parent
    if parent is None or parent.child_by_field_name("declarator") == node:
        return True
    taken = parent.type in (
        "update_expression",
        "pointer_expression",
        "declaration",
        "qualified_identifier",
    )
    return (
        taken
        or is_field(node, "assignment_expression", "left")
        or is_field(node, "call_expression", "function")
    )


def _switchable(node: Node) -> Node:
    """Return the expression to switch. `threadIdx` needs its `.x`, and a launch its arguments."""
    needs = ("field_expression", "argument"), ("call_expression", "function")
    return node.parent if node.parent and any(is_field(node, *each) for each in needs) else node


def _with(source: Source, node: Node, change: Change) -> str:
    before, after = (
        source.between(node.start_byte, change.start),
        source.between(change.end, node.end_byte),
    )
    return before + change.text + after
