"""A ranking of pairs, as JSON and as a table."""

import json
from collections.abc import Iterator, Sequence
from itertools import product

from rich.table import Table
from rich.text import Text

from grader.classroom.similarity.ranking import Pair, Ranking
from grader.classroom.similarity.verdicts import VERDICTS, Verdicts
from grader.classroom.similarity.works import Work
from grader.util.text import defused, listed, one_line


def pairs_json(pairs: Sequence[Pair], verdicts: Verdicts) -> str:
    """Each member of a group is named in a pair of their own."""
    entries = [
        {
            "students": students,
            "score": pair.score,
            "same_wrong_outputs": [each._asdict() for each in pair.wrong_outputs],
            "decision": verdict.text if (verdict := verdicts.on(pair)) else None,
        }
        for pair in pairs
        for students in product(pair.first.names, pair.second.names)
    ]
    return json.dumps({"pairs": entries}, indent=1)


def pairs_table(pairs: Sequence[Pair], verdicts: Verdicts) -> Table:
    table = Table("rank", "score", "student", "student", "", box=None)
    for rank, pair in enumerate(pairs, 1):
        verdict = verdicts.on(pair)
        remarks = ["same wrong output"] * bool(pair.wrong_outputs)
        remarks += [f"{VERDICTS[verdict.text]} ({verdict.author})"] if verdict else []
        cells = _named(pair.first), _named(pair.second), "; ".join(remarks)
        texts = (Text(defused(one_line(cell)), overflow="fold") for cell in cells)
        table.add_row(str(rank), f"{pair.score:.2f}", *texts)
    return table


def _named(work: Work) -> str:
    named = zip(work.names, work.authors, strict=True)
    return listed([f"{id} {person.name}".strip() for id, person in named])


def left_out_lines(ranking: Ranking) -> Iterator[str]:
    if ranking.without_code:
        yield f"No code could be read from: {listed(ranking.without_code, 20)}."
    if same := ranking.same_in_most():
        yield (
            f"So many hand-ins have the same program that it is no sign of copying: "
            f"{listed(same, 20)}."
        )
    if large := [f"{who}: {listed(names)}" for who, names in ranking.too_large.items() if names]:
        yield f"These files are too large to compare. {'; '.join(large[:20])}."
