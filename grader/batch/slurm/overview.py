"""Looking at a run's jobs, and cancelling them. Neither waits for the run's grader."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from grader.batch.slurm import cluster
from grader.batch.slurm.spool import STAGES, Spool, Submitted
from grader.store.orders import open_orders, save_orders
from grader.util.errors import MachineError
from grader.util.text import counted


def queue_in_words(jobs: Mapping[str, Submitted], states: Mapping[str, cluster.JobState]) -> str:
    def words(state: cluster.JobState) -> str:
        if state.name != "PENDING":
            return state.name.lower()
        return "waiting" if state.reason == "None" else f"waiting ({state.reason})"

    counts = Counter((job.stage, words(states[id])) for id, job in jobs.items())
    parts = (f"{counted(n, f'{stage} job')} {what}" for (stage, what), n in sorted(counts.items()))
    return f"Slurm: {', '.join(parts) or 'no jobs'}."


def describe_run(run: Path) -> Iterator[str]:
    spool, orders = Spool(run), open_orders(run)
    jobs = spool.jobs()
    if not (jobs or orders):
        yield f"{run} has no work on a cluster."
        return
    states = cluster.states(spool.job_name) if _has_slurm(spool) else {}
    live = {id: job for id, job in jobs.items() if id in states and not states[id].has_ended}
    yield queue_in_words(live, states)
    if former := spool.before_a_move():
        yield f"The run was moved from {former.run}. The next command replaces its jobs."
    done = [spool.done(stage) for stage in STAGES]
    for order in orders:
        checked, timed = (len(each.intersection(order.tasks)) for each in done)
        yield f"{checked:,} of {counted(len(order.tasks), 'hand-in')} checked, and {timed:,} timed."
        yield f"  To collect them: {order.command}"


def cancel_run(run: Path) -> int:
    """Cancel the run's jobs and return their number. Their finished work stays in the spool."""
    spool = Spool(run)
    if not spool.path.is_dir():
        save_orders(run, [])
        return 0
    places = (spool, spool.before_a_move()) if _has_slurm(spool) else ()
    live = [job for place in places if place for job in cluster.live_jobs(place.job_name)]
    spool.note_cancelled()
    cluster.cancel(live)
    return len(live)


def _has_slurm(spool: Spool) -> bool:
    """Tell whether Slurm is installed. Its absence is an error only if the run has jobs."""
    try:
        cluster.require_slurm()
    except MachineError:
        if spool.jobs():
            raise
        return False
    return True
