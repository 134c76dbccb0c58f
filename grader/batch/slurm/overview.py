"""Looking at a run's jobs, and cancelling them. Neither waits for a grader that holds the run."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.batch.slurm import cluster
from grader.batch.slurm.spool import STAGES, Spool, Submitted
from grader.text import counted


def queue_in_words(jobs: Mapping[str, Submitted], states: Mapping[str, cluster.State]) -> str:
    def words(state: cluster.State) -> str:
        if state.name != "PENDING":
            return state.name.lower()
        return "waiting" if state.reason == "None" else f"waiting ({state.reason})"

    counts = Counter((job.stage, words(states[id])) for id, job in jobs.items())
    parts = (f"{counted(n, f'{stage} job')} {what}" for (stage, what), n in sorted(counts.items()))
    return f"Slurm: {', '.join(parts) or 'no jobs'}."


def describe_run(run: Path) -> Iterator[str]:
    spool = Spool(run)
    jobs = spool.jobs()
    if not (jobs or spool.tasks()):
        yield f"{run} has no work on a cluster."
        return
    cluster.require_slurm()
    states = cluster.states(spool.job_name)
    live = {id: job for id, job in jobs.items() if id in states and not states[id].has_ended}
    yield queue_in_words(live, states)
    checked, timed = map(spool.done, STAGES)
    tasks = {task for job in jobs.values() for task in job.tasks} | checked
    yield f"{len(checked):,} of {counted(len(tasks), 'hand-in')} checked, and {len(timed):,} timed."
    yield "The command that submitted them collects the results, and submits what is left."


def cancel_run(run: Path) -> int:
    """How many jobs there were. What they have finished stays in the spool."""
    spool = Spool(run)
    if not spool.path.is_dir():
        return 0
    cluster.require_slurm()
    live = [id for id, state in cluster.states(spool.job_name).items() if not state.has_ended]
    spool.note_cancelled()
    cluster.cancel(live)
    return len(live)
