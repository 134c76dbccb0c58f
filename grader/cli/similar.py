from pathlib import Path
from typing import Annotated

import typer

from grader.cli import runs
from grader.util.text import counted

SHOWN_PAIRS = 20


def similar(
    path: Annotated[
        Path,
        typer.Argument(
            metavar="RUN_OR_BATCH",
            help="Give a run folder, a download from your LMS, or a folder with a file or "
            "folder for each student.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print the pairs as JSON.")] = False,
    against: runs.Against = None,
    starter: Annotated[
        list[Path] | None,
        typer.Option(
            exists=True,
            help="Ignore the code at this path, because everyone was given it. A run already "
            "knows its own starter code.",
        ),
    ] = None,
    top: Annotated[
        int | None,
        typer.Option(
            min=1, help="Show this many pairs. The default is 20, or all of them with --json."
        ),
    ] = None,
    pages: Annotated[
        Path | None,
        typer.Option(
            help="Write a side-by-side page for each pair to this new folder. The pages hide "
            "the students' names."
        ),
    ] = None,
) -> None:
    """Rank pairs of hand-ins by how alike they are. No mark is changed."""
    from grader.actions.similar import find_similar, save_pages
    from grader.reports.similarity import left_out_lines, pairs_json, pairs_table

    ranking, verdicts = find_similar(path, against or (), starter or ())
    shown = ranking.pairs[: top or SHOWN_PAIRS]
    runs.warn(*left_out_lines(ranking))
    if as_json:
        print(pairs_json(ranking.pairs[:top], verdicts))
    else:
        runs.say(pairs_table(shown, verdicts) if shown else "There are no two hand-ins to compare.")
    if pages:
        save_pages(ranking, shown, verdicts, pages)
        runs.warn(
            f"{pages} has {counted(len(shown), 'page')}, by rank. The ids, addresses and known "
            "names are blacked out. Before you pass a page on, check its comments for other names."
        )
