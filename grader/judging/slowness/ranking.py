"""Ranking the causes of slowness that were found, and adding them to the findings."""

import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from grader.model.results import Findings, Profile, Slowdown
from grader.platforms.profiling.finding import Finding
from grader.platforms.profiling.sampling import UnprofiledError


class Diagnosed(NamedTuple):
    profile: Profile
    slowdowns: Sequence[Slowdown] = ()


def slowdowns(program: str, found: Iterable[Finding], seconds: float) -> list[Slowdown]:
    return [
        Slowdown(
            cause=each.cause,
            program=program,
            places=list(each.places),
            evidence=each.evidence,
            advice=each.advice,
            seconds=each.share * seconds,
            share=round(each.share, 3),
        )
        for each in sorted(found, key=lambda each: -each.share)
    ]


def undiagnosed(program: str, error: Exception) -> Diagnosed:
    # Any other error's message may quote the reference, so it is not shown.
    why = str(error) if isinstance(error, UnprofiledError) else f"{type(error).__name__} arose."
    return Diagnosed(Profile(program=program, summary=f"Its speed was not looked into. {why}"))


def with_diagnosis(findings: Findings, diagnosed: Sequence[Diagnosed], started: float) -> Findings:
    """Add these diagnoses. Those of other programs stay, as when one benchmark is regraded."""
    fresh = {each.profile.program for each in diagnosed}
    found = [each for each in findings.diagnosis if each.program not in fresh]
    found += [slowdown for each in diagnosed for slowdown in each.slowdowns]
    profiles = [each for each in findings.profiles if each.program not in fresh]
    seconds = round(time.monotonic() - started, 2)
    return findings.model_copy(
        update={
            "diagnosis": sorted(found, key=lambda each: -each.seconds),
            "cost": findings.cost.model_copy(update={"diagnosis_seconds": seconds}),
            "profiles": profiles + [each.profile for each in diagnosed],
        }
    )
