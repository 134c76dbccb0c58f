"""Functions that turn the `Outcome` of a bad run into a `Failure` that explains it.

Use `no_answer` if the output holds no answer, `ambiguous` if a TA must read the output, and
`failure` for a reason and a message of your own.

Example:
    def judge_output(self, outcome, case):
        if "sum" not in outcome.stdout:
            return endings.no_answer(outcome, "sum")
"""

import signal
from collections.abc import Iterable

from grader.model.results import Failure
from grader.sandbox import STDIN, Ending, Job, Outcome
from grader.util.text import excerpt

SIGNAL_MEANINGS = {
    signal.SIGSEGV: "a segmentation fault: it used memory that is not its own",
    signal.SIGBUS: "a bus error: it used memory that is not its own",
    signal.SIGFPE: "an arithmetic fault, usually a division by zero",
    signal.SIGABRT: "an abort: an uncaught exception, a failed assertion or a damaged heap",
    signal.SIGILL: "an illegal instruction, often a function that ends without `return`",
}


def stopped(outcome: Outcome, subject: str = "The program") -> Failure | None:
    """Return the failure of a run that exceeded a limit or died of a signal, or else None."""
    limits = outcome.limits
    passed = {
        Ending.TIMEOUT: f"did not finish within {round(limits.seconds, 1):g} s",
        Ending.READS_INPUT: "waits on standard input, which is empty",
        Ending.OUT_OF_MEMORY: f"used more than {limits.memory_mb} MB of memory",
        Ending.OUTPUT_LIMIT: f"printed more than {limits.output_kb} kB",
        Ending.PROCESS_LIMIT: f"started more than {limits.processes} processes and threads",
        Ending.DISK_LIMIT: f"wrote more than {limits.disk_mb} MB of files",
    }
    if outcome.ending in passed:
        return failure(outcome, outcome.ending.value, f"{subject} {passed[outcome.ending]}.")
    return killed(outcome, -outcome.status, subject) if outcome.status < 0 else None


def killed(outcome: Outcome, number: int, subject: str) -> Failure:
    meaning = {int(each): text for each, text in SIGNAL_MEANINGS.items()}.get(number)
    died = failure(outcome, "crashed", f"{subject} died of {meaning or f'signal {number}'}.")
    return died.model_copy(update={"symptom": symptom_of(number)})


def symptom_of(number: int) -> str:
    return f"signal {number:d}"


def no_answer(outcome: Outcome, missing: str, expected: str | None = None) -> Failure:
    """The failure of a run that ended by itself without giving an answer."""
    if outcome.status:
        message = f"The program exited with status {outcome.status} and gave no {missing}."
        return failure(outcome, "crashed", message, expected)
    if not outcome.stdout.strip():
        return failure(outcome, "wrong_answer", f"The program gave no {missing}.", expected)
    message = f"No {missing} was found in the output."
    return failure(outcome, "unreadable_output", message, expected)


def unless_printed(outcome: Outcome, text: str) -> Failure | None:
    """Return a failure unless one of the grader's own test programs has printed `text`."""
    missed = None if text in outcome.stdout else no_answer(outcome, "right answer", text)
    return stopped(outcome) or missed


def minding_input(job: Job, outcome: Outcome, found: Failure | None) -> Failure | None:
    """Add to a failure that the run read standard input.

    That is the reason if it gave no answer.
    """
    if not (found and outcome.read_input) or found.flagged or found.reason == "reads_input":
        return found
    if STDIN in job.files:
        cause = "Only rank 0 is given standard input, and another rank reads it."
    else:
        cause = "It reads standard input, but this assignment provides none."
    message = f"{cause} {found.message}"
    reason = found.reason if found.got else "reads_input"
    return found.model_copy(update={"reason": reason, "message": message})


def needs_argument(found: Failure, command: str, allowed: str) -> Failure:
    message = (
        f"It works only with a further argument, as in `{command}`. The handout requires just "
        f"{allowed}, so give that argument a default."
    )
    return found.model_copy(update={"reason": "needs_argument", "message": message})


def ambiguous(message: str, lines: Iterable[str]) -> Failure:
    output = excerpt("\n".join(dict.fromkeys(lines)))
    return Failure(reason="ambiguous_output", message=message, output=output, flagged=True)


def failure(outcome: Outcome, reason: str, message: str, expected: str | None = None) -> Failure:
    output = excerpt(outcome.printed) or None
    return Failure(reason=reason, message=message, expected=expected, output=output)
