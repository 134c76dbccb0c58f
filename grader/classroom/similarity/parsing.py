"""The words of one source file, as a parser sees them."""

import builtins
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import tree_sitter_python
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from grader.judging.fixing.source import CUDA_WORDS, CXX, LAUNCH

WORD = re.compile(rb"//.*|/\*.*?\*/|\w+|[^\s\\]")
PYTHON_NAMES = frozenset(name.encode() for name in dir(builtins))
NAMES = ("identifier", "field_identifier", "type_identifier", "statement_identifier")
# Each of these is one word, whatever it holds.
WHOLE = {
    **dict.fromkeys(("string", "string_literal", "raw_string_literal"), "text"),
    **dict.fromkeys(("char_literal", "number_literal", "integer", "float"), "other"),
    **dict.fromkeys(("primitive_type", "sized_type_specifier", "auto"), "type"),
    **dict.fromkeys(NAMES, "name"),
    "comment": "comment",
    "preproc_arg": "unparsed",
}


class Word(NamedTuple):
    kind: str
    """`name`, `type`, `text` or `other`."""
    text: bytes
    line: int


class Function(NamedTuple):
    name: bytes
    words: range


@dataclass
class Parsed:
    words: list[Word] = field(default_factory=list)
    comments: list[bytes] = field(default_factory=list)
    functions: list[Function] = field(default_factory=list)
    """The outermost ones."""
    own_names: set[bytes] = field(default_factory=set)
    """The names that the author chose, and so could have changed."""


class Grammar(NamedTuple):
    language: Language
    marks: Query
    """Finds what has no effect, variables that may be unused, and the names that are declared."""


CXX_MARKS = """
    [(preproc_include) (using_declaration)] @idle
    ((if_statement condition: (_) @never !alternative) @idle
        (#match? @never "^[(] *(0|false) *[)]$"))
    ((preproc_if condition: (_) @never !alternative) @idle (#eq? @never "0"))
    (compound_statement (declaration type: (_) . declarator: [(identifier) @variable
        (init_declarator declarator: (identifier) @variable)] .) @declaration)
    (_ declarator: [(identifier) (field_identifier) (type_identifier)] @own)
    (_ name: [(identifier) (type_identifier)] @own body: (_))
    (reference_declarator (identifier) @own)
    (preproc_def name: (_) @own) (preproc_function_def name: (_) @own)
    (preproc_params (identifier) @own) (enumerator name: (_) @own)
    (alias_declaration name: (_) @own) (type_parameter_declaration (type_identifier) @own)
    (structured_binding_declarator (identifier) @own)
"""
PYTHON_MARKS = """
    [(import_statement) (import_from_statement) (pass_statement)] @idle
    (expression_statement . (string) .) @idle
    ((if_statement condition: (_) @never !alternative) @idle (#match? @never "^(0|False)$"))
    (block (expression_statement (assignment left: (identifier) @variable)) @declaration)
"""


@cache
def _grammar(is_python: bool) -> Grammar:
    language = Language(tree_sitter_python.language()) if is_python else CXX
    return Grammar(language, Query(language, PYTHON_MARKS if is_python else CXX_MARKS))


def parse(name: str, content: bytes) -> Parsed:
    """Code that cannot run, and variables that are never used, are left out."""
    grammar = _grammar(is_python := name.lower().endswith(".py"))
    if not is_python:
        content = LAUNCH.sub(rb"(\1)", CUDA_WORDS.sub(b"", content))
    root = Parser(grammar.language).parse(content).root_node
    parsed, idle, uses = Parsed(), set[int](), Counter(re.findall(rb"\w+", content))
    for _, found in QueryCursor(grammar.marks).matches(root):
        if "own" in found:
            parsed.own_names.add(found["own"][0].text or b"")
        elif "idle" in found:
            idle.add(found["idle"][0].id)
        elif uses[found["variable"][0].text or b""] == 1:
            idle.add(found["declaration"][0].id)
    _read(root, idle, parsed)
    if is_python:
        named = zip([Word("", b"", 0), *parsed.words], parsed.words, strict=False)
        free = {word.text for last, word in named if word.kind == "name" and last.text != b"."}
        parsed.own_names = free - PYTHON_NAMES
    return parsed


def _read(root: Node, idle: set[int], parsed: Parsed) -> None:
    """Walk the tree without recursion, since a hand-in may be nested very deeply."""
    words, due = parsed.words, list[Node | None]([root])
    opened: tuple[bytes, int] | None = None
    while due:
        if (node := due.pop()) is None:  # the end of a function
            assert opened
            parsed.functions.append(Function(opened[0], range(opened[1], len(words))))
            opened = None
        elif node.id in idle or node.is_missing:
            continue
        elif (kind := WHOLE.get(node.type)) is None and node.child_count:
            if node.type == "function_definition" and not opened:
                opened = _name_of(node), len(words)
                due.append(None)
            due += reversed(node.children)
        elif kind == "comment":
            parsed.comments.append(node.text or b"")
        elif kind == "unparsed" or (kind == "text" and b"__global__" in (node.text or b"")):
            words += _unparsed(node)
        elif node.text:
            words.append(Word(kind or "other", node.text, node.start_point[0] + 1))


def _unparsed(node: Node) -> list[Word]:
    """Split unparsed text into words: a pragma, a macro's body, or a kernel in a Python string."""
    return [
        Word("name" if word[:1].isalpha() or word[:1] == b"_" else "other", word, number)
        for number, line in enumerate((node.text or b"").split(b"\n"), node.start_point[0] + 1)
        for word in WORD.findall(line)
        if not word.startswith((b"//", b"/*"))
    ]


def _name_of(function: Node) -> bytes:
    node = function
    while node.type not in NAMES and (
        inner := node.child_by_field_name("declarator") or node.child_by_field_name("name")
    ):
        node = inner
    found = re.search(rb"\w+", node.text or b"")
    return found[0] if found else b""
