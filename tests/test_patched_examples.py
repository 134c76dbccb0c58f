"""An example may be stored as changes to another."""

import pytest
from conftest import write_files

from grader.judging.examples import example_hand_ins
from grader.util.errors import UsageError

PATCH = "--- right/a.c\n+++ bug/a.c\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n"
RIGHT = {
    "right/expected.toml": 'about = "x"\nspeed = "slow"\n',
    "right/a.c": "one\ntwo\n",
    "right/Makefile": "all:\n",
}


def on(base):
    return f'about = "y"\nbase = "{base}"\n'


def whole(folder, files, name="bug"):
    with example_hand_ins(write_files(folder, RIGHT | files), [name]) as [(hand_in, _)]:
        return {path.name: path.read_text() for path in hand_in.path.iterdir()}


def test_an_example_is_its_base_with_its_own_files_and_patches(tmp_path):
    own = {"bug/expected.toml": on("right"), "bug/a.c.diff": PATCH, "bug/b.h": "new\n"}
    assert whole(tmp_path, own) == {
        "expected.toml": 'about = "y"\n',
        "a.c": "one\n2\n",
        "b.h": "new\n",
        "Makefile": "all:\n",
    }


def test_a_base_may_have_a_base(tmp_path):
    first = {"first/expected.toml": on("right"), "first/a.c.diff": PATCH}
    files = whole(tmp_path, first | {"bug/expected.toml": on("first"), "bug/Makefile": "mine:\n"})
    assert (files["a.c"], files["Makefile"]) == ("one\n2\n", "mine:\n")


def test_a_patch_may_make_one_file_out_of_another(tmp_path):
    files = whole(tmp_path, {"right/b.c.diff": PATCH}, "right")
    assert (files["a.c"], files["b.c"]) == ("one\ntwo\n", "one\n2\n")


@pytest.mark.parametrize("name", ["right/a.c", "bug/a.c.diff", "bug/expected.toml"])
def test_a_file_may_be_saved_on_windows(tmp_path, name):
    files = RIGHT | {"bug/expected.toml": 'base = "right"\nabout = "y"\n', "bug/a.c.diff": PATCH}
    files[name] = files[name].replace("\n", "\r\n").encode("utf-8-sig")
    files = whole(tmp_path, files)
    assert files["a.c"] == "one\n2\n"
    assert "base" not in files["expected.toml"]


def test_the_folder_is_closed_to_others_and_then_removed(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # as if inside a toolchain
    write_files(tmp_path, RIGHT | {"bug/expected.toml": on("right")})
    with example_hand_ins(tmp_path) as [(bug, expected), (right, _)]:
        assert (bug.student, expected.speed, right.path) == ("bug", None, tmp_path / "right")
        assert not bug.path.is_relative_to(tmp_path)
        assert bug.path.parent.stat().st_mode & 0o077 == 0
    assert not bug.path.parent.exists()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"bug/expected.toml": on("rihgt")}, "bug/expected.toml: base: .* no example rihgt.*right"),
        ({"bug/expected.toml": on("../right")}, "there is no example ../right"),
        ({"bug/expected.toml": on("bug")}, "circle: bug -> bug"),
        ({"right/expected.toml": on("bug")}, "circle: bug -> right -> bug"),
        (
            {"right/a.c": "one\nthree\n"},
            "a.c.diff does not fit: a.c does not match the patch at line 1",
        ),
        ({"bug/expected.toml": 'about = "y"'}, "a.c.diff does not fit: the hand-in has no"),
        ({"bug/a.c.diff": "2c2\n< two\n---\n> 2\n"}, "a.c.diff is not a unified diff"),
        ({"bug/a.c.diff": PATCH.removesuffix("+2\n")}, "a.c.diff does not fit"),
        (
            {"right/b.c": "one\ntwo\n", "bug/a.c.diff": PATCH + PATCH.replace("a.c", "b.c")},
            "a.c.diff must change one file",
        ),
    ],
)
def test_a_mistake_is_named(tmp_path, files, words):
    with pytest.raises(UsageError, match=words):
        whole(tmp_path, {"bug/expected.toml": on("right"), "bug/a.c.diff": PATCH} | files)
