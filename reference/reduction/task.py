"""The three answers: printed by a program that reads a file, or returned by a Python function."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.api import (
    Failure,
    Files,
    FunctionTask,
    Outcome,
    Results,
    Task,
    Trial,
    Watched,
    arrays,
    endings,
)
from reference.reduction.cases import HANDOUT_SIZES, HIGHEST, ReductionCase
from reference.reduction.oracle import Expected, expected_answers
from reference.reduction.output import QUANTITIES, Reading, other_numbers, read_answers

DATA_FILE = "numbers.txt"


class ReductionTask(Task[ReductionCase]):
    watched_sizes = Watched(*HANDOUT_SIZES)
    size_per_time_limit = 100_000
    spare_argument = "256"  # a block's size
    arguments_in_words = "the file and the count"
    prints_phases = True

    def size_in_words(self, size: int) -> str:
        return f"{size:,} numbers"

    def bytes_moved(self, size: int) -> int:
        return 4 * size

    def timed_case(self, trial: Trial) -> ReductionCase:
        recipe = arrays.Recipe(
            size=trial.size, pattern="spread", low=0, high=HIGHEST, key=trial.seed
        )
        return ReductionCase(values=recipe)

    def watched_case(self, size: int, workers: int) -> ReductionCase:
        """Return an input without 0, which a kernel could also find in unset memory."""
        recipe = arrays.Recipe(size=size, pattern="spread", low=1, high=HIGHEST, key=0)
        return ReductionCase(values=recipe)

    def command_line(self, case: ReductionCase) -> Sequence[str]:
        return [DATA_FILE, str(case.size)]

    def input_files(self, case: ReductionCase) -> Files:
        return {DATA_FILE: _data_file(case)}

    def judge_output(self, outcome: Outcome, case: ReductionCase) -> Failure | None:
        readings, answers = read_answers(outcome.printed), expected_answers(case.array())
        # A right answer that is printed in a form that was not understood is for a TA.
        doubts = {}
        for quantity, expected in answers.items():
            if not any(expected.accepts(reading.value) for reading in readings[quantity]):
                near = other_numbers(outcome.printed, quantity, readings)
                if right := next((each for each in near if expected.accepts(each.value)), None):
                    doubts[quantity] = [right]
        if missing := [quantity for quantity, found in (readings | doubts).items() if not found]:
            return endings.no_answer(outcome, " or ".join(missing))
        failure = _judge_readings(readings | doubts, answers)
        if doubts and not failure:
            message = (
                f"The right {' and '.join(doubts)} appears, but it is unclear what it stands for."
            )
            return endings.ambiguous(message, (found[0].line for found in doubts.values()))
        return failure


class SummarizeTask(FunctionTask[ReductionCase], ReductionTask):
    function = "summarize"
    parameters = ("values",)
    results = dict.fromkeys((1, 2, 3), np.float64)

    def arguments(self, case: ReductionCase) -> Sequence[NDArray[Any]]:
        return [case.array().astype(np.int32)]

    def judge_results(self, results: Results, case: ReductionCase) -> Failure | None:
        values = (Decimal(str(each.item()).removesuffix(".0")) for each in results)
        readings = {name: [Reading(v, "")] for name, v in zip(QUANTITIES, values, strict=True)}
        return _judge_readings(readings, expected_answers(case.array()))


@lru_cache(maxsize=32)
def _data_file(case: ReductionCase) -> bytes:
    return case.listing().encode()


def _judge_readings(
    readings: Mapping[str, Sequence[Reading]], expected: Mapping[str, Expected]
) -> Failure | None:
    wrong = [
        quantity
        for quantity, found in readings.items()
        if not any(expected[quantity].accepts(reading.value) for reading in found)
    ]
    if wrong:
        return Failure(
            reason="wrong_answer",
            message=f"Wrong {' and '.join(wrong)}.",
            expected=", ".join(f"{quantity} {expected[quantity].value}" for quantity in wrong),
            got=", ".join(f"{quantity} {readings[quantity][0].value}" for quantity in wrong),
            symptom=wrong[0],
        )
    for quantity, found in readings.items():
        if not all(expected[quantity].accepts(reading.value) for reading in found):
            message = f"The output gives different values for the {quantity}. One is right."
            return endings.ambiguous(message, (reading.line for reading in found))
    return None
