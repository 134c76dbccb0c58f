"""A failure that may be the compiler's is held for a TA. The emulator stands in for the card."""

from dataclasses import replace

import pytest

from grader.platforms.cuda.emulated import EmulatedRuns
from grader.platforms.cuda.program import CudaProgram
from grader.platforms.rule import UnjudgedError
from reference.reduction.cases import ReductionCase

pytestmark = pytest.mark.slow

SOURCE = """#include <cstdio>
__global__ void kernel() {}
int main() { kernel<<<1, 1>>>(), printf("max: 7\\nmin: 7\\nmedian: 7\\n"); }
"""


def test_only_a_failure_that_goes_with_the_optimiser_is_held(build, monkeypatch):
    program, bench = build("reduction", {"r.cu": SOURCE, "Makefile": "r:\n\tnvcc r.cu -o r"})
    if bench.gpu:
        pytest.skip("a real card cannot be made to miscompute")
    optimised, variant = program.executable.content, type(program.executable).variant

    def on_the_card(self, _, case, job):
        outcome = EmulatedRuns().run(bench, job, case).outcome
        spoilt = outcome.stdout.replace("max: 7", "max: 8")
        return replace(outcome, stdout=spoilt) if job.files[self.name] is optimised else outcome

    monkeypatch.setattr(CudaProgram, "run", on_the_card)
    monkeypatch.setattr(
        type(program.executable), "variant", lambda self, _, options: variant(self, bench, options)
    )
    with_a_card = replace(bench, gpu=object())
    with pytest.raises(UnjudgedError, match="compiler's"):
        program.judge(with_a_card, ReductionCase(values=(7,)))
    assert program.judge(with_a_card, ReductionCase(values=(6,))).reason == "wrong_answer"
