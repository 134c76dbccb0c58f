"""A file of C, C++ or CUDA, parsed."""

import re
from collections.abc import Iterator
from functools import cached_property

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

CXX = Language(tree_sitter_cpp.language())
CUDA_WORDS = re.compile(
    rb"\b__(?:global|device|host|shared|constant|managed|restrict|forceinline)__\b"
    rb"|\b__launch_bounds__\([^()\n]*\)"
)
LAUNCH = re.compile(rb"<<<([^;]{0,400}?)>>>")
FORMULA = re.compile(
    rb"(?m)^(#define \w+\([\w, ]*\))([^\n\\#;{/]*(?:/[^\n\\#;{/*][^\n\\#;{/]*)*)\n"
)
WHOLE_NUMBER = re.compile(r"\b(int|long|short|unsigned|size_t|u?int\d+_t|ptrdiff_t|ll)\b")
STATEMENTS = ("_statement", "declaration", "for_range_loop", "preproc_call")
LOOPS = ("for_statement", "while_statement", "do_statement", "for_range_loop")
# These are never edited: they must be known at compile time, or cannot hold another expression.
FIXED = (
    *("array_declarator", "template_argument_list", "static_assert_declaration", "comment"),
    *("sizeof_expression", "enum_specifier", "parameter_list", "gnu_asm_expression", "ERROR"),
)
# Constants, argument parsing, printing, clocks and error checks are not edited either.
OUTSIDE_VALUES = r".*(argv|(?i:time)(ofday)?\(|::now\()"
BESIDE_THE_POINT = {
    "declaration": re.compile(r"(static|constexpr)\b|const [\w ]+= *[\d *<+-]+;"),
    "init_declarator": re.compile(OUTSIDE_VALUES),
    "return_statement": re.compile(OUTSIDE_VALUES),
    "expression_statement": re.compile(
        rf"(std::)?(f?printf|puts|perror|cout|cerr|exit|assert)\b|{OUTSIDE_VALUES}"
    ),
    "if_statement": re.compile(r"if *\([^\n{;]*(argc|NULL|nullptr|scanf|cudaSuccess)"),
}


class Source:
    def __init__(self, name: str, content: bytes, skips_main: bool) -> None:
        self.name, self.content, self._skips_main = name, content, skips_main
        self.root = Parser(CXX).parse(_as_plain_cxx(content)).root_node

    def text(self, node: Node | None) -> str:
        return self.between(node.start_byte, node.end_byte) if node else ""

    def field(self, node: Node, name: str) -> str:
        return self.text(node.child_by_field_name(name))

    def between(self, start: int, end: int) -> str:
        return self.content[start:end].decode(errors="replace")

    def line(self, node: Node) -> int:
        return self.content.count(b"\n", 0, node.start_byte) + 1

    def line_start(self, node: Node) -> int:
        return self.content.rfind(b"\n", 0, node.start_byte) + 1

    @cached_property
    def nodes(self) -> list[Node]:
        """List the nodes of the code that runs and may decide an answer, the outer ones first."""
        formulas = {found.start() for found in FORMULA.finditer(self.content)}
        tops = [node for node in descendants(self.root) if self._is_run(node, formulas)]
        within = (each for top in tops for each in self._running(top))
        return list({each.id: each for each in within}.values())

    @cached_property
    def functions(self) -> set[str]:
        return {self.declared_name(n) for n in self.of_type("function_declarator")}

    def of_type(self, *types: str) -> list[Node]:
        return [node for node in self.nodes if node.type in types]

    def statements_at(self, line: int) -> list[Node]:
        """Return the statements that start on this line, the innermost first."""
        found = (n for n in self.nodes if n.type.endswith(STATEMENTS) and self.line(n) == line)
        return [node for node in found if node.type != "compound_statement"][::-1]

    def declarations(self, around: Node) -> dict[str, Node]:
        """Map the variables that are visible at `around` to their declarations, nearest first."""
        found: dict[str, Node] = {}
        for scope in ancestors(around):
            nearby = [each for each in scope.children if each.end_byte <= around.start_byte]
            if scope.type == "function_definition":
                nearby = list(descendants(scope.child_by_field_name("declarator") or around))
            for each in nearby:
                if each.type in ("declaration", "parameter_declaration"):
                    for declarator in each.children_by_field_name("declarator"):
                        found.setdefault(self.declared_name(declarator), each)
        return found

    def whole_numbers(self, around: Node) -> list[str]:
        return [
            name
            for name, each in self.declarations(around).items()
            if WHOLE_NUMBER.search(kind := self.field(each, "type"))
            and "<" not in kind
            and not re.search(
                rf"\*[ \w]*\b{name}\b *([,;=]|$)|\b{name} *[\[(]", self._head(each, name)
            )
        ]

    def declared_name(self, declarator: Node) -> str:
        return next((self.text(n) for n in descendants(declarator) if n.type == "identifier"), "")

    def is_on_device(self, node: Node) -> bool:
        function = enclosing(node, "function_definition")
        if function is None:
            return False
        start = self.content.rfind(b"\n\n", 0, function.start_byte) + 1
        head = self.between(start, (function.child_by_field_name("body") or node).start_byte)
        return bool(re.search(r"__(global|device)__[^;}]*$", head))

    def _head(self, declaration: Node, name: str) -> str:
        """Return the declarator of that name, without its value."""
        for each in declaration.children_by_field_name("declarator"):
            if self.declared_name(each) == name:
                return self.text(each).partition("=")[0].strip()
        return ""

    def _is_run(self, node: Node, formulas: set[int]) -> bool:
        if node.type == "declaration":
            return node.start_byte in formulas
        is_main = re.match(r"main\b", self.field(node, "declarator")) if self._skips_main else None
        return node.type == "function_definition" and not is_main

    def _running(self, top: Node) -> Iterator[Node]:
        pending = [top]
        while pending:
            node = pending.pop()
            pattern = BESIDE_THE_POINT.get(node.type)
            if node.type not in FIXED and not (pattern and pattern.match(self.text(node))):
                yield node
                skipped = (
                    node.child_by_field_name("value") if node.type == "case_statement" else None
                )
                pending += [each for each in reversed(node.named_children) if each != skipped]


def first_name(text: str) -> str:
    return next(iter(re.findall(r"\w+", text)), "")


def descendants(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def ancestors(node: Node) -> Iterator[Node]:
    while node.parent:
        yield (node := node.parent)


def enclosing(node: Node, *types: str) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def is_field(node: Node, parent_type: str, name: str) -> bool:
    parent = node.parent
    return bool(parent and parent.type == parent_type and parent.child_by_field_name(name) == node)


def _as_plain_cxx(content: bytes) -> bytes:
    """Rewrite CUDA as C++, and formula macros as declarations, keeping every byte's offset."""
    content = CUDA_WORDS.sub(lambda word: b" " * len(word[0]), content)
    content = LAUNCH.sub(rb"(  \1  )", content)
    return FORMULA.sub(lambda macro: b"int m =".ljust(len(macro[1])) + macro[2] + b";", content)
