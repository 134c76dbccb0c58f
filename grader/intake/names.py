"""Restoring file names that an LMS, a browser or a case-insensitive disk has changed."""

import posixpath
import re
from collections import ChainMap, defaultdict
from collections.abc import Collection, Mapping

SOURCE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".c++", ".cu", ".h", ".hh", ".hpp", ".cuh", ".py")
TEXT_SUFFIXES = (*SOURCE_SUFFIXES, ".mk", ".sh", ".inc", ".inl", ".hxx", ".tpp")
MAKEFILE_NAMES = ("gnumakefile", "makefile")
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".bmp", ".svg", ".webp", ".heic", ".tif", ".tiff")
DOCUMENTS = (".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".ipynb", ".html", ".tex", ".pptx")
SHEETS = (".xlsx", ".xls", ".ods")
NOTES = (".md", ".txt", ".rst")
README = re.compile(r"read[ _-]?me")
# Canvas's -1 or UUID, a browser's (1), and a file manager's "Copy".
COPY_MARKS = re.compile(
    r"(?:-\d{1,3}|-[0-9a-f]{8}-[0-9a-f-]{27}| ?\(\d{1,3}\)|(?: -)? copy(?: \d{1,3})?){1,3}$", re.I
)
MENTION = re.compile(
    rb'#[ \t]*include[ \t]*["<](?:[^">\n]{0,255}[/\\])?([^">/\\\n]{1,255})[">]'
    rb"|^[ \t]*(?:from|import)[ \t]+(\w{1,255})",
    re.MULTILINE,
)
WORD = re.compile(rb"[\w.+\x80-\xff-]{1,255}")
# This is far larger than any hand-written source.
SEARCHED_BYTES = 1 << 18


def unmarked(name: str) -> tuple[str, str]:
    """A file's stem without the marks of a copy, and its suffix."""
    stem, suffix = posixpath.splitext(posixpath.basename(name))
    return COPY_MARKS.sub("", stem) or stem, suffix


def is_makefile(name: str) -> bool:
    stem, suffix = unmarked(name)
    return stem.lower() in MAKEFILE_NAMES and suffix.lower() in ("", ".txt")


def is_code(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES) or is_makefile(name)


def is_text(name: str) -> bool:
    """Whether a build may read this file as code."""
    return name.lower().endswith(TEXT_SUFFIXES) or is_makefile(name)


def is_prose(name: str) -> bool:
    """Whether this file is for people to read, and no part of a build."""
    stem, suffix = (part.lower() for part in unmarked(name))
    if is_makefile(name) or stem == "cmakelists":
        return False
    return suffix in (*PICTURES, *DOCUMENTS, *SHEETS, *NOTES) or bool(
        README.match(stem) and not suffix
    )


def restore_names(
    files: Mapping[str, bytes], stems: Collection[str]
) -> tuple[dict[str, bytes], list[str]]:
    """Rename files only to names that are expected and absent. Also return notes on that."""
    mentioned = _mentioned(files)
    spellings = {word.lower(): word for word in [*sorted(mentioned), *stems]}
    claims = defaultdict(list)
    for name in sorted(files):
        folder, own = posixpath.split(name)
        stem = posixpath.splitext(own)[0]
        as_it_is = {word.lower(): word for word in (stem, own) if word in mentioned}
        if (wanted := _wanted(own, ChainMap(as_it_is, spellings))) != own:
            claims[posixpath.join(folder, wanted)].append(name)
    restored, notes = dict(files), []
    for wanted, names in claims.items():
        if wanted in files:
            others = [name for name in names if files[name] != files[wanted]]
            notes += [f"{name} looks like another version of {wanted}." for name in others]
            gone = set(names) - set(others)
        elif len({files[name] for name in names}) == 1 or is_makefile(wanted):
            if any(name.startswith(f"{wanted}/") for name in files):
                continue
            restored[wanted], gone = files[names[-1]], set(names)
            notes.append(f"{names[-1]} was read as {wanted}.")
        else:
            continue  # rivals, which the build will name
        for name in gone:
            del restored[name]
    return restored, notes


def _wanted(own: str, spellings: Mapping[str, str]) -> str:
    if is_makefile(own):
        return own if own in ("GNUmakefile", "makefile") else "Makefile"
    stem, suffix = unmarked(own)
    whole = own.removesuffix(suffix)
    for each in (whole, stem):
        if spelling := spellings.get((each + suffix).lower()):
            return spelling
        if suffix.lower() in SOURCE_SUFFIXES and (spelling := spellings.get(each.lower())):
            return spelling + _compilers_suffix(suffix)
    return whole + _compilers_suffix(suffix) if suffix.lower() in SOURCE_SUFFIXES else own


def _compilers_suffix(suffix: str) -> str:
    return suffix if suffix == ".C" else suffix.lower()  # .C means C++


def _mentioned(files: Mapping[str, bytes]) -> set[str]:
    """Whatever might be a file's name or stem, in an #include, an import or a makefile."""
    words: set[bytes] = set()
    for name, content in files.items():
        if is_makefile(name):
            code = re.sub(rb"#.*", b"", content[:SEARCHED_BYTES])
            words |= {word.removesuffix(b".o") for word in WORD.findall(code)}
        elif name.lower().endswith(SOURCE_SUFFIXES):
            words |= set(map(b"".join, MENTION.findall(content[:SEARCHED_BYTES])))
    return {word.decode(errors="replace") for word in words}
