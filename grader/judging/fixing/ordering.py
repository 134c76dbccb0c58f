"""Edits for a race or a deadlock, at the lines where it was seen."""

import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from tree_sitter import Node

from grader.judging.fixing.edits import Change, Edit, line_before, removal, replacing, together
from grader.judging.fixing.source import (
    LOOPS,
    Source,
    ancestors,
    descendants,
    enclosing,
    first_name,
)

MEETING = re.compile(
    r"#\s*pragma\s+omp\s+barrier|__syncthreads|MPI_(Barrier|Bcast|\w*[Rr]educe|\w*[Gg]ather|Scatter|Scan|Exscan)"
)
UPDATES: Sequence[tuple[re.Pattern[str], dict[str, str]]] = (
    (
        re.compile(
            r"if \((?P<new>.+) (?P<sign>[<>])=? (?P<old>.+?)\) \{? ?(?P=old) = (?P=new); ?\}?"
        ),
        {">": "max", "<": "min"},
    ),
    (
        re.compile(
            r"if \((?P<old>.+?) (?P<sign>[<>])=? (?P<new>.+)\) \{? ?(?P=old) = (?P=new); ?\}?"
        ),
        {"<": "max", ">": "min"},
    ),
    (re.compile(r"(?P<old>.+?) = (?:std::)?f?(?P<sign>max|min)f?\((?P=old), (?P<new>.+)\);"), {}),
    (re.compile(r"(?P<old>.+?) = (?P=old) (?P<sign>[+*]) (?P<new>.+);"), {}),
    (re.compile(r"(?P<old>[^=]+?) (?P<sign>[-+*|&^])= (?P<new>.+);"), {"-": "+"}),
    (re.compile(r"(?P<old>[^=]+)(?P<sign>\+)\+;"), {}),
    (re.compile(r"(?P<sign>\+)\+(?P<old>[^=]+);"), {}),
)
ATOMICS = {"+": "atomicAdd", "max": "atomicMax", "min": "atomicMin", "|": "atomicOr"}


def for_races(source: Source, lines: Sequence[int]) -> Iterator[Edit]:
    racing = [each for line in lines for each in source.statements_at(line)]
    if source.name.endswith((".cu", ".cuh")):
        yield from _atomics(source, racing)
        for statement in (each for each in racing if not source.is_on_device(each)):
            yield from _waits(source, [statement], "cudaDeviceSynchronize();")
        on_device = [each for each in racing if source.is_on_device(each)]
        yield from _waits(source, on_device, "__syncthreads();")
        yield from _fences(source)
    elif b"omp" in source.content:
        yield from _clauses(source, racing)
        yield from _waits(source, racing, "#pragma omp barrier")


def for_deadlocks(source: Source) -> Iterator[Edit]:
    """Yield edits that move a barrier or a collective call out of an `if`."""
    for node in source.of_type("expression_statement", "preproc_call"):
        text, branch = source.text(node).strip(), enclosing(node, "if_statement")
        if not (MEETING.match(text) and branch and "\n" not in text):
            continue
        if node.parent == branch:
            yield Edit(source.name, (Change(branch.start_byte, node.start_byte, ""),), 0.5)
            continue
        if following := _next_statement(branch):
            yield Edit(
                source.name, (removal(source, node), line_before(source, following, text)), 0.6
            )
        else:
            yield Edit(source.name, (removal(source, node), _after(source, branch, text)), 0.6)
        yield Edit(source.name, (removal(source, node), line_before(source, branch, text)), 0.9)


def _clauses(source: Source, racing: Sequence[Node]) -> Iterator[Edit]:
    for pragma in source.of_type("preproc_call"):
        text = source.text(pragma).rstrip()
        for old, new in ((r" +nowait\b", ""), (r"\bmaster\b", "single")):
            if re.search(old, text):
                yield _reworded(source, pragma, re.sub(old, new, text), 0.1)
    for statement in racing:
        update = _update(source, statement)
        used = re.findall(r"\w+", source.text(statement))
        for pragma, region in _pragmas_around(source, statement):
            outside = source.declarations(region)
            written = [name for name in _written_names(source, region) if name in used]
            names = [
                n
                for n in written
                if n in outside and source.declarations(statement).get(n) == outside[n]
            ]
            if update and update[0] in names:
                yield _with_clause(
                    source, pragma, f"reduction({update[1]}:{update[0]})", update[0], 0.2
                )
            for name in names:
                yield _with_clause(source, pragma, f"private({name})", name, 0.4)
                yield _with_clause(source, pragma, f"firstprivate({name})", name, 1.6)
            shared = [n for n in _written_names(source, region) if n in outside]
            if len(shared) > 1:
                yield _with_clause(
                    source, pragma, f"private({', '.join(shared)})", "|".join(shared), 0.9
                )
        if update:
            construct = "critical" if update[1] in ("max", "min") else "atomic"
            yield Edit(
                source.name, (line_before(source, statement, f"#pragma omp {construct}"),), 1.0
            )
        elif statement.type == "expression_statement":
            yield Edit(source.name, (line_before(source, statement, "#pragma omp critical"),), 2.5)


