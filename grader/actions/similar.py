"""Ranking the pairs of a run or a batch by how alike they are."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from grader.classroom.gradebook import Gradebook, open_gradebook
from grader.classroom.similarity.code import Code
from grader.classroom.similarity.ranking import Pair, Ranking
from grader.classroom.similarity.verdicts import Verdicts
from grader.classroom.similarity.works import Work, files_at, works_of_download, works_of_run
from grader.intake.names import SOURCE_SUFFIXES
from grader.model.course import HandInLimits
from grader.model.course.loading import bundled_path, load_course
from grader.model.people import Person
from grader.reports.html.pair_page import pair_page
from grader.store.access import Access
from grader.store.files import write_folder
from grader.store.run_folder import holds_a_run
from grader.util.errors import UsageError


@dataclass(frozen=True)
class Sources:
    """All that a ranking needs of a run, so that it can be made without the run's lock."""

    works: Sequence[Work]
    given: Sequence[Mapping[str, bytes]]
    limits: HandInLimits


def sources_of_run(book: Gradebook) -> Sources:
    assignment = book.assignment
    given = [assignment.starter()]
    given += (
        [assignment.materials.files("baseline")] if assignment.materials.has("baseline") else []
    )
    return Sources(list(works_of_run(book)), given, book.course.hand_ins)


def ranked(sources: Sources, against: Sequence[Path], starters: Sequence[Path] = ()) -> Ranking:
    given = [*sources.given, *(files_at(path, sources.limits) for path in starters)]
    others = [work for path in against for work in _outside(path, against, sources.limits)]
    return Ranking([*sources.works, *others], list(map(Code, given)))


def find_similar(
    path: Path, against: Sequence[Path], starters: Sequence[Path]
) -> tuple[Ranking, Verdicts]:
    sources, verdicts = _opened(path)
    ranking = ranked(sources, against, starters)
    if not ranking.class_size:
        raise UsageError(f"{path} holds no hand-in in C, C++, CUDA or Python.")
    return ranking, verdicts


def save_pages(ranking: Ranking, pairs: Sequence[Pair], verdicts: Verdicts, folder: Path) -> None:
    """Write a page for each pair, numbered by rank. Only the files' owner can read them."""
    if folder.exists():
        raise UsageError(f"{folder} exists already.")
    pages = {
        f"pair-{rank:03}.html": pair_page(ranking, pair, verdicts.on(pair)).encode()
        for rank, pair in enumerate(pairs, 1)
    }
    write_folder(folder, pages, Access.of(folder))


def _opened(path: Path) -> tuple[Sources, Verdicts]:
    if path.is_dir() and holds_a_run(path):
        with open_gradebook(path, writing=False) as (book, _):
            return sources_of_run(book), Verdicts(book.log.marks)
    limits = load_course(bundled_path()).hand_ins
    return Sources(list(works_of_download(path, limits)), (), limits), Verdicts(())


def _outside(path: Path, against: Sequence[Path], limits: HandInLimits) -> Iterator[Work]:
    name = path.resolve().name
    is_telling = sum(each.resolve().name == name for each in against) == 1
    if path.is_file() and name.lower().endswith(SOURCE_SUFFIXES):
        yield Work([Person(id=name)], files_at(path, limits), outside=path.resolve().parent.name)
        return
    for work in _opened(path)[0].works:
        yield replace(work, outside=name if is_telling else str(path))
