import gzip
import hashlib
import io
import tarfile
import tracemalloc
import zipfile

import pytest
from conftest import write_files
from hypothesis import given, settings
from hypothesis import strategies as st

from grader.intake import HandInError, find_hand_ins, hand_in_hash, read_submission
from grader.intake.names import restore_names
from grader.intake.unpack import Unpacker
from grader.model.course import HandInLimits
from grader.platforms.building.sources import with_main
from grader.util.errors import UsageError

LIMITS = HandInLimits(max_mb=1, max_files=20, max_nesting=2)
CLEAN = {"scan.cpp": b"int main() {}\n", "lib/scan.h": b"// header\n"}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return content.getvalue()


def tarred(files, mode="w:gz", links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode=mode) as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
        for name, target in links:
            member = tarfile.TarInfo(name)
            member.type, member.linkname = tarfile.SYMTYPE, target
            archive.addfile(member)
    return content.getvalue()


def encrypted(content):
    flags = content.index(b"PK\x01\x02") + 8
    return content[:flags] + b"\x01" + content[flags + 1 :]


def understated(content):
    """Its only file claims 100 bytes."""
    size = content.rindex(b"PK\x01\x02") + 24
    return content[:size] + (100).to_bytes(4, "little") + content[size + 4 :]


def tar_header(kind, size):
    member = tarfile.TarInfo("x.cpp")
    member.type, member.size = kind, size
    return member.tobuf(tarfile.GNU_FORMAT)


def under(folder, files):
    return {folder + name: data for name, data in files.items()}


def read(tmp_path, name, content):
    return read_submission(write_files(tmp_path, {name: content}) / name, LIMITS)


SAME_AS_CLEAN = {
    "plain.zip": zipped(CLEAN),
    "plain.tar.gz": tarred(under("./", CLEAN)),
    "plain.tar": tarred(CLEAN, "w"),
    "really-a-zip.tgz": zipped(CLEAN),
    "wrapped.zip": zipped(under("hw3/final/", CLEAN)),
    "nested.zip": zipped({"hw3.tgz": tarred(CLEAN)}),
    "backslashes.zip": zipped(
        {"hw\\scan.cpp": CLEAN["scan.cpp"], "hw\\lib\\scan.h": b"// header\n"}
    ),
    "mac.zip": zipped(under("hw/", CLEAN) | {"__MACOSX/hw/._scan.cpp": b"\0", ".DS_Store": b"\0"}),
    "stale.zip": zipped(CLEAN | {"scan": b"\x7fELF", "scan.o": b"", "scan.cpp~": b"old"}),
    "bzip2.zip": zipped(CLEAN, zipfile.ZIP_BZIP2),
    "lzma.zip": zipped(CLEAN, zipfile.ZIP_LZMA),
    "plain.tar.xz": tarred(CLEAN, "w:xz"),
    "hw.tar-1.gz": tarred(CLEAN),
    "no-suffix": zipped(CLEAN),
    "twice.tgz": gzip.compress(tarred(CLEAN)),
    "repository.zip": zipped(CLEAN | {f".git/{n}": bytes(50_000) for n in range(100)}),
    "cmake.zip": zipped(CLEAN | {"build/CMakeFiles/id.cpp": b"int main();", "Thumbs.db": b""}),
    "old-mac.zip": zipped(CLEAN | {"scan.cpp": b"int main() {}\r"}),
    "crlf.zip": zipped(CLEAN | {"scan.cpp": b"\xef\xbb\xbfint main() {}\r\n"}),
    "utf16.zip": zipped(CLEAN | {"scan.cpp": "int main() {}\r\n".encode("utf-16")}),
}


@pytest.mark.parametrize("name", SAME_AS_CLEAN)
def test_every_packaging_gives_the_same_files(tmp_path, name):
    assert read(tmp_path, name, SAME_AS_CLEAN[name]).files == CLEAN


def test_a_folder_and_a_single_file(tmp_path):
    assert read_submission(write_files(tmp_path / "s01", CLEAN), LIMITS).files == CLEAN
    assert read(tmp_path, "s02.cpp", b"code").files == {"s02.cpp": b"code"}


