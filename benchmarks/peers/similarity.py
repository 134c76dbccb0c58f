"""Score a folder of files with copydetect or compare50: `similarity.py TOOL FOLDER`.

It runs in an environment that has the two tools, and prints [first, second, score] as JSON.
"""

import json
import sys
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

Scored = tuple[str, str, list[float]]


def copydetect_scores(files: list[Path]) -> Iterator[Scored]:
    """Yield each pair with two scores: the smaller and the larger of its files' copied shares."""
    from copydetect import CodeFingerprint, compare_files, defaults

    window = defaults.GUARANTEE_THRESHOLD - defaults.NOISE_THRESHOLD + 1
    prints = {
        path.stem: CodeFingerprint(str(path), defaults.NOISE_THRESHOLD, window, encoding="latin-1")
        for path in files
    }
    for first, second in combinations(prints, 2):
        _, shares, _ = compare_files(prints[first], prints[second])
        yield first, second, [float(min(shares)), float(max(shares))]


def compare50_scores(files: list[Path]) -> Iterator[Scored]:
    """Score the pairs with compare50's `structure` pass, as its own command does."""
    from compare50 import _api, _data, passes

    _api.Executor = _api.FauxExecutor
    prepare = _data.Preprocessor(passes.structure.preprocessors)
    works = [_data.Submission(path, [path.name], preprocessor=prepare) for path in files]
    for work in works:
        object.__setattr__(work, "path", work.path.parent)
    with _api.progress_bar("", disable=True):
        for each in _api.rank(works, [], set(), passes.structure, n=len(files) ** 2):
            first, second = (work.files[0].name.stem for work in (each.sub_a, each.sub_b))
            yield first, second, [float(each.score)]


if __name__ == "__main__":
    scores = {"copydetect": copydetect_scores, "compare50": compare50_scores}[sys.argv[1]]
    print(json.dumps(list(scores(sorted(Path(sys.argv[2]).iterdir())))))
