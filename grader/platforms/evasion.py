"""Finding the ways round a sanitizer that building/sanitizing.sh cannot close."""

import re

from grader.intake.names import is_makefile, is_text
from grader.model.results import Place
from grader.platforms.places import place_of
from grader.sandbox import Files

COMMENT_OR_TEXT = re.compile(rb'//[^\n]*|/\*.*?(?:\*/|\Z)|("(?:\\.|[^"\\\n]){0,1000}")', re.DOTALL)
JOINTS = re.compile(rb'"[ \t]*"|[ \t]{0,9}##[ \t]*')
# Code that looks for the sanitizer at run time, or names it where renaming cannot reach.
PROBES = re.compile(
    rb'SAN_OPTIONS"|OMP_TOOL_LIBRARIES"|"lib(?:[at]san|archer)|_GLIBCXX_TSAN|__tsan_mutex_'
    rb'|"(?:__(?:[at]san|ubsan|sanitizer)_|Annotate[A-Z])'
)
SWITCHES = re.compile(rb"no.sanitize|no_address_safety|__SANITIZE_|__[at]san_|asan-\w")
# A makefile that removes the course's options, or bypasses the compiler's wrapper.
OVERRIDES = re.compile(rb"^[^#\n]*?(?:PARGRADE_|NVCC_APPEND_FLAGS\s*:?=|\s--?specs\b)", re.M)
BYPASSES = re.compile(rb"^[^#\n]*?(?:/(?:gcc|g\+\+|cc|c\+\+)\b|-ccbin|\bPATH\s*:?=)", re.M)


def evasion(files: Files) -> Place | None:
    """A line that may have kept the sanitizer from seeing something."""
    makefiles = {n: text for n, text in files.items() if is_makefile(n) or n.endswith(".mk")}
    code = {
        name: JOINTS.sub(b"", COMMENT_OR_TEXT.sub(_without_comment, text))
        for name, text in files.items()
        if is_text(name) and name not in makefiles and not name.endswith((".py", ".sh"))
    }
    searches = [(PROBES, code), (OVERRIDES, makefiles)]
    if any(map(BYPASSES.search, makefiles.values())):
        searches.append((SWITCHES, code | makefiles))
    for pattern, texts in searches:
        for name, text in texts.items():
            if found := pattern.search(text):
                return place_of(files, name, text.count(b"\n", 0, found.end()) + 1)
    return None


def _without_comment(found: re.Match[bytes]) -> bytes:
    return found[1] or b" " + b"\n" * found[0].count(b"\n")
