"""Saying what a program crashed of, and at which line."""

import re
import signal

from grader.model.results import Failure, Place
from grader.platforms import endings
from grader.platforms.building.outline import outline
from grader.platforms.openmp.hangs import Cause
from grader.platforms.openmp.stops import Sighting
from grader.sandbox import Files
from grader.util.text import excerpt

UNCAUGHT = re.compile(r"after throwing an instance of '(.{1,200})'(?:\n  what\(\): +(.+))?")
# These messages are chosen by what the libraries print before they abort.
ABORTS = {
    r"Assertion .* failed": "An assertion failed at line {}.",
    r"without an active exception": "It aborted at line {}, as it does when a std::thread is "
    "destroyed without having been joined.",
    r"double free|corrupt|invalid (pointer|size|next size)": "At line {} the heap turned out to be "
    "damaged, by an earlier write outside an array or by freeing the wrong memory.",
}
DECLARED = r"\b(?!return\b|else\b|delete\b)\w+(?:>*\s+|>*[*&]+\s+|>+|\s+[*&]+){}\b"
ASSIGNED = r"\b{0}\s*(?:=(?!=)|\.(?:resize|assign|push_back)\b)|(?:>>\s*|[(,]\s*&){0}\b"


def crash(seen: Sighting, failure: Failure) -> Cause | None:
    """Explain a crash, but only if the watched run died of the same signal."""
    for number, meaning in endings.SIGNAL_MEANINGS.items():
        stops = seen.of(f"signal{number:d}")
        if not stops or failure.symptom != endings.symptom_of(number):
            continue
        uncaught, thrown = UNCAUGHT.search(seen.stderr), seen.of("thrown")
        if number == signal.SIGABRT and uncaught and thrown and (place := thrown[0].place):
            what = excerpt(": ".join(filter(None, uncaught.groups())), lines=1).rstrip(".")
            message = f"Nothing catches the exception that is thrown at line {place.line}: {what}."
            return Cause(message, [place.saying("thrown here")])
        if not (place := stops[0].place):
            return None
        if number == signal.SIGFPE:
            message = f"Division by zero at line {place.line}."
            return Cause(message, [place.saying("a divisor here is 0")])
        known = (words for said, words in ABORTS.items() if re.search(said, seen.stderr))
        words = next(known, None) if number == signal.SIGABRT else None
        message = (words or f"At line {{}} the program died of {meaning}.").format(place.line)
        return Cause(message, [place.saying("it crashes here")])
    return None


def global_set_by_main(files: Files, place: Place) -> str | None:
    """Find a global that `main` sets and this line uses, unless a function declares it too."""
    outside, functions = outline(files[place.file])
    main = "".join(each.body for each in functions if each.name == "main")
    inside = "".join(f"{each.parameters};{each.body}" for each in functions)
    for name in re.findall(r"(?<![\w.])[A-Za-z_]\w*", place.code):
        if (
            re.search(ASSIGNED.format(name), main)
            and re.search(rf"\b{name}\b", outside)
            and not re.search(DECLARED.format(name), inside)
        ):
            return str(name)
    return None
