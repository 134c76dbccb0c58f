"""All sources of one hand-in as numbers, and runs of them that renaming leaves the same."""

import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from grader.classroom.similarity.parsing import Function, Word, parse
from grader.intake.names import SOURCE_SUFFIXES

Hashes = NDArray[np.uint64]
Mask = NDArray[np.bool_]
# Far above any hand-written program. Larger files are tables or libraries.
MOST_BYTES = 1 << 18
# These can be added or taken away with little thought.
OPTIONAL = frozenset(b"{ } ; const constexpr static inline std :: register".split())
MIXER = np.uint64(0x9E3779B97F4A7C15)


class Code:
    def __init__(self, files: Mapping[str, bytes]) -> None:
        self.files, self.too_large = compared_sources(files)
        self.functions: list[Function] = []
        words, comments, own, in_file = list[Word](), list[bytes](), set[bytes](), list[int]()
        for number, (name, content) in enumerate(self.files.items()):
            parsed = parse(name, content)
            counts = [word.text not in OPTIONAL for word in parsed.words]
            place = np.cumsum([len(words), *counts]).tolist()
            self.functions += [
                Function(each.name, range(place[each.words.start], place[each.words.stop]))
                for each in parsed.functions
            ]
            words += (word for word, kept in zip(parsed.words, counts, strict=True) if kept)
            in_file += [number] * (len(words) - len(in_file))
            comments += parsed.comments
            own |= parsed.own_names
        shapes, distances, last_seen = [], [], dict[bytes, int]()
        for at, (kind, text, _) in enumerate(words):
            is_own = kind == "name" and text in own
            shapes.append(kind.encode() if is_own or kind in ("type", "text") else text)
            distances.append(at - last_seen.get(text, at) if is_own else 0)
            last_seen[text] = at
        self.shapes, self.spellings = hashed(shapes), hashed(word.text for word in words)
        self._distances = np.array(distances, np.uint32)
        self.file_of = np.array(in_file, np.uint16)
        self.line_of = np.array([word.line for word in words], np.uint32)
        self.comments = hashed(filter(None, (b" ".join(each.split()[1:]) for each in comments)))

    def __len__(self) -> int:
        return len(self.shapes)

    def shape_runs(self, length: int) -> Hashes:
        """A hash of the run that begins at each word.

        In place of a name stands the distance to its last use within the run. So `a = a + b` is
        the same as `x = x + y`, but not as `x = y + y`.
        """
        count = max(0, len(self) - length + 1)
        runs = np.zeros(count, np.uint64)
        for at in range(length):
            distances = self._distances[at : at + count]
            runs = (runs * MIXER + self.shapes[at : at + count]) * MIXER
            runs += np.where(distances <= at, distances, 0)
        return runs

    def spelled_runs(self, length: int) -> Hashes:
        count = max(0, len(self) - length + 1)
        runs = np.zeros(count, np.uint64)
        for at in range(length):
            runs = runs * MIXER + self.spellings[at : at + count]
        return runs

    def exact_lines(self) -> Hashes:
        """Hash each line with its spaces, which show an author's habits."""
        lines = (line.strip() for each in self.files.values() for line in each.split(b"\n"))
        return hashed(filter(None, lines))

    def covered_by(self, other: "Code", length: int) -> Mask:
        """The words that lie in some run that the other has too."""
        return self.within(np.isin(self.shape_runs(length), other.shape_runs(length)), length)

    def within(self, starts: Mask, length: int) -> Mask:
        inside = np.zeros(len(self), np.bool_)
        for at in range(length):
            inside[at : at + len(starts)] |= starts
        return inside


def hashed(texts: Iterable[bytes]) -> Hashes:
    return np.fromiter(map(_hash, texts), np.uint64)


@lru_cache(maxsize=1 << 14)
def _hash(text: bytes) -> int:
    return zlib.crc32(text) << 32 | zlib.adler32(text)


def compared_sources(files: Mapping[str, bytes]) -> tuple[dict[str, bytes], list[str]]:
    """Return the sources within the size limit, the smallest first, and the names of the rest."""
    names = [name for name in sorted(files) if name.lower().endswith(SOURCE_SUFFIXES)]
    room, too_large = MOST_BYTES, []
    for name in sorted(names, key=lambda name: len(files[name])):
        if (room := room - len(files[name])) < 0:
            too_large.append(name)
    return {name: files[name] for name in names if name not in too_large}, too_large
