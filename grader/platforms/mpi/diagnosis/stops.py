"""How a watched run came to an end: in a deadlock, a crash, or an error of MPI's."""

from collections.abc import Sequence

from grader.platforms.mpi.diagnosis.finding import Act, Finding, summary
from grader.platforms.mpi.diagnosis.mismatches import End, unreceived
from grader.platforms.mpi.diagnosis.notes import ANY, OUTSIDE, Call, Rank, Stop

CRASHES = {
    "division": ("Division by zero", "divides", "an integer by zero here"),
    "null": ("Segmentation fault", "uses", "a null pointer here"),
    "stack": (
        "Stack overflow, from a large local array or deep recursion",
        "runs",
        "out of stack here",
    ),
    "memory": ("Segmentation fault", "uses", "memory that is not its own here"),
}


def hang(ranks: Sequence[Rank]) -> Finding | None:
    """Explain a hang. Return None unless every rank has reported where it is."""
    stops = [(rank, rank.stop) for rank in ranks if rank.stop]
    kinds = {stop.how for _, stop in stops} - {"ended"}
    if len(stops) < len(ranks) or not kinds or kinds - {"deadlock", "waits", "runs"}:
        return None
    # Whoever holds the others up comes first, and those who have nothing left to do come last.
    stops.sort(key=lambda each: (_is_done(*each), each[1].how != "runs"))
    acts = [_whereabouts(*each) for each in stops]
    if kinds != {"deadlock"}:
        message = f"When a second run was stopped: {summary(acts)}."
        return Finding("No deadlock was seen. " * ("runs" in kinds) + message, acts, is_cause=False)
    if all(_is_done(*each) for each in stops):
        return None
    message = f"Deadlock: no rank can go on, as {summary(acts)}."
    lost = [
        end.act(f" to rank {end.side.peer} with tag {end.side.tag}")
        for end in unreceived(ranks)
        if _is_overlooked(end, ranks[end.side.peer])
    ]
    if lost:
        message += f" No receive matches a message: {summary(lost[:1])}."
    return Finding(message, acts + lost)


def crash(ranks: Sequence[Rank]) -> Finding | None:
    if not (stops := _stops(ranks, "crash")):
        return None
    detail = stops[0][1].detail
    other = ("", "aborts" if detail == "abort" else "crashes", "here")
    title, verb, rest = CRASHES.get(detail, other)
    acts = [
        Act(number, verb, f"{rest}, inside {stop.call.name}" if stop.call else rest, stop.stack)
        for number, stop in stops
        if stop.detail == detail
    ]
    # A damaged heap, for one, is noticed far from its cause.
    return Finding(title and f"{title}: {summary(acts)}.", acts, is_cause=bool(title))


def rejection(ranks: Sequence[Rank]) -> Finding | None:
    """A call at which MPI ends the run."""
    if not (stops := _stops(ranks, "error", "truncated", "early", "late")):
        return None
    acts = [Act(number, *_offence(stop), stop.stack) for number, stop in stops]
    return Finding(f"MPI ends the run with an error: {summary(acts)}.", acts)


def departure(ranks: Sequence[Rank]) -> Finding | None:
    """A rank that ends the run by itself."""
    acts = [Act(n, "calls", "MPI_Abort here", stop.stack) for n, stop in _stops(ranks, "abort")]
    acts = acts or [
        Act(number, "ends", "here without calling MPI_Finalize", stop.stack)
        for number, stop in _stops(ranks, "ended")
        if stop.detail == "early"
    ]
    return Finding(f"The run ends early: {summary(acts)}.", acts, is_cause=False) if acts else None


def _stops(ranks: Sequence[Rank], *kinds: str) -> list[tuple[int, Stop]]:
    return [(rank.number, rank.stop) for rank in ranks if rank.stop and rank.stop.how in kinds]


def _is_done(rank: Rank, stop: Stop) -> bool:
    is_finalizing = stop.call is not None and stop.call.name == "MPI_Finalize"
    return stop.how == "ended" or rank.has_returned or is_finalizing


def _is_overlooked(sent: End, target: Rank) -> bool:
    """A rank that waits for something else might still have received the message afterwards."""
    call = target.stop.call if target.stop else None
    awaited = call.received if call and not call.turn else None
    return target.has_finished or (awaited is not None and awaited.peer in (ANY, sent.rank))


def _whereabouts(rank: Rank, stop: Stop) -> Act:
    if stop.how == "ended":
        return Act(rank.number, "has", "ended")
    if rank.has_returned:
        return Act(rank.number, "has", "returned from the function")
    if stop.call is None:
        return Act(rank.number, "is", "still computing here", stop.stack)
    if _is_done(rank, stop):
        return Act(rank.number, "has", "reached MPI_Finalize here", stop.stack)
    if stop.how == "runs":
        return Act(rank.number, "is", f"still running, here in {stop.call.name}", stop.stack)
    return Act(rank.number, "waits", f"here in {stop.call.name}{_awaited(stop.call)}", stop.stack)


def _awaited(call: Call) -> str:
    if call.turn or not call.team:
        return ""
    if side := call.received:
        source = "any rank" if side.peer == ANY else f"rank {side.peer}"
        tag = "" if side.tag == ANY else f" with tag {side.tag}"
        return "" if call.sent else f" for a message from {source}{tag}"
    return f" for rank {call.sent.peer} to receive" if call.sent else ""


def _offence(stop: Stop) -> tuple[str, str]:
    if stop.how in ("early", "late"):
        when = "before MPI_Init" if stop.how == "early" else "after MPI_Finalize"
        return "calls", f"{stop.detail} here {when}"
    if stop.how == "truncated":
        return "gets", "a longer message here than its count allows"
    if (call := stop.call) is None:
        return "makes", f'a call here that MPI rejects with "{stop.detail}"'
    there = (
        f"but the ranks are 0 to {call.size - 1}" if call.size > 1 else "but there is only rank 0"
    )
    wrong = [f"the rank {s.given_peer}, {there}" for s in call.sides if s.peer == OUTSIDE]
    if call.root is not None and not 0 <= call.root < call.size:
        wrong.append(f"the root {call.root}, {there}")
    wrong += [f"the negative count {side.count}" for side in call.sides if side.count < 0]
    if call.aliased:
        wrong.append(
            "the same buffer to send and to receive" + ", not MPI_IN_PLACE" * bool(call.turn)
        )
    if wrong:
        return "gives", f"{call.name} here {wrong[0]}"
    return "calls", f'{call.name} here, which MPI rejects with "{stop.detail}"'
