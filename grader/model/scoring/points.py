"""Points for each check, benchmark and section."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from grader.model.course import (
    AssignmentSettings,
    BenchmarkSettings,
    CheckSettings,
    Course,
    RubricItem,
    RuleSettings,
    Timing,
)
from grader.model.interval import ROUNDS_FOR_AN_INTERVAL, Interval
from grader.model.marks import Mark
from grader.model.results import (
    BenchmarkResult,
    BenchmarkScore,
    CheckResult,
    Findings,
    Penalty,
    Record,
    RubricScore,
    Score,
    State,
    Untimed,
)
from grader.model.scoring.curve import doubt, moved, settings_for, share_earned
from grader.model.scoring.decisions import flags_of, rejections
from grader.model.scoring.lateness import free_days_after, lateness
from grader.model.scoring.standing import Standing
from grader.util.text import counted

Weighted = CheckSettings | RuleSettings | BenchmarkSettings | RubricItem
UNMARKED, UNMARKED_WHY = Standing(), "a TA marks this"
RACED = "it has a data race, so a GPU may give other answers than the emulator"
FROM_LEAST_SETTLED: tuple[State, ...] = ("pending", "provisional", "final")


def score(findings: Findings, course: Course, standing: Standing = UNMARKED) -> Record:
    settings = course.assignments[findings.assignment]
    flags = flags_of(findings, standing, settings.deadline)
    overrides = standing.of_kind("override")
    forfeits = {name: mark for mark in rejections(flags) for name in mark.items}

    def decided(name: str, measured: Score) -> Score:
        mark = overrides.get(name) or forfeits.get(name)
        return _given(mark, measured.max) if mark else measured

    checks = {name: decided(name, each) for name, each in _check_points(findings, settings)}
    benchmarks = {name: decided(name, each) for name, each in _timed_points(findings, course)}
    rubric, documentation = _documentation(standing, settings)
    deductions = _deductions(findings, course, standing)
    correctness = _section(checks.values(), settings.sections.correctness)
    untimed = _pending(settings.sections.performance, "the course has set no benchmark")
    sections = {
        "correctness": _less(correctness, sum(deductions.values())),
        "performance": _section(benchmarks.values() or [untimed], settings.sections.performance),
        "documentation": documentation,
    }
    sections = {name: _rounded(decided(name, each)) for name, each in sections.items()}
    parts: dict[str, Mapping[str, Score]]
    parts = {"correctness": checks, "performance": benchmarks, "documentation": rubric}
    so_far = {name: _sum_so_far(each.values()) for name, each in parts.items()}
    so_far["correctness"] = _less(so_far["correctness"], sum(deductions.values()))
    total = _total([(each, so_far[name]) for name, each in sections.items()])
    late = lateness(standing, settings.deadline)
    penalties = [
        Penalty(points=mark.points, why=mark.signature) for mark in rejections(flags) if mark.points
    ]
    free = free_days_after(standing, settings.deadline)
    forgiven = free.spent if free else 0
    if late and late.days > forgiven and (daily := settings.deadline.daily_penalty):
        points = round(total.max * min(1, daily * (late.days - forgiven)), 2)
        why = f"{counted(late.days, 'day')} late" + f", {forgiven} of them free" * bool(forgiven)
        penalties.append(Penalty(points=points, why=why))
    measured = {name: getattr(findings, name) for name in Findings.model_fields}
    if fix := findings.suggested_fix:
        earned = (each.max if n in fix.mends else each.score or 0 for n, each in checks.items())
        would_earn = round(max(0, sum(earned) - sum(deductions.values())), 2)
        measured["suggested_fix"] = fix.model_copy(update={"correctness": would_earn})
    gains = {each.id: each.reference_gain for each in findings.benchmarks}
    curves = {name: moved(settings.benchmarks[name], gains.get(name, 1)) for name in benchmarks}
    return Record(
        **measured,
        name=standing.name,
        sections=sections,
        check_points={name: _rounded(points) for name, points in checks.items()},
        benchmark_points={
            name: BenchmarkScore(
                **dict(_rounded(points)),
                full_marks=curves[name].full_marks,
                no_marks=curves[name].no_marks,
            )
            for name, points in benchmarks.items()
        },
        deductions=deductions,
        rubric_points=rubric,
        marks=list(standing.marks),
        flags=flags,
        lateness=late,
        late_days=free,
        penalties=penalties,
        total=_rounded(decided("total", _less(total, sum(each.points for each in penalties)))),
    )


def total_without_work(settings: AssignmentSettings, standing: Standing) -> Score:
    most, mark = settings.sections.total, standing.of_kind("override").get("total")
    return _rounded(_given(mark, most)) if mark else _pending(most, "there is no result")


def rubric_shares(settings: AssignmentSettings) -> dict[str, float]:
    return _shares(settings.enabled_rubric, settings.sections.documentation)


def most_points(settings: AssignmentSettings, inapplicable: Collection[str]) -> dict[str, float]:
    """Return the maximum points of everything whose score can be overridden."""
    sections = dict(settings.sections)
    return {
        "total": sum(sections.values()),
        **sections,
        **_check_shares(settings, inapplicable),
        **_shares(settings.enabled_benchmarks, settings.sections.performance),
    }


def _check_shares(settings: AssignmentSettings, inapplicable: Collection[str]) -> dict[str, float]:
    rules = {
        name: each for name, each in settings.enabled_rules.items() if name not in inapplicable
    }
    weighted: dict[str, Weighted] = {**settings.enabled_checks, **rules}
    return _shares(weighted, settings.sections.correctness)


def _check_points(findings: Findings, settings: AssignmentSettings) -> Iterator[tuple[str, Score]]:
    checks = {check.id: check for check in findings.checks}
    for name, most in _check_shares(settings, findings.inapplicable).items():
        points = _check_score(checks.get(name), most)
        if points.state == "final" and name in findings.left_to_chance:
            points = points.model_copy(update={"state": "provisional", "why": RACED})
        yield name, points


def _timed_points(findings: Findings, course: Course) -> Iterator[tuple[str, Score]]:
    settings = course.assignments[findings.assignment]
    timed = {benchmark.id: benchmark for benchmark in findings.benchmarks}
    lifted = {
        check.id for check in findings.checks if check.kind and not settings.is_core(check.id)
    }
    untimed = {each.id: each for each in findings.untimed if each.blocked_by not in lifted}
    for name, most in _shares(settings.enabled_benchmarks, settings.sections.performance).items():
        if name in timed:
            yield name, _timed_score(timed[name], settings, course.timing, most)
        else:
            yield name, _untimed_score(untimed.get(name), most)


def _documentation(
    standing: Standing, settings: AssignmentSettings
) -> tuple[dict[str, RubricScore], Score]:
    """Score documentation.

    An overall mark counts unless every item has a mark of its own. Even then it counts if it was
    given later.
    """
    marks, most = standing.of_kind("documentation"), settings.sections.documentation
    items = {
        name: _given(marks[name], share) if name in marks else _pending(share, UNMARKED_WHY)
        for name, share in rubric_shares(settings).items()
    }
    section = _section(items.values() or [_pending(most, UNMARKED_WHY)], most)
    if "documentation" in marks and (section.score is None or [*marks][-1] == "documentation"):
        return {}, _given(marks["documentation"], most)
    about = {name: settings.rubric[name].about for name in items}
    return {n: RubricScore(**dict(_rounded(s)), about=about[n]) for n, s in items.items()}, section


def _deductions(findings: Findings, course: Course, standing: Standing) -> dict[str, float]:
    prices = {name: each.deduct for name, each in course.building.repairs.items()}
    prices |= {name: mark.points or 0 for name, mark in standing.of_kind("patch").items()}
    made = (repair.id for repair in [*findings.preparation.patches, *findings.repairs])
    return {name: prices[name] for name in made if name in prices}


def _given(mark: Mark, most: float) -> Score:
    return Score(score=mark.share_of(most), max=most, state="final", set_by=mark.signature)


def _less(points: Score, taken: float) -> Score:
    left = None if points.score is None else max(0, points.score - taken)
    return points.model_copy(update={"score": left})


def _shares(entries: Mapping[str, Weighted], points: float) -> dict[str, float]:
    total = sum(entry.weight for entry in entries.values()) or 1
    return {name: points * entry.weight / total for name, entry in entries.items()}


def _check_score(check: CheckResult | None, most: float) -> Score:
    if check is None:
        return _pending(most, "not checked")
    if check.status == "skipped" and not check.blocked_by:
        return _pending(most, check.message)
    kept = check.status in ("passed", "flagged") or check.same_bug_as is not None
    return Score(score=most * (kept and not check.blocked_by), max=most, state="final")


def _untimed_score(untimed: Untimed | None, most: float) -> Score:
    if untimed and untimed.forfeited:
        return Score(score=0, max=most, state="final")
    return _pending(most, untimed.message if untimed else "not timed")


def _timed_score(
    result: BenchmarkResult, settings: AssignmentSettings, timing: Timing, most: float
) -> Score:
    benchmark, reasons = settings_for(result, settings), []
    in_doubt = doubt(result, settings) > timing.noisy
    if result.baseline_ratio:
        reasons.append("an estimate from the baseline")
    if result.cores < benchmark.cores:
        cores = counted(result.cores, "core")
        reasons.append(f"timed on {cores}, where the course uses {benchmark.cores}")
    if result.size != benchmark.size:
        reasons.append(f"timed at size {result.size:,}, where the course uses {benchmark.size:,}")
    if result.neighbours > timing.neighbours:
        reasons.append(f"noisy: other processes kept {result.neighbours:.1f} of the cores busy")
    elif result.gpu_shared:
        reasons.append("noisy: another process was using the GPU")
    elif len(result.rounds) < (ROUNDS_FOR_AN_INTERVAL if in_doubt else timing.min_rounds):
        reasons.append(f"timed for only {counted(len(result.rounds), 'round')}")
    elif in_doubt:
        reasons.append(f"noisy: the ratio is known only to ±{Interval.of(result).spread:.0%}")
    why = "; ".join(reasons) or None
    points = most * share_earned(result.ratio, benchmark)
    return Score(score=points, max=most, state="provisional" if why else "final", why=why)


def _section(parts: Iterable[Score], most: float) -> Score:
    """Sum a section. It has no score while a part is pending, or it would look like a low mark."""
    counting = [part for part in parts if part.max]
    state = _least_settled(counting)
    why = next((part.why for part in counting if part.state == state), None)
    points = None if state == "pending" else sum(part.score or 0 for part in counting)
    return _rounded(Score(score=points, max=most, state=state, why=why))


def _sum_so_far(parts: Iterable[Score]) -> Score:
    known = [part.score for part in parts if part.score is not None and part.max]
    return Score(score=sum(known) if known else None, max=0, state="pending")


def _total(sections: list[tuple[Score, Score]]) -> Score:
    """Each section comes with the sum of its judged parts, which counts while it is pending."""
    scores = (parts.score if own.score is None else own.score for own, parts in sections if own.max)
    known, wholes = [each for each in scores if each is not None], [own for own, _ in sections]
    most = sum(section.max for section in wholes)
    return _rounded(
        Score(score=sum(known) if known else None, max=most, state=_least_settled(wholes))
    )


def _least_settled(parts: Iterable[Score]) -> State:
    return min((part.state for part in parts), key=FROM_LEAST_SETTLED.index, default="final")


def _pending(most: float, why: str) -> Score:
    return Score(score=None, max=most, state="pending", why=why)


def _rounded(points: Score) -> Score:
    earned = None if points.score is None else round(float(points.score), 2)
    return points.model_copy(update={"score": earned, "max": round(points.max, 2)})
