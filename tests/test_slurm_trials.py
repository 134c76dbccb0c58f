"""What a real Slurm does only after minutes, or only with a database behind it."""

import shutil

import pytest
from conftest import write_files
from private_slurm import INSTALLED, PATH, private_slurm, slurm
from test_resuming import SMALL_TIMING, Batch
from test_sandbox import eventually, running
from test_slurm import IN_BWRAP, ON_SLURM, PAUSING, job_in_a_program, pausing_batch, queue

pytestmark = [
    pytest.mark.acceptance,
    pytest.mark.skipif(not INSTALLED, reason="Slurm and munge are not installed"),
]


@pytest.mark.skipif(
    not all(shutil.which(each, path=PATH) for each in ("slurmdbd", "mariadbd")),
    reason="slurmdbd and MariaDB are not installed",
)
def test_an_account_that_may_queue_one_job_gets_the_batch_done(tmp_path):
    batch = Batch(tmp_path, 4, IN_BWRAP + 'slurm.account = "course"\n' + SMALL_TIMING % 2**20)
    with private_slurm(accounting=True):
        slurm("sacctmgr", "-i", "modify", "account", "course", "set", "GrpSubmitJobs=1")
        assert eventually(lambda: "GrpSubmitJobs=1" in slurm("scontrol", "show", "assoc_mgr"))
        batch.grade(*ON_SLURM, "--detach", timed=True)
        assert queue("%a") == ["course"]
        done = batch.grade(*ON_SLURM, timed=True)
    assert done == [*(f"checking s0{n}" for n in range(4)), "timing s00", "timing s03"]


def test_a_job_at_its_time_limit_goes_on_without_a_living_grader(tmp_path):
    batch = Batch(tmp_path, 0, IN_BWRAP + "slurm.checking.minutes = 3\nslurm.checking.jobs = 1")
    write_files(batch.hand_ins, {f"s0{n}/scan.cpp": PAUSING for n in range(6)})  # 30 s each
    with private_slurm():
        batch.grade(*ON_SLURM, "--detach")
        (job,) = queue()
        assert eventually(lambda: "Restarts=1" in slurm("scontrol", "show", "job", job), 200)
        assert eventually(lambda: not queue(), 400)
        assert len(list(batch.run.glob("slurm/checking/*.json"))) == 6
        batch.grade(*ON_SLURM)
    assert set(batch.marks().values()) == {("40", "")}


@pytest.mark.parametrize("mishap", ["preemption", "node failure"])
def test_a_job_that_loses_its_node_costs_no_marks(tmp_path, mishap):
    batch = pausing_batch(tmp_path)
    with private_slurm():
        batch.grade(*ON_SLURM, "--detach")
        (job,) = job_in_a_program()
        if mishap == "preemption":
            slurm("srun", "--partition=urgent", "--exclusive", "true")
        else:
            slurm("scontrol", "update", "NodeName=node1", "State=DOWN", "Reason=trial")
            assert eventually(lambda: not running("1.0625"))
            slurm("scontrol", "update", "NodeName=node1", "State=RESUME")
        assert "Restarts=1" in slurm("scontrol", "show", "job", job)
        batch.grade(*ON_SLURM)
    assert batch.marks() == {"s00": ("40", "")}
