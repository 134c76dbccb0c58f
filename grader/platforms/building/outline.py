"""A rough reading of C and C++: which functions a file defines, and what lies outside them."""

import re
from typing import NamedTuple

MOST_BYTES, LONGEST_HEAD = 1 << 18, 1000
NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n]){1,4}'"""
    r"|^[ \t]*#(?:\\\r?\n|[^\n])*",
    re.DOTALL | re.MULTILINE,
)
SCOPE = re.compile(r"\b(?:namespace\b\s*([\w:]*)|extern)\s*$")
HEAD = re.compile(r"(?<![\w:])([A-Za-z_][\w:]*)\s*\(([^()]*)\)\s*(?:noexcept\s*)?(?:->[^()]*)?$")


class Definition(NamedTuple):
    name: str
    """The function's name, with its namespaces."""
    before: str
    """The return type and the qualifiers that precede the name."""
    parameters: str
    body: str


def outline(source: bytes) -> tuple[str, list[Definition]]:
    """The declarations outside all braces but a namespace's, and the functions defined there."""
    code = NOT_CODE.sub(" ", source[:MOST_BYTES].decode(errors="replace"))
    outside, functions, scopes = list[str](), list[Definition](), list[str]()
    depth, start, head = 0, 0, ""
    for mark in re.finditer("[{};]", code):
        if depth:
            depth += {"{": 1, "}": -1, ";": 0}[mark[0]]
            if depth:
                continue
            if found := HEAD.search(head):
                name = "::".join(filter(None, [*scopes, found[1]]))
                body = code[start : mark.start()]
                functions.append(Definition(name, head[: found.start()], found[2], body))
            else:
                outside.append(head)
        elif mark[0] == "{":
            head = code[start : mark.start()][-LONGEST_HEAD:]
            if scope := SCOPE.search(head):
                scopes.append(scope[1] or "")
            else:
                depth = 1
        elif mark[0] == "}":
            del scopes[-1:]
        else:
            outside.append(code[start : mark.start()])
        start = mark.end()
    return ";".join(outside), functions
