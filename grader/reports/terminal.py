"""Feedback for one student. Text is never read as Rich's markup."""

from collections.abc import Iterator
from itertools import groupby, islice

from rich.text import Text

from grader.model.results import CheckResult, Failure, Record, Score
from grader.reports.causes import Cause, causes
from grader.reports.decisions import decisions
from grader.reports.documentation import documentation_lines
from grader.reports.layout import field, headline, place_lines, points_text, quoted
from grader.reports.performance import performance_lines
from grader.util.text import counted, number


def feedback(record: Record) -> Text:
    return Text("\n").join(_feedback_lines(record))


def feedback_text(record: Record) -> str:
    return feedback(record).plain


def explanation(record: Record, check: CheckResult) -> str:
    return Text("\n").join(_check_lines(record, check)).plain


def verdict_on_case(title: str, case: str, failure: Failure | None) -> Text:
    if failure is None:
        return Text("\n").join([headline("passed", title, ""), *field("input", case)])
    first = headline("flagged" if failure.flagged else "failed", title, "")
    return Text("\n").join([first, *_failure_lines(case, failure)])


def _failure_lines(case: str, failure: Failure) -> Iterator[Text]:
    yield from field("input", case)
    yield from field("expected", failure.expected)
    yield from field("got", failure.got)
    yield from field("problem", failure.message)
    yield from quoted("output", failure.output)


def _feedback_lines(record: Record) -> Iterator[Text]:
    yield Text(f"{record.assignment}: {record.student}\n", style="bold")
    if record.fault:
        yield Text("The grader or its machine failed. This costs no marks.", style="bold yellow")
        yield from quoted("fault", record.fault)
    found = causes(record)
    cause_of = {check.id: each for each in found for check in each.checks}
    if first := found[0].lead if found else None:
        yield Text("Start here", style="bold")
        yield from _check_lines(record, first, found[0])
        if first.rivals:
            yield from field("hint", "Keep just one of them, or name it: `grader check FILE`.")
        if first.kind:
            yield from field("check", f"`grader check --check {first.id}` runs just this check")
        yield Text("\nEvery check", style="bold")
    yield from hand_in_lines(record)
    for why, group in groupby(
        record.checks, lambda check: check.status == "skipped" and check.message
    ):
        checks = list(group)
        if why:
            points = [record.check_points[c.id] for c in checks if c.id in record.check_points]
            lost = Score(score=0, max=sum(each.max for each in points), state="final")
            right = "pending" * any(check.is_pending for check in checks)
            right = points_text(lost) if checks[0].blocked_by else right
            yield headline("skipped", f"{counted(len(checks), 'check')}: {why}", right)
            continue
        for check in checks:
            cause = cause_of.get(check.id)
            follows = cause is not None and check is not cause.lead
            lines = _check_lines(record, check, cause)
            yield from islice(lines, 1 if follows or check is first else None)
            if cause and follows:
                yield from field("cause", f'The same as under "{cause.lead.title}".')
    yield Text()
    if performance := list(performance_lines(record)):
        yield from [*performance, Text()]
    if record.documentation:
        yield from [*documentation_lines(record.documentation), Text()]
    if decided := list(decisions(record)):
        yield from (line for each in decided for line in quoted(*each))
        yield Text()
    totals = {"total": record.total} if record.total.state != "pending" or record.penalties else {}
    for name, score in (record.sections | totals).items():
        state = f"   {score.state}" * (score.state != "final") + f": {score.why}" * bool(score.why)
        earned = "-" if score.score is None else number(score.score)
        yield Text.assemble((f"{name:<14}{earned:>6} / {number(score.max)}", "bold"), state)


def hand_in_lines(record: Record) -> Iterator[Text]:
    for note in [*record.preparation.notes, *record.notes]:
        yield from quoted("note", note)
    made = [*record.preparation.patches, *record.repairs]
    for name in dict.fromkeys(repair.id for repair in made):
        repairs = [repair for repair in made if repair.id == name]
        points = record.deductions.get(name)
        yield headline("repaired", name, f"-{number(points)}" if points else "no deduction")
        yield from field("why", repairs[0].about)
        yield from quoted("before", repairs[0].cause)
        yield from quoted("change", "\n".join(dict.fromkeys(each.change for each in repairs)))


def _check_lines(record: Record, check: CheckResult, cause: Cause | None = None) -> Iterator[Text]:
    kind = " (edge)" if check.kind == "edge" else ""
    points = "" if check.kind == "advice" else points_text(record.check_points.get(check.id))
    yield headline("advice" if check.is_advice else check.status, check.title + kind, points)
    fix, example = (cause.fix, cause.example or check) if cause else ([], check)
    if not check.smallest:
        yield from field("seen" if check.status == "passed" else "problem", check.message)
        yield from place_lines(check.places)
        yield from quoted("output", check.output)
    if example.smallest and example.found:
        failure = example.smallest.failure.model_copy(update={"message": example.message})
        yield from _failure_lines(example.smallest.input, failure)
        yield from place_lines(example.places)
        if example.found.input != example.smallest.input:
            yield from field("found at", example.found.input)
    yield from place_lines(fix, "mend")
    yield from field("hint", None if fix and check.smallest else check.advice)
    if check.same_bug_as:
        yield from field("marks", f"Not charged again: {check.same_bug_as} shows the same bug.")
    if example.reproducer:
        yield Text.assemble((f"  {'repeat':<10}", "dim"), example.reproducer)
