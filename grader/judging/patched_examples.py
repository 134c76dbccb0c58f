"""Putting together an example that is stored as changes to other files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from grader.intake.patches import PatchError, is_diff, patched
from grader.intake.submission import plain_text
from grader.util.errors import UsageError

PATCH_SUFFIX = ".diff"


def has_patches(example: Path) -> bool:
    return any(example.rglob(f"*{PATCH_SUFFIX}"))


def put_together(lineage: Sequence[Path]) -> dict[str, bytes]:
    """Return the files of `lineage[0]`. Each example in the list is the base of the one before.

    An example's own files add to or replace those of its base. Then, in the order of their names,
    each NAME.diff makes the file NAME out of the file that its header names.
    """
    files: dict[str, bytes] = {}
    for example in reversed(lineage):
        own = _files_in(example)
        patches = {name: own.pop(name) for name in sorted(own) if name.endswith(PATCH_SUFFIX)}
        files |= own
        for name, patch in patches.items():
            files[name.removesuffix(PATCH_SUFFIX)] = _patched_file(files, patch, example / name)
    return files


def _files_in(example: Path) -> dict[str, bytes]:
    paths = filter(Path.is_file, example.rglob("*"))
    try:
        return {path.relative_to(example).as_posix(): path.read_bytes() for path in paths}
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}") from None


def _patched_file(files: Mapping[str, bytes], patch: bytes, path: Path) -> bytes:
    diff = plain_text(patch).decode(errors="replace")
    if not is_diff(diff):
        raise UsageError(f"{path} is not a unified diff. Make it with `diff -u OLD NEW`.")
    before = {name: plain_text(content) for name, content in files.items()}
    try:
        after = patched(before, diff)
    except PatchError as error:
        raise UsageError(f"{path} does not fit: {error}.") from None
    changed = [content for name, content in after.items() if content != before.get(name)]
    if len(changed) != 1 or before.keys() - after.keys():
        raise UsageError(f"{path} must change one file, and remove none.")
    return changed[0]
