"""Something that was observed, with what each rank did at which address."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple


class Act(NamedTuple):
    rank: int
    verb: str
    """The verb in the singular, such as `waits`."""
    rest: str
    """What follows the verb. It holds the word `here`, if there is a stack."""
    stack: Sequence[int] = ()


@dataclass(frozen=True)
class Finding:
    message: str
    acts: Sequence[Act]
    is_cause: bool = True
    """If this is False, the finding only says where the failure showed."""


def sentence(ranks: Iterable[int], verb: str, rest: str) -> str:
    """For example, `ranks 0 and 2 to 4 wait here`."""
    numbers, parts = sorted(set(ranks)), []
    for _, pairs in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0]):
        run = [str(number) for _, number in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    if len(numbers) == 1:
        return f"rank {parts[0]} {verb} {rest}".strip()
    verb = {"is": "are", "has": "have", "crashes": "crash"}.get(verb, verb.removesuffix("s"))
    return f"ranks {joined(parts)} {verb} {rest}".strip()


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))


def sentences(acts: Iterable[Act], most: int = 4) -> str:
    """Describe the acts. Ranks that do the same thing share one sentence."""
    groups: dict[tuple[str, str], list[int]] = {}
    for act in acts:
        groups.setdefault((act.verb, act.rest), []).append(act.rank)
    said = [sentence(ranks, *words) for words, ranks in groups.items()]
    return "; ".join(said[:most] + ["and so on"] * (len(said) > most))


def summary(acts: Iterable[Act]) -> str:
    """Describe the acts for a message, which is not shown beside a source line."""
    return sentences(act._replace(rest=f" {act.rest}".replace(" here", "").strip()) for act in acts)
