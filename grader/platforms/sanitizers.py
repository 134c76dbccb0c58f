"""Running a program under gcc's sanitizers, and reading their reports."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.endings import stopped
from grader.platforms.evasion import evasion
from grader.platforms.places import WITH_LINES, Frame, distinct, innermost
from grader.platforms.program import CaseT
from grader.platforms.rule import INCONCLUSIVE, InconclusiveError, MissingToolError, Rule, Ruling
from grader.sandbox import Ending, Files, Job, Outcome
from grader.util.text import counted, excerpt

MEMORY_ERRORS = Rule(
    "memory-errors",
    "no memory errors",
    "To see it yourself, build with -g -fsanitize=address,undefined.",
    explains_failures=True,
)
"""The rule that an OpenMP or MPI program has no memory errors or undefined behaviour.

The grader judges it with AddressSanitizer and UBSan. For CUDA, use `kernel_rules.MEMORY_ERRORS`.

Example:
    rules = (thread_rules.SHARED_WORK, MEMORY_ERRORS)
"""

# At a fixed address, since a relocated program may land in the memory that a sanitizer reserves.
OPTIONS = ("-O1", *WITH_LINES, "-fno-omit-frame-pointer", "-no-pie")
MEMORY_OPTIONS = (
    "-fsanitize=address,undefined",
    # Idioms that work wherever students run them: &empty[0], 1 << 31, a cast of bytes to words.
    "-fno-sanitize=null,nonnull-attribute,pointer-overflow,vla-bound,shift-base,alignment",
)
LOG = "sanitizer"
LOGS = f"{LOG}.*"
FRAME_FORMAT = "stack_trace_format='#%n %s:%l'"
REPORTING = f"log_path={LOG}:{FRAME_FORMAT}"
ENVIRONMENT = {
    "ASAN_OPTIONS": f"{REPORTING}:detect_leaks=0:allocator_may_return_null=1",
    "UBSAN_OPTIONS": f"{FRAME_FORMAT}:print_stacktrace=1",
    "TSAN_OPTIONS": f"{REPORTING}:halt_on_error=1:ignore_noninstrumented_modules=1"
    ":report_thread_leaks=0:report_mutex_bugs=0:detect_deadlocks=0:atexit_sleep_ms=0",
}
SLOWDOWN = 5
# With 32 bits of address randomisation ThreadSanitizer starts one time in ten or so. Turning that
# off takes a call that Docker forbids, but a failed start costs only milliseconds.
UNLUCKY_START, STARTS = re.compile("unexpected memory mapping|memory layout is incompatible"), 300

ADDRESS_ERROR = re.compile(r"SUMMARY: AddressSanitizer: ([\w-]+)")
UNDEFINED = re.compile(r"^([^\n:]{1,300}):(\d{1,9}):\d+: runtime error: (.+)$", re.M)
RACE = "WARNING: ThreadSanitizer: data race"
ACCESS = re.compile(r"^  (?:Previous )?((?:atomic )?(?:read|write)) of size", re.I | re.M)
FRAME = re.compile(r"^#\d+ (.{1,300}):(\d{1,9})$", re.M)
MEANINGS = {
    "heap-buffer-overflow": "outside an allocated array",
    "stack-buffer-overflow": "past a local array",
    "stack-buffer-underflow": "before a local array",
    "dynamic-stack-buffer-overflow": "outside a local array",
    "global-buffer-overflow": "outside a global array",
    "heap-use-after-free": "memory that was freed",
    "stack-use-after-scope": "a variable that has gone out of scope",
    "SEGV": "memory that is not its own",
}
# What AddressSanitizer reports besides a bad access.
OTHER_ERRORS = {
    "ILL": "It runs an illegal instruction",
    "stack-overflow": "It runs out of stack",
    "double-free": "It frees memory twice",
    "bad-free": "It frees memory that was not allocated",
    "alloc-dealloc-mismatch": "It frees memory in another way than it was allocated",
    "allocation-size-too-big": "It asks for more memory than there can be",
    "out-of-memory": "It asks for more memory than there is",
}
NO_DIVISOR = "Find the input on which the divisor is 0, and treat it apart."
REPORT_CHARACTERS = 1 << 16

Reader = Callable[[Files, str], Ruling | None]


def reports(outcome: Outcome) -> list[str]:
    logs = [content for name, content in sorted(outcome.files.items()) if name.startswith(LOG)]
    texts = [*(log[:REPORT_CHARACTERS].decode(errors="replace") for log in logs), outcome.stderr]
    return [text[:REPORT_CHARACTERS] for text in texts]


def run_sanitized(bench: Bench, job: Job) -> Outcome:
    for _ in range(STARTS):
        outcome = bench.sandbox.run(job)
        if outcome.ok or not any(map(UNLUCKY_START.search, reports(outcome))):
            break
    return outcome


def first_report(
    files: Files,
    cases: Sequence[CaseT],
    run: Callable[[CaseT], Outcome],
    read: Reader,
    tool: str,
    last: Sequence[CaseT] = (),
) -> Ruling:
    """A run that is too slow or too large under the tool ends the search, without blame."""
    clean, failures = 0, []
    # The smallest first, but an empty input shows a student the least.
    for case in [*sorted(cases, key=lambda case: (not case.complexity[0], case.complexity)), *last]:
        outcome = run(case)
        for text in reports(outcome):
            if found := read(files, text):
                evidence = f"{found.evidence} Seen by {tool} on {case.describe()}."
                return replace(found, evidence=evidence)
        if outcome.ok:
            clean += 1
            continue
        said = excerpt("\n".join(reports(outcome))) or None
        exited = f"It exited with status {outcome.status}."
        failures.append(
            stopped(outcome, "It") or Failure(reason="crashed", message=exited, output=said)
        )
        if outcome.ending != Ending.EXITED:
            break
    if clean <= len(failures):
        raise InconclusiveError(f"It does not run under {tool}.", next(iter(failures), None))
    evidence = f"{tool} found nothing on {counted(clean, 'input')}."
    if place := evasion(files):
        return Ruling(evidence, INCONCLUSIVE, [place]).doubted("But this line may switch it off.")
    return Ruling(evidence)


def memory_errors(
    bench: Bench, files: Files, cases: Sequence[CaseT], run: Callable[[CaseT], Outcome]
) -> Ruling:
    try:
        return first_report(files, cases, run, read_memory_error, "AddressSanitizer with UBSan")
    except InconclusiveError:
        require_memory_sanitizer(bench)
        raise


def read_memory_error(files: Files, report: str) -> Ruling | None:
    if undefined := UNDEFINED.search(report):
        stack = [(undefined[1], int(undefined[2])), *_stack(report[undefined.end() :])]
        if undefined[3].startswith("division by zero"):
            return _division_by_zero(files, stack)
        evidence = f"Undefined behaviour: {excerpt(undefined[3], lines=1)}."
        return _located(Ruling(evidence, "memory_error", distinct([innermost(files, stack)])))
    if not (error := ADDRESS_ERROR.search(report)):
        return None
    kind, access = error[1], re.search(r"^(READ|WRITE) of size", report, re.M)
    if kind == "FPE":
        return _division_by_zero(files, _stack(report))
    verb = f"{access[1].lower()}s" if access else "uses"
    evidence = OTHER_ERRORS.get(kind, "It misuses memory")
    if kind in MEANINGS:
        evidence = f"It {verb} {MEANINGS[kind]}"
    if where := re.search(r"is located (\d+ bytes [a-z ]+) (\d+)-byte region", report):
        evidence += f", {where[1]} a block of {where[2]} bytes"
    place = innermost(files, _stack(report))
    origin = innermost(files, _stack(report.partition("allocated by thread")[2]))
    places = [place, origin.saying("allocated here") if place and origin else None]
    ruling = Ruling(f"{evidence} ({kind}).", "memory_error", distinct(places))
    if kind == "stack-overflow":
        return ruling.doubted("The sanitizer itself makes stack frames larger.")
    return _located(ruling)


def read_race(files: Files, report: str) -> Ruling | None:
    if RACE not in report:
        return None
    places = []
    for access in list(ACCESS.finditer(report))[:2]:
        place = innermost(files, _stack(report[access.end() :]))
        places.append(place.saying(f"{access[1].lower()} by one of them") if place else None)
    name = re.search(r"Location is global '(\w[^'\n]{0,80})'", report)
    evidence = (
        f"Two threads use {f'`{name[1]}`' if name else 'the same memory'}, at least one of them "
        "writes, and nothing decides which comes first."
    )
    return _located(Ruling(evidence, "data_race", distinct(places)))


def require_memory_sanitizer(bench: Bench) -> None:
    """Raises MissingToolError unless an empty program runs with it."""
    option = MEMORY_OPTIONS[0]
    argv = ["g++", option, *OPTIONS, "empty.cpp", "-o", "empty"]
    outcome = bench.sandbox.run(
        Job(argv, bench.limits.build, {"empty.cpp": b"int main() {}"}, collect=["empty"])
    )
    if outcome.ok:
        job = Job(["./empty"], bench.start_up_limits, outcome.files, ENVIRONMENT, [LOGS])
        outcome = run_sanitized(bench, job)
    if not outcome.ok:
        raise MissingToolError(f"g++ {option} does not work here: {complaint(outcome)}")


def complaint(outcome: Outcome) -> str:
    lines = "\n".join(reports(outcome)).splitlines()
    return excerpt(next((line for line in lines if line.strip("= ")), "it says nothing"))


def _division_by_zero(files: Files, stack: Iterable[Frame]) -> Ruling:
    places = distinct([innermost(files, stack)])
    return _located(Ruling("Division by zero.", "memory_error", places, advice=NO_DIVISOR))


def _located(ruling: Ruling) -> Ruling:
    return ruling if ruling.places else ruling.doubted("The tool names no line of the hand-in.")


def _stack(text: str) -> Iterator[Frame]:
    """The first stack in the text."""
    if first := FRAME.search(text):
        for path, line in FRAME.findall(text[first.start() :].partition("\n\n")[0]):
            yield path, int(line)