def _waits(source: Source, racing: Sequence[Node], wait: str) -> Iterator[Edit]:
    """Yield edits that put `wait` before or after each racing statement, or one around it."""
    for statement in sorted(racing, key=lambda each: -each.start_byte):
        for node in (statement, *ancestors(statement)):
            block = node.parent
            if not block or block.type != "compound_statement":
                continue
            if wait[0] == "#" and not _is_parallel_code(source, node):
                continue
            penalty = 1.5 * (enclosing(node, "if_statement") is not None)
            first = node
            while (before := first.prev_named_sibling) and before.type == "preproc_call":
                first = before
            is_later = any(each.end_byte <= node.start_byte for each in racing)
            if not MEETING.match(source.text(first.prev_named_sibling)):
                yield Edit(
                    source.name,
                    (line_before(source, first, wait),),
                    penalty + (0.5 if is_later else 0.9),
                )
            following = _next_statement(node)
            if not MEETING.match(source.text(following)):
                change = (
                    line_before(source, following, wait)
                    if following
                    else _after(source, node, wait)
                )
                in_loop = block.parent is not None and block.parent.type in LOOPS
                yield Edit(source.name, (change,), penalty + (0.7 if in_loop else 1.2))


def _atomics(source: Source, racing: Sequence[Node]) -> Iterator[Edit]:
    edits = {}
    for statement in racing:
        if (update := _update(source, statement)) and update[1] in ATOMICS:
            old, operation, new = update
            if first_name(old) in re.findall(r"\w+", new):
                continue  # a step of a tree, which needs a barrier
            address = old[1:] if old[0] == "*" else f"&{old}"
            change = replacing(statement, f"{ATOMICS[operation]}({address}, {new});")
            edits[source.line(statement), old] = Edit(source.name, (change,), 0.3)
    if len(edits) > 1:
        yield from map(together, combinations(edits.values(), 2))
    yield from edits.values()


def _fences(source: Source) -> Iterator[Edit]:
    for node in source.of_type("expression_statement", "declaration", "if_statement"):
        head = source.text(node).partition("\n")[0]
        if (
            re.search(r"atomic(Exch|Inc|Add)\(", head)
            and node.parent
            and node.parent.type == "compound_statement"
        ):
            yield Edit(source.name, (line_before(source, node, "__threadfence();"),), 1.4)


def _update(source: Source, statement: Node) -> tuple[str, str, str] | None:
    """Parse an update such as `sum += x` into its target, its operation and its operand."""
    text = re.sub(
        r"\s*(?<![-+<>=!])([-+*|&^<>]?=|[<>](?![<>]))(?!=)\s*", r" \1 ", source.text(statement)
    )
    text = re.sub(r"^if\(", "if (", " ".join(text.replace(",", ", ").split()))
    for pattern, meanings in UPDATES:
        if found := pattern.fullmatch(text):
            parts: dict[str, str] = found.groupdict()
            return parts["old"], meanings.get(parts["sign"], parts["sign"]), parts.get("new", "1")
    return None


def _written_names(source: Source, node: Node) -> list[str]:
    targets = (
        each.child_by_field_name("left" if each.type[0] == "a" else "argument")
        for each in descendants(node)
        if each.type in ("assignment_expression", "update_expression")
    )
    return list(dict.fromkeys(source.text(t) for t in targets if t and t.type == "identifier"))


def _pragmas_around(source: Source, statement: Node) -> Iterator[tuple[Node, Node]]:
    """Yield the enclosing pragmas that may take a clause, each with its statement."""
    for node in (statement, *ancestors(statement)):
        before = node.prev_named_sibling
        if before and re.match(r"#\s*pragma\s+omp\s+(parallel|for)", source.text(before)):
            yield before, node


def _is_parallel_code(source: Source, node: Node) -> bool:
    """Tell whether the node is in a parallel region, but not in a loop that its threads share."""
    pragmas = [
        source.text(each) for each, region in _pragmas_around(source, node) if region != node
    ]
    return bool(pragmas) and not any(re.search(r"\bfor\b", each) for each in pragmas)


def _with_clause(source: Source, pragma: Node, clause: str, names: str, rarity: float) -> Edit:
    def without(shared: re.Match[str]) -> str:
        kept = [each for each in re.findall(r"\w+", shared[1]) if not re.fullmatch(names, each)]
        return f" shared({', '.join(kept)})" if kept else ""

    text = re.sub(
        r" +shared *\(([^)]*)\)", without, source.text(pragma).partition("//")[0].rstrip()
    )
    return _reworded(source, pragma, f"{text} {clause}", rarity)


def _reworded(source: Source, pragma: Node, text: str, rarity: float) -> Edit:
    end = pragma.start_byte + len(source.content[pragma.start_byte : pragma.end_byte].rstrip())
    return Edit(source.name, (Change(pragma.start_byte, end, text),), rarity)


def _next_statement(node: Node) -> Node | None:
    following = node.next_named_sibling
    while following and following.type == "comment":
        following = following.next_named_sibling
    return following


def _after(source: Source, last: Node, text: str) -> Change:
    """Insert `text` at the end of the block whose last statement is `last`."""
    closing = (last.parent or last).children[-1]
    indent = source.between(source.line_start(last), last.start_byte)
    if source.line(closing) == source.line(last) or indent.strip():
        return line_before(source, closing, text)
    start = source.line_start(closing)
    return Change(start, start, f"{indent * (text[0] != '#')}{text}\n")
