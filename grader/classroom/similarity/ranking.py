"""Scoring every pair of works by what the two share and few others do."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from grader.classroom.similarity.code import Code, Hashes
from grader.classroom.similarity.works import Work, WrongOutput

Scores = NDArray[np.float32]
Feature = Callable[[Code], Hashes]

STRUCTURE: Sequence[Feature] = [partial(Code.shape_runs, length=n) for n in (3, 6, 12)]
WORDING: Sequence[Feature] = [
    lambda code: code.spellings,
    lambda code: code.spelled_runs(4),
    lambda code: code.comments,
    Code.exact_lines,
]
# How much of the remaining doubt each kind of evidence can remove.
OF_WORDING, OF_A_WRONG_OUTPUT = 0.7, 0.2
# In features that only two works have. Two tiny programs are alike by chance.
LEAST_SUBSTANCE = 30
# What more works than this share is no sign of copying, however large the class.
MOST_SHARERS = 150
NEAREST = 3


class Pair(NamedTuple):
    score: float
    """From 0 to 1."""
    first: Work
    second: Work
    wrong_outputs: Sequence[WrongOutput]


class Ranking:
    def __init__(self, works: Sequence[Work], starters: Sequence[Code]) -> None:
        """The class's works come first. Without code, a work is in no pair."""
        codes = {work: Code(work.files) for work in works}
        self.too_large = {work.name: code.too_large for work, code in codes.items()}
        self.without_code = [w.name for w, code in codes.items() if not (len(code) or w.outside)]
        self.codes = {work: code for work, code in codes.items() if len(code)}
        self.works, self.starters = list(self.codes), starters
        self.class_size = sum(not work.outside for work in self.works)
        self.pairs = self._ranked() if self.class_size and len(self.works) > 1 else []
        """Best first: each work's nearest, and the best of the rest."""

    @property
    def most_sharers(self) -> int:
        """Return how many may share a feature before it is common.

        Even in a tiny class, three may copy.
        """
        size = self.class_size
        return min(MOST_SHARERS, max(size // 2, min(3, size - 1), 2))

    def same_in_most(self) -> list[str]:
        """Return the students who have the same program, if they are too many for it to
        show copying.
        """
        inside = self.works[: self.class_size]
        same = _sharing([self.codes[work].shapes.tobytes()] for work in inside).values()
        return [inside[at].name for each in same if len(each) > self.most_sharers for at in each]

    def is_common(self, feature: Feature, hashes: Hashes) -> NDArray[np.bool_]:
        """Whether each is in a starter, or in most of the class."""
        sharers = np.zeros(len(hashes), np.int64)
        for work in self.works[: self.class_size]:
            sharers += np.isin(hashes, feature(self.codes[work]))
        return (sharers > self.most_sharers) | np.isin(hashes, self._given(feature))

    def _ranked(self) -> list[Pair]:
        doubt = 1 - self._likeness(STRUCTURE)
        doubt *= 1 - OF_WORDING * self._likeness(WORDING)
        outputs = defaultdict[tuple[int, int], list[WrongOutput]](list)
        # Only within the class, whose members all got the same inputs.
        inside = (work.wrong_outputs for work in self.works[: self.class_size])
        for key, sharers in _sharing(inside).items():
            if len(sharers) <= min(max(2, self.class_size // 20), self.class_size - 1):
                for a, b in combinations(sharers, 2):
                    outputs[a, b].append(self.works[a].wrong_outputs[str(key)])
        for a, b in outputs:  # once, since one bug fails many checks
            doubt[a, b] = doubt[b, a] = doubt[a, b] * (1 - OF_A_WRONG_OUTPUT)
        scores = np.clip(1 - doubt, 0, 1)[: self.class_size]
        np.fill_diagonal(scores, -1)
        for tied in _sharing(work.ties for work in self.works).values():
            scores[np.ix_([at for at in tied if at < self.class_size], tied)] = -1
        pairs = (
            Pair(round(float(scores[a, b]), 4), self.works[a], self.works[b], outputs[a, b])
            for a, b in sorted(_worth_listing(scores))
        )
        return sorted(pairs, key=lambda pair: -pair.score)

    def _likeness(self, features: Sequence[Feature]) -> Scores:
        count = len(self.works)
        shared, substance = np.zeros((count, count), np.float32), np.zeros(count, np.float32)
        for feature in features:
            own = [np.unique(feature(code)) for code in self.codes.values()]
            rows = np.repeat(np.arange(count, dtype=np.int32), list(map(len, own)))
            hashes, columns, sharers = np.unique(
                np.concatenate(own), return_inverse=True, return_counts=True
            )
            in_class = np.bincount(columns[rows < self.class_size], minlength=len(hashes))
            weights = self._rarity(sharers).astype(np.float32)
            weights[(in_class > self.most_sharers) | np.isin(hashes, self._given(feature))] = 0
            substance += np.bincount(rows, weights[columns], count)
            kept = ((weights > 0) & (sharers > 1))[columns]
            rows, columns = rows[kept], columns[kept]
            having = csr_array((np.sqrt(weights[columns]), (rows, columns)), (count, len(hashes)))
            shared += (having @ having.T).toarray()
        size = np.sqrt(np.maximum(substance, LEAST_SUBSTANCE))
        shared /= size
        shared /= size[:, None]
        return np.minimum(shared, 1)

    def _rarity(self, sharers: NDArray[np.int64]) -> NDArray[np.float64]:
        """Weigh each feature by its rarity. A feature that only two works have weighs 1."""
        count = len(self.works) + 1
        return np.log(count / np.maximum(sharers, 2)) / float(np.log(count / 2))

    def _given(self, feature: Feature) -> Hashes:
        return np.concatenate([np.zeros(0, np.uint64), *map(feature, self.starters)])


def _worth_listing(scores: Scores) -> set[tuple[int, int]]:
    """Choose the pairs to list: each work's nearest, and more so that a ring of copies
    shows whole.
    """
    nearest = np.argsort(-scores, axis=1, kind="stable")[:, :NEAREST]
    places = {(a, int(b)) for a, row in enumerate(nearest) for b in row}
    upper = np.triu(scores, 1).ravel()
    most = min(len(upper) - 1, 2 * len(scores) + 100)
    best = (at for at in np.argpartition(-upper, most)[:most].tolist() if upper[at] > 0)
    places |= {divmod(at, scores.shape[1]) for at in best}
    return {(min(a, b), max(a, b)) for a, b in places if scores[a, b] >= 0}


def _sharing(keys_of_each: Iterable[Iterable[Hashable]]) -> dict[Hashable, list[int]]:
    sharers = defaultdict[Hashable, list[int]](list)
    for at, keys in enumerate(keys_of_each):
        for key in keys:
            sharers[key].append(at)
    return {key: each for key, each in sharers.items() if len(each) > 1}
