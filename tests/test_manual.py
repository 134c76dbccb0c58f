"""Every link and every command in the docs exists, and the tutorials do what they show."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from conftest import ROOT

from grader.cli.commands import app

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/**/*.md")])
PAGES += sorted(ROOT.glob("reference/*/*/README.md"))
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```$")
LINK = re.compile(r'\]\(([^)\s]+)\)|src="([^"]+)"')
TARGETS = set(re.findall(r"(?m)^(\w+):(?!=)", (ROOT / "Makefile").read_text()))
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w\- ]", "", each).lower().replace(" ", "-") for each in headings}


def dead_links(page):
    for link in ("".join(each) for each in LINK.findall(FENCED.sub("", page.read_text()))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if "://" not in link and not (
            target.exists() and (not anchor or anchor in anchors(target))
        ):
            yield link


def commands_in(text):
    for language, block in FENCED.findall(text):
        lines = block.replace("\\\n", " ").splitlines()
        if language == "sh":
            yield from lines
        elif language == "console":
            yield from (line[2:] for line in lines if line.startswith("$ "))
    yield from re.findall(r"`([^`]+)`", FENCED.sub("", text))


def unknown_parts(line):
    """Of a command of ours. Words in capitals stand for the reader's own."""
    line = re.sub(r"^(\S*/)?(?=grader )|\s#.*", "", line)
    if found := re.match(r"python -m (benchmarks\.\w+)|python (\S+/\S+\.py)", line):
        path = found[2] or found[1].replace(".", "/") + ".py"
        return [] if (ROOT / path).exists() else [path]
    if found := re.fullmatch(r"make ([a-z]+)", line):
        return [] if found[1] in TARGETS | {"perf", "debug"} else [found[1]]
    if not line.startswith("grader "):
        return []
    command, words = typer.main.get_command(app), shlex.split(line)[1:]
    while hasattr(command, "commands") and words and re.fullmatch("[a-z]+", words[0]):
        if (command := command.commands.get(name := words.pop(0))) is None:
            return [name]
    flags = {"--help", *(flag for each in command.params for flag in each.opts)}
    return [each for each in words if each.startswith("--") and each.split("=")[0] not in flags]


@each_page
def test_every_link_leads_somewhere(page):
    assert list(dead_links(page)) == []


@each_page
def test_every_command_and_flag_exists(page):
    assert [part for line in commands_in(page.read_text()) for part in unknown_parts(line)] == []


def test_a_dead_link_or_an_unknown_command_would_be_noticed(tmp_path):
    (page := tmp_path / "a.md").write_text("# A b\n[1](a.md#a-b) [2](a.md#c) [3](b.md)")
    assert list(dead_links(page)) == ["a.md#c", "b.md"]
    wrong = ["grader chek", "grader check --fast", "make tests", "python -m benchmarks.none"]
    assert all(map(unknown_parts, wrong))


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"docs/{page.name}" not in readme] == []


class Reader:
    """Follows a tutorial. `make setup` has been run, and the home folder is a new one."""

    def __init__(self, home):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = os.environ | {"HOME": str(home), "PATH": path, "COLUMNS": "100"}
        self.folder, self.home = ROOT, home

    def follow(self, text):
        for found in FENCED.finditer(text):
            language, block = found.groups()
            named = re.search(r"`([^`]+)`[^`]*:\n\n$", text[: found.start()])
            if language == "console":
                for step in re.split(r"(?m)^\$ ", block.replace("\\\n", " "))[1:]:
                    self.type(*step.splitlines())
            elif language == "diff":
                self.edit(self.folder / named[1], block.splitlines(keepends=True))
            elif language != "sh":
                (self.folder / named[1]).write_text(block)

    def type(self, command, *shown):
        script = f"{command}; echo $? >~/.status; pwd >~/.folder"
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        said = subprocess.run(
            ["bash", "-c", script], cwd=self.folder, env=self.env, **options
        ).stdout
        self.folder = Path((self.home / ".folder").read_text().strip())
        assert shown or (self.home / ".status").read_text() == "0\n", f"{command}\n{said}"
        for piece in (piece for line in shown for piece in line.split("...")):
            assert self.gist(piece) in self.gist(said), f"{command}\n{said}"

    @staticmethod
    def gist(text):
        """Measured figures differ from run to run."""
        return re.sub(r"\s+", "", re.sub(r"[\d.]+(?=x\b| m?s\b|%| times)", "N", text))

    @staticmethod
    def edit(path, lines):
        old, new = ("".join(each[1:] for each in lines if each[0] != sign) for sign in "+-")
        assert path.read_text().count(old) == 1
        path.write_text(path.read_text().replace(old, new))


@pytest.mark.slow
@pytest.mark.acceptance_for("ta", "instructor")
@pytest.mark.parametrize("who", ["student", "ta", "instructor"])
def test_a_tutorial_does_what_it_shows(tmp_path, who):
    Reader(tmp_path).follow((ROOT / f"docs/tutorial-{who}.md").read_text())
