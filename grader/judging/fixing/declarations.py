"""Edits that need a build of their own: a wider type, a starting value, a guard."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from grader.judging.fixing.edits import Change, Edit, line_before, replacing
from grader.judging.fixing.source import (
    LOOPS,
    Source,
    ancestors,
    descendants,
    enclosing,
    first_name,
)

WIDER = {
    "int": "long",
    "short": "long",
    "char": "int",
    "unsigned": "unsigned long",
    "float": "double",
}
ON_DEVICE = re.compile(r"cudaMalloc\((?:\(void ?\*\*\) ?)?&(\w+), *((?:[^()]|\([^()]*\))+)\)")
ON_HOST = re.compile(r"(\w+) *= *(?:\([\w *]+\) *)?\w*alloc\w*\((.+)\);")
NARROW = re.compile(rf"^(?:(?:std::)?vector *< *)?({'|'.join(WIDER)})(?: *>)?$")


def widenings(source: Source) -> Iterator[Edit]:
    """Yield edits that widen a type. Any number of them may be applied together."""
    for node in source.of_type("declaration", "cast_expression"):
        kind = node.child_by_field_name("type")
        if not (kind and (narrow := NARROW.match(source.text(kind)))):
            continue
        names = map(source.declared_name, node.children_by_field_name("declarator"))
        function = source.text(enclosing(node, "function_definition"))
        # Code that is given the variable's address or elements expects its present type.
        is_lent = any(
            re.search(rf"(?<![&\w)] )& *{n}\b|\b{n}\.data\(|[*] *{n}\b *[=;,]", function)
            for n in names
        )
        if function and not is_lent and (narrow[1] != "char" or "[" not in source.text(node)):
            start = kind.start_byte + narrow.start(1)
            yield Edit(source.name, (Change(start, start + len(narrow[1]), WIDER[narrow[1]]),), 2)
    for node in source.of_type("binary_expression"):
        left = node.child_by_field_name("left")
        if left and _may_overflow(source, node):
            yield Edit(source.name, (Change(left.start_byte, left.start_byte, "(long)"),), 2)


def _may_overflow(source: Source, node: Node) -> bool:
    """Tell whether this is an integer product, a shifted 1, or a sum about to be halved."""
    left, operator, right = (source.field(node, part) for part in ("left", "operator", "right"))
    if operator == "+":
        return bool(re.match(r"\) */ *2", source.between(node.end_byte, node.end_byte + 8)))
    known = source.whole_numbers(node)
    names = map(first_name, (left, right))
    return left == "1" if operator == "<<" else operator == "*" and all(n in known for n in names)


def starting_values(source: Source) -> Iterator[Edit]:
    for node in source.of_type("declaration"):
        function = source.text(enclosing(node, "function_definition"))
        is_shared = b"__shared__" in source.content[source.line_start(node) : node.end_byte]
        for each in node.children_by_field_name("declarator"):
            name = re.escape(source.text(each))
            is_summed = re.search(rf"\b{name} *(\+=|\+\+)|\+\+ *{name}\b", function)
            if each.type == "identifier" and is_summed and not is_shared:
                yield Edit(source.name, (replacing(each, f"{source.text(each)} = 0"),), 0.4)
    for node in source.of_type("declaration", "expression_statement"):
        yield from _clearings(source, node)
    for node in source.of_type("assignment_expression"):
        if source.field(node, "operator") == "+=" and "[" in source.field(node, "left"):
            yield from _zeroings(source, node)


def _zeroings(source: Source, addition: Node) -> Iterator[Edit]:
    """Yield an edit that zeroes an array element before the loop that sums into it."""
    target = source.field(addition, "left")
    zeroing = f"{target} = 0;"
    for loop in (each for each in ancestors(addition) if each.type == "for_statement"):
        if first_name(source.field(loop, "condition")) not in re.findall(r"\w+", target):
            if loop.parent and loop.parent.type == "compound_statement":
                yield Edit(source.name, (line_before(source, loop, zeroing),), 1.5)
            return
        body = loop.child_by_field_name("body") or loop
        zeroing = f"{source.between(loop.start_byte, body.start_byte).strip()} {zeroing}"


def _clearings(source: Source, allocation: Node) -> Iterator[Edit]:
    """Yield edits that clear new GPU memory, or a buffer that each round of a loop reuses."""
    text, block = source.text(allocation), allocation.parent
    later = [n for n in block.named_children if n.start_byte > allocation.end_byte] if block else []
    if (found := ON_DEVICE.search(text)) and later:
        name, size = found.groups()
        if not re.search(rf"cudaMem\w+\({name}\b".encode(), source.content):
            clearing = f"cudaMemset({name}, 0, {size});"
            yield Edit(source.name, (line_before(source, later[0], clearing),), 1.5)
    elif found := ON_HOST.search(text):
        name, size = found[1], found[2].replace(",", " *")
        for body in (each.child_by_field_name("body") for each in later if each.type in LOOPS):
            if body and body.type == "compound_statement" and f"{name}[" in source.text(body):
                clearing = f"memset({name}, 0, {size});"
                yield Edit(
                    source.name, (line_before(source, body.named_children[0], clearing),), 1.5
                )


def fractions(source: Source) -> Iterator[Edit]:
    """Yield edits that turn an integer sum or an integer division into a floating-point one."""
    for node in source.of_type("declaration"):
        kind = node.child_by_field_name("type")
        function = source.text(enclosing(node, "function_definition"))
        names = map(source.declared_name, node.children_by_field_name("declarator"))
        is_summed = any(re.search(rf"\b{re.escape(n)} *\+=[^;]*[\[(]", function) for n in names)
        real = re.search(r"\b(double|float)\b", function)
        if kind and real and is_summed and source.text(kind) in ("int", "long"):
            yield Edit(source.name, (replacing(kind, real[1]),), 0.9)
    for node in source.of_type("binary_expression"):
        left = node.child_by_field_name("left")
        statement = enclosing(node, "declaration", "expression_statement", "return_statement")
        if (
            left
            and statement
            and source.field(node, "operator") == "/"
            and _is_real(source, statement)
        ):
            if enclosing(node, "subscript_argument_list", "argument_list"):
                continue
            at = left.start_byte + (left.type == "parenthesized_expression")
            yield Edit(source.name, (Change(at, at, "(double)"),), 0.9)


def _is_real(source: Source, statement: Node) -> bool:
    declared, text = statement, source.text(statement)
    if statement.type == "expression_statement":
        declared = source.declarations(statement).get(first_name(text), statement)
    elif statement.type == "return_statement":
        declared = enclosing(statement, "function_definition") or statement
    is_real = source.field(declared, "type") in ("double", "float")
    return is_real and not re.search(r"\d\.|\((double|float)\)|(double|float)\(", text)


def guards(source: Source, lines: Sequence[int]) -> Iterator[Edit]:
    """Yield edits that put a bounds test before a kernel's statements at these lines."""
    for statement in (each for line in lines for each in source.statements_at(line)[:1]):
        if statement.type != "expression_statement" or not source.is_on_device(statement):
            continue
        known, numbers = source.declarations(statement), source.whole_numbers(statement)
        sizes = [name for name in numbers if known[name].type == "parameter_declaration"]
        lists = (n for n in descendants(statement) if n.type == "subscript_argument_list")
        for index in dict.fromkeys(source.text(each.named_child(0)) for each in lists):
            tests = [f"{index} < {size}" for size in sizes if size != index]
            if shifted := re.fullmatch(r"(.+) - (\w+)", index):
                tests = [f"{shifted[1]} >= {shifted[2]}"]
            elif grid := re.fullmatch(r"(\w+) \* (\w+) \+ (\w+)", index):
                row, width, column = grid.groups()
                tests = [f"{row} < {s} && {column} < {width}" for s in sizes if s != width] or tests
            for test in tests:
                change = Change(statement.start_byte, statement.start_byte, f"if ({test}) ")
                yield Edit(source.name, (change,), 0.8)