REFUSED = {
    "empty.zip": (b"", "bad_archive", "empty"),
    "text.zip": (b"my homework", "bad_archive", "not an archive"),
    "hw.rar": (b"Rar!\x1a\x07", "bad_archive", "RAR"),
    "cut.zip": (zipped(CLEAN)[:60], "bad_archive", "cut short"),
    "cut.tgz": (tarred(CLEAN)[:60], "bad_archive", "cut short"),
    "locked.zip": (encrypted(zipped(CLEAN)), "bad_archive", "encrypted"),
    "escape.zip": (zipped({"../x.cpp": b""}), "bad_archive", "outside"),
    "absolute.tgz": (tarred({"/x.cpp": b""}), "bad_archive", "outside"),
    "clash.zip": (zipped({"a": b"", "a/b.c": b""}), "bad_archive", "both a file and a folder"),
    "long.zip": (zipped({"n" * 300: b""}), "bad_archive", "too long"),
    "huge.zip": (zipped({"x.cpp": bytes(2 << 20)}), "too_large", "1 MB"),
    "huge.tgz": (gzip.compress(tar_header(tarfile.REGTYPE, 10 << 30)), "too_large", "1 MB"),
    "hidden.tgz": (tarred({".x": bytes(2 << 20), "x.c": b""}), "too_large", "1 MB"),
    "huge.cpp.gz": (gzip.compress(b"x" * (3 << 20)), "too_large", "1 MB"),
    "name.tar": (tar_header(tarfile.GNUTYPE_LONGNAME, 10 << 30), "bad_archive", "header"),
    "halves.zip": (zipped({n: zipped({"x": bytes(600_000)}) for n in "ab"}), "too_large", "1 MB"),
    "folders.zip": (zipped({f"{n}/": b"" for n in range(201)}), "too_large", "20 files"),
    "folders.tgz": (tarred({f".{n}": b"" for n in range(201)}), "too_large", "200 entries"),
    "header.tar": (tarred(CLEAN, "w").replace(b"lib/", b"LIB/"), "bad_archive", "damaged"),
    "sum.tgz": (tarred(CLEAN)[:-8] + bytes(8), "bad_archive", "CRC"),
    "many.tgz": (tarred({f"{n}.c": b"" for n in range(21)}), "too_large", "20 files"),
    "deep.zip": (zipped({"b.zip": zipped({"c.zip": zipped(CLEAN)})}), "too_large", "2 deep"),
    "nothing.zip": (zipped({}), "missing_file", "no files"),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_bad_hand_in_names_its_cause(tmp_path, name):
    content, reason, words = REFUSED[name]
    with pytest.raises(HandInError, match=words) as raised:
        read(tmp_path, name, content)
    assert raised.value.failure.reason == reason
    assert hand_in_hash(tmp_path / name, LIMITS) == hashlib.sha256(content).hexdigest()


@pytest.mark.parametrize("method", [zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_understates_its_size_is_not_inflated(method):
    content = understated(zipped({"x.cpp": bytes(24 << 20)}, method))
    tracemalloc.start()
    with pytest.raises(HandInError, match="CRC"):
        Unpacker(LIMITS).archive("hw.zip", content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 12 << 20  # LZMA's dictionary takes 8 MB


def test_a_document_is_no_archive_and_one_compressed_source_is(tmp_path):
    assert list(read(tmp_path, "s01.docx", zipped(CLEAN)).files) == ["s01.docx"]
    assert read(tmp_path, "s02.cpp.gz", gzip.compress(b"code")).files == {"s02.cpp": b"code"}


def test_a_name_that_macos_wrote_is_read_as_utf8(tmp_path):
    content = zipped({"cafe__.cpp": b""}).replace(b"cafe__", "cafe\u0301".encode())
    assert list(read(tmp_path, "s01.zip", content).files) == ["café.cpp"]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        ({"Makefile-1": "", "sieve1-2.c": ""}, ["Makefile", "sieve1.c"]),
        ({"SIEVE1 - Copy (2).CPP": "", "makefile": ""}, ["makefile", "sieve1.cpp"]),
        ({"lab-3.c": "", "sieve1.C": ""}, None),
        ({"Makefile": "cc sieve1-2.c", "sieve1-2.c": ""}, None),
        ({"Makefile": "N = Scan\nscan: $(N).c", "Scan.c": ""}, None),
        ({"Makefile": "a: k.o", "k-1.cu": "1", "k-2.cu": "2"}, None),
        ({"sieve1.c": "new", "sieve1-1.c": "old"}, None),
        ({"sieve1.c": "same", "sieve1-1.c": "same"}, ["sieve1.c"]),
        ({"a.c": '#include "inc/Util.h"', "inc/util-1.h": ""}, ["a.c", "inc/Util.h"]),
        ({"a.py": "import blocks", "blocks (1).py": ""}, ["a.py", "blocks.py"]),
        ({"sieve1-1.c": "", "sieve1.c/x": ""}, None),
    ],
)
def test_a_name_changes_only_into_one_that_is_expected_and_absent(files, names):
    restored, _ = restore_names({name: text.encode() for name, text in files.items()}, ["sieve1"])
    assert sorted(restored) == sorted(names or files)


NAMES = st.from_regex(r"([a-c]/){0,2}[d-zé][a-z é]{0,120}\.txt", fullmatch=True)
PACKERS = st.sampled_from([zipped, tarred, lambda files: tarred(files, "w:bz2")])


@given(st.dictionaries(NAMES, st.binary(min_size=1).map(b"x".__add__), max_size=5), PACKERS)
def test_what_was_packed_is_what_is_read(files, pack):
    assert Unpacker(LIMITS).archive("hw", pack(files)) == files


@given(
    st.lists(st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "\n", "C:"])).map("".join)),
    PACKERS,
)
def test_no_name_leads_outside(names, pack):
    try:
        files = Unpacker(LIMITS).archive("hw", pack({f"{name}x": b"" for name in names}))
    except HandInError:
        return
    assert all({"", ".", ".."}.isdisjoint(name.split("/")) and "\n" not in name for name in files)


