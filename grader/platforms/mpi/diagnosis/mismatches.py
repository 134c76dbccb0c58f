"""Calls that do not agree with their buffers, or with the calls of other ranks."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from grader.platforms.mpi.diagnosis.finding import Act, Finding, sentence, summary
from grader.platforms.mpi.diagnosis.notes import ANY, NOBODY, Call, Rank, Side


class End(NamedTuple):
    """One end of a message."""

    rank: int
    call: Call
    side: Side

    def act(self, detail: str = "") -> Act:
        verb = "sends" if self.side is self.call.sent else "expects"
        return Act(self.rank, verb, f"{self.side.in_words}{detail} here", [self.call.address])


def misfits(ranks: Sequence[Rank]) -> Iterator[End]:
    for rank in ranks:
        for call in (*rank.calls, *rank.later_calls):
            yield from (End(rank.number, call, s) for s in call.sides if s.variable or s.room)


def unfit_buffer(ends: Sequence[End]) -> Finding:
    """Report the first buffer that does not fit its call, with any others of the same kind."""
    _, call, side = ends[0]
    if side.variable == "pointer":
        message = (
            f"{call.name} is given the address of a pointer, where it needs the address of the "
            f"{side.type} values themselves."
        )
    elif side.variable:
        message = (
            f"The MPI datatype does not match the variable: {call.name} is told {side.type}, but "
            f"its buffer holds `{side.variable}`."
        )
    else:
        message = (
            f"The count does not match the variable: {call.name} is told {side.in_words}, which "
            f"is {side.bytes:,} bytes, but its buffer has {side.room:,}."
        )

    def act(end: End) -> Act:
        told, variable = end.side.type, end.side.variable
        target = "the address of a pointer" if variable == "pointer" else f"`{variable}`"
        what = f"{told} on {target}" if variable else f"{end.side.in_words} on a smaller buffer"
        return Act(end.rank, "uses", f"{what} here", [end.call.address])

    return Finding(message, [act(end) for end in ends if end.side.variable == side.variable])


def disagreement(ranks: Sequence[Rank]) -> Finding | None:
    """Report the first mismatch between ranks, since the later ones may be its effects."""
    differing = (_differing(calls) for calls in _collectives(ranks))
    return next(filter(None, differing), None) or _unequal_message(ranks)


def skipped_collective(ranks: Sequence[Rank]) -> Finding | None:
    members = defaultdict[int, set[int]](set)
    for rank in ranks:
        for call in rank.calls:
            members[call.team].add(rank.number)
    for calls in _collectives(ranks):
        first = next(iter(calls.values()))
        if absent := [n for n in members[first.team] - set(calls) if ranks[n].has_finished]:
            acts = [Act(n, "calls", f"{c.name} here", [c.address]) for n, c in calls.items()]
            message = (
                f"Every rank must take part in a collective: {summary(acts)}, but "
                f"{sentence(absent, 'makes', 'no matching call')}."
            )
            return Finding(message, acts)
    return None


def unreceived(ranks: Sequence[Rank]) -> list[End]:
    """The sends for which no receive was ever posted, where that is known."""
    return [sent for sent, received in _messages(ranks) if received is None]


def _collectives(ranks: Sequence[Rank]) -> list[dict[int, Call]]:
    """The calls that MPI takes to belong together, by rank."""
    together = defaultdict[tuple[int, int], dict[int, Call]](dict)
    for rank in ranks:
        for call in rank.calls:
            if call.team and call.turn:
                together[call.team, call.turn][rank.number] = call
    return list(together.values())


def _differing(calls: Mapping[int, Call]) -> Finding | None:
    name = next(iter(calls.values())).name
    aspects: dict[str, Callable[[Call], str | None]] = {
        "call different collectives at the same point": lambda call: call.name,
        f"give {name} different roots": lambda call: f"{name} with root {call.root}",
        f"give {name} different operations": lambda call: (
            call.operation and f"{name} with {call.operation}"
        ),
    }
    for what, aspect in aspects.items():
        said = {number: words for number, call in calls.items() if (words := aspect(call))}
        if len(set(said.values())) > 1:
            acts = [Act(n, "calls", f"{said[n]} here", [calls[n].address]) for n in said]
            return Finding(f"The ranks {what}: {summary(acts)}.", acts)
    return _unequal_shares(name, calls)


def _unequal_shares(name: str, calls: Mapping[int, Call]) -> Finding | None:
    for sender, source in calls.items():
        for receiver, target in calls.items():
            if not (source.sent and target.received):
                continue
            sent = source.sent.for_position(target.position)
            received = target.received.for_position(source.position)
            # The standard forbids spare room in MPI_Scatterv too, but it does no harm.
            is_spare = name == "MPI_Scatterv" and received.bytes > sent.bytes
            if sent.differs_in_type(received) or (sent.bytes != received.bytes and not is_spare):
                what = "datatypes" if sent.differs_in_type(received) else "counts"
                acts = [
                    Act(sender, "sends", f"{sent.in_words} here", [source.address]),
                    Act(receiver, "expects", f"{received.in_words} here", [target.address]),
                ]
                message = (
                    f"The {what} in {name} do not match: rank {sender} sends {sent.in_words}, "
                    f"where rank {receiver} expects {received.in_words} from it."
                )
                return Finding(message, acts)
    return None


def _unequal_message(ranks: Sequence[Rank]) -> Finding | None:
    for sent, received in _messages(ranks):
        if received is None:
            continue
        if sent.side.differs_in_type(received.side):
            what = "The datatypes of a send and its receive do not match"
        elif sent.side.bytes > received.side.bytes >= 0:
            what = "The count of a receive is too small for its message"
        else:
            continue
        acts = [received.act(), sent.act()]
        return Finding(f"{what}: {summary(acts[::-1])}.", acts)
    return None


def _messages(ranks: Sequence[Rank]) -> Iterator[tuple[End, End | None]]:
    """Each send with its receive, by MPI's rule that messages do not overtake each other."""
    if not all(rank.is_tracked for rank in ranks):
        return
    on_the_way = defaultdict[tuple[int, int, int], deque[End]](deque)
    for rank in ranks:
        for call in rank.calls:
            if call.team and not call.turn and (side := call.sent):
                on_the_way[call.team, rank.number, side.peer].append(End(rank.number, call, side))
    for rank in ranks:
        for index, call in enumerate(rank.calls):
            if call.turn or not (side := call.received) or side.peer == NOBODY:
                continue
            if (source := rank.sources.get(index, side.peer)) == ANY:
                break  # it could have taken any message, so no later pair is sure
            queue = on_the_way[call.team, source, rank.number]
            if sent := next((each for each in queue if side.tag in (ANY, each.side.tag)), None):
                queue.remove(sent)
                yield sent, End(rank.number, call, side)
        else:
            for (_, _, target), queue in on_the_way.items():
                if queue and target == rank.number and not rank.is_cut:
                    yield queue[0], None
