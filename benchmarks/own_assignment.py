"""Check that a declared function's score repeats, and that caching its answers gains nothing.

python -m benchmarks.own_assignment [COURSE_FILE]
"""

import sys
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks.side_by_side import ROOT, Target, console, print_targets
from grader.actions.planning import valid_course
from grader.intake import HandIn
from grader.judging import Plan, Timer, check_hand_in, make_plan
from grader.judging.examples import example_hand_ins
from grader.model.scoring import score

REGRADES, CACHED_REGRADES, BAND = 10, 3, 3


def regraded(plan: Plan, hand_in: HandIn, times: int) -> list[float]:
    """Return the scores of several regrades, each with a new seed and a rebuilt reference."""
    checked, scores = check_hand_in(plan.narrowed(["ordinary"]), hand_in), []
    for seed in range(times):
        findings = Timer(replace(plan, seed=seed)).time(hand_in, checked)
        performance = score(findings, plan.course).sections["performance"]
        scores.append(performance.score or 0)
        ratio = findings.benchmarks[0].ratio
        console.print(
            f"{hand_in.student:<8} {scores[-1]:5.2f} at {ratio:.2f}x  {performance.why or ''}"
        )
    return scores


def main() -> None:
    config = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "examples" / "grader.toml"
    plan = make_plan(valid_course(config), "matmul", seed=0)
    with example_hand_ins(config.parent / "submissions" / "matmul") as examples:
        by_name = {hand_in.student: hand_in for hand_in, _ in examples}
        honest = regraded(plan, by_name["right"], REGRADES)
        cached = regraded(plan, by_name["cached"], CACHED_REGRADES)
    targets = [
        Target(f"spread of {REGRADES} regrades", max(honest) - min(honest), at_most=BAND, unit=""),
        Target("gain from caching", median(cached) - max(honest), at_most=0, unit=" points"),
    ]
    print_targets(targets)
    sys.exit(any(target.verdict == "MISSED" for target in targets))


if __name__ == "__main__":
    main()
