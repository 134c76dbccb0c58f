"""Two works side by side, with the parts that match."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from grader.classroom.similarity.passages import MarkedFile, side_by_side
from grader.classroom.similarity.ranking import Pair, Ranking
from grader.classroom.similarity.verdicts import VERDICTS
from grader.model.marks import Mark
from grader.reports.blinding import without_names_of
from grader.reports.html.rendering import render


class Side(NamedTuple):
    title: str
    files: Sequence[MarkedFile]


def sides_of(
    ranking: Ranking, pair: Pair, titles: Sequence[str], hide: Callable[[str], str]
) -> list[Side]:
    return [
        Side(title, [MarkedFile(hide(name), hide(text), marks) for name, text, marks in files])
        for title, files in zip(titles, side_by_side(ranking, pair), strict=True)
    ]


def pair_page(ranking: Ranking, pair: Pair, verdict: Mark | None) -> str:
    """Render the pair for a reader who must not know whose work it is."""
    hide = without_names_of([*pair.first.authors, *pair.second.authors])
    titles = "Student A", "An outside source" if pair.second.outside else "Student B"
    return render(
        "pair_page.html",
        pair=pair,
        sides=sides_of(ranking, pair, titles, hide),
        hide=hide,
        decision=verdict and hide(f"{VERDICTS[verdict.text]}. {verdict.signature}"),
    )
