"""Every point that a student has lost, each under the one cause that cost it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from statistics import median

from grader.model.results import Record
from grader.reports.causes import Cause, causes, lost
from grader.reports.performance import milliseconds
from grader.util.text import counted, listed, number


@dataclass(frozen=True)
class Loss:
    title: str
    points: float
    why: str = ""
    cause: Cause | None = None


def losses(record: Record) -> list[Loss]:
    """Return the losses, which add up to the missing points, apart from pending marks
    and rounding.
    """
    found: list[Loss] = []
    for name, parts in (
        ("correctness", _of_correctness(record)),
        ("performance", _of_performance(record)),
        ("documentation", _of_parts(record)),
    ):
        section = record.sections[name]
        if section.set_by:
            found += [Loss(name, lost(section), f"Set by {section.set_by}")]
        else:
            found += parts
    if record.total.set_by:
        found = [Loss("the total", lost(record.total), f"Set by {record.total.set_by}")]
    else:
        earned = sum(each.score or 0 for each in record.sections.values())
        found += _capped([Loss(each.why, each.points) for each in record.penalties], earned)
    return [each for each in found if each.points > 0]


def _capped(deductions: list[Loss], earned: float) -> Iterator[Loss]:
    for each in deductions:
        yield Loss(each.title, min(each.points, earned), each.why)
        earned = max(0, earned - each.points)


def _of_correctness(record: Record) -> Iterator[Loss]:
    points = {name: each for name, each in record.check_points.items() if lost(each)}
    measured = [c for c in record.checks if c.id in points and not points[c.id].set_by]
    for cause in causes(record):
        names = {check.id for check in cause.checks}
        own = [check.id for check in measured if (check.blocked_by or check.id) in names]
        untimed = _forfeited(record, names)
        why = []
        if held_up := set(own) - names:
            why.append(f"So {counted(len(held_up), 'further check')} could earn nothing.")
        if untimed:
            why.append(
                f"Of these points, {number(sum(untimed.values()))} are for speed, since it cannot "
                "be timed until this is mended."
            )
        cost = sum(lost(points.pop(name)) for name in own) + sum(untimed.values())
        yield Loss(cause.lead.title, cost, " ".join(why), cause)
    titles = {check.id: check.title for check in record.checks}
    for name, score in points.items():
        yield Loss(
            titles.get(name, name), lost(score), f"Set by {score.set_by}" * bool(score.set_by)
        )
    about = {each.id: each.about for each in [*record.preparation.patches, *record.repairs]}
    repairs = [
        Loss(f"repair {name}", cost, about[name]) for name, cost in record.deductions.items()
    ]
    yield from _capped(repairs, sum(each.score or 0 for each in record.check_points.values()))


def _forfeited(record: Record, blockers: Collection[str]) -> dict[str, float]:
    """The points for speed that go on the card of a failed check."""
    if record.sections["correctness"].set_by or record.sections["performance"].set_by:
        return {}
    held_up = (each.id for each in record.untimed if each.blocked_by in blockers)
    scores = {name: record.benchmark_points.get(name) for name in held_up}
    return {
        name: lost(each) for name, each in scores.items() if each and lost(each) and not each.set_by
    }


def _of_performance(record: Record) -> Iterator[Loss]:
    timed = {each.id: each for each in record.benchmarks}
    untimed, forfeits = (
        {each.id: each.message for each in record.untimed},
        defaultdict[str, list[str]](list),
    )
    on_other_cards = _forfeited(record, {check.id for check in record.failed})
    for name, score in record.benchmark_points.items():
        if score.set_by:
            yield Loss(f"speed: {name}", lost(score), f"Set by {score.set_by}")
        elif result := timed.get(name):
            seconds = milliseconds(median(each.submission for each in result.rounds))
            why = (
                f"It took {seconds}, which is {'an estimated ' * bool(result.baseline_ratio)}"
                f"{result.ratio:.2f}x the reference's time. "
                f"Full marks go up to {number(score.full_marks or 0)}x, "
                f"and none from {number(score.no_marks or 0)}x."
            )
            yield Loss(f"speed: {name}", lost(score), why)
        elif lost(score) and name not in on_other_cards:
            forfeits[untimed[name]].append(name)
    for why, names in forfeits.items():
        points = sum(lost(record.benchmark_points[name]) for name in names)
        yield Loss(f"speed: {listed(names)}", points, f"It earns nothing for speed, because {why}.")


def _of_parts(record: Record) -> Iterator[Loss]:
    for name, score in record.rubric_points.items():
        yield Loss(f"documentation: {name}", lost(score), f"{score.about} Marked by {score.set_by}")
