"""A grader.toml that merely lies in the current folder cannot make a TA run its code."""

import pytest
from conftest import ROOT, write_files

from grader.assignments.courses import open_course
from grader.util.errors import UsageError

MATMUL = (ROOT / "examples/assignments/matmul/assignment.py").read_text()


def test_at_a_terminal_a_course_must_be_named_once(tmp_path, monkeypatch):
    ran = tmp_path / "ran"
    definition = f"open({str(ran)!r}, 'w').close()\n{MATMUL}"
    write_files(tmp_path, {"grader.toml": "", "assignments/matmul/assignment.py": definition})
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.stdin.isatty", lambda: True)
    with pytest.raises(UsageError, match="--config"):
        open_course()
    assert not ran.exists()
    open_course(tmp_path / "grader.toml")
    assert "matmul" in open_course().assignments