def test_a_plotting_script_does_not_hide_the_archive_beside_it(tmp_path):
    outer = {"plot.py": b"", "code.zip": zipped({'"scan".cpp': b"code"}), "old.rar": b"Rar!"}
    submission = read(tmp_path, "s01.zip", zipped(outer))
    assert submission.files == {"plot.py": b"", "code.zip/'scan'.cpp": b"code"}
    assert "old.rar was left out" in submission.notes[0]


def test_links_are_never_followed(tmp_path):
    secret = write_files(tmp_path, {"secret": "seed"}) / "secret"
    folder = write_files(tmp_path / "s01", CLEAN)
    (folder / "link.h").symlink_to(secret)
    archive = tarred(CLEAN, links=[("link.h", str(secret))])
    for submission in (read_submission(folder, LIMITS), read(tmp_path, "s02.tgz", archive)):
        assert submission.files == CLEAN
        assert "link.h was left out" in submission.notes[0]


def test_a_link_to_a_file_of_the_hand_in_is_that_file(tmp_path):
    archive = tarred(CLEAN, links=[("lib/copy.cpp", "../scan.cpp")])
    assert read(tmp_path, "s01.tgz", archive).files["lib/copy.cpp"] == CLEAN["scan.cpp"]


@settings(max_examples=400)
@given(st.sampled_from(list(SAME_AS_CLEAN.values())), st.data())
def test_a_damaged_archive_is_read_safely_or_refused(content, data):
    damaged = bytearray(content)
    for _ in range(3):
        damaged[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    try:
        kept = data.draw(st.just(len(content)) | st.integers(0, len(content)))
        files = Unpacker(LIMITS).archive("hw.zip", bytes(damaged[:kept]))
    except HandInError:
        return
    assert not any(name.startswith("/") or ".." in name.split("/") for name in files)


def test_ids_come_from_names(tmp_path):
    names = ["007.zip", "a.b.tar.gz", "s03.cpp", "s.04/scan.cpp", ".DS_Store"]
    write_files(tmp_path, dict.fromkeys(names, ""))
    assert [each.student for each in find_hand_ins(tmp_path)] == ["007", "a.b", "s.04", "s03"]


def test_two_hand_ins_of_one_student_are_both_named(tmp_path):
    write_files(tmp_path, {"s01.zip": "", "s01.tgz": ""})
    with pytest.raises(UsageError, match=r"s01.tgz and s01.zip"):
        find_hand_ins(tmp_path)


ROOMY = HandInLimits(max_mb=40, max_source_mb=1, max_files=20, max_nesting=2)
LONG = b"int x;\n" * 3_000_000


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        ("scan.cpp", lambda: LONG),
        ("s01/src/scan.cpp", lambda: LONG),
        ("s01.zip", lambda: zipped({"a.h": b"", "scan.cpp": LONG})),
        ("s01.tgz", lambda: tarred({"a.h": b"", "scan.cpp": LONG})),
        ("scan.cpp.gz", lambda: gzip.compress(LONG)),
        ("s01.zip", lambda: zipped({"inner.tgz": tarred({"scan.cpp": LONG})})),
    ],
)
def test_a_long_source_is_refused_before_it_is_read(tmp_path, name, pack):
    path = write_files(tmp_path, {name: pack()}) / name.split("/")[0]
    tracemalloc.start()
    try:
        with pytest.raises(HandInError, match=r"1 MB of source code.*scan\.cpp is 20") as error:
            read_submission(path, ROOMY)
        assert tracemalloc.get_traced_memory()[1] < len(LONG) / 4
    finally:
        tracemalloc.stop()
    assert error.value.failure.reason == "too_large"


def test_sources_count_together_and_data_does_not(tmp_path):
    files = {"a.cpp": bytes(700 << 10), "Makefile": bytes(324 << 10), "input.txt": LONG}
    assert read_submission(write_files(tmp_path, files), ROOMY).files.keys() == files.keys()
    with pytest.raises(HandInError, match=r"a\.cpp is 0\.7 MB"):
        read_submission(write_files(tmp_path, {"z.h": b"\n"}), ROOMY)


def test_a_link_counts_as_the_source_that_it_becomes(tmp_path):
    (write_files(tmp_path, {"input.txt": LONG}) / "scan.cpp").symlink_to("input.txt")
    with pytest.raises(HandInError, match="of source code"):
        read_submission(tmp_path, ROOMY)


def test_searching_a_source_takes_little_more_memory_than_it_has():
    files = {"a.cpp": b"//\n" * 100_000 + b"int main/**/() {}", "b.cpp": b"/* main() */"}
    tracemalloc.start()
    try:
        assert with_main(files, files) == ["a.cpp"]
        assert tracemalloc.get_traced_memory()[1] < 10 * len(files["a.cpp"])
    finally:
        tracemalloc.stop()
