import codecs

import pytest

from grader.assignments.settings import validate
from grader.model.course import load_course
from grader.util.errors import UsageError


def load(tmp_path, text):
    path = tmp_path / "grader.toml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    course = load_course(path)
    validate(course)
    return course


def test_a_course_states_only_what_differs(tmp_path):
    course = load(tmp_path, "limits.run.memory_mb = 99\nassignments.sieve.sections.performance = 5")
    sieve, scan = course.assignments["sieve"], course.assignments["prefix-sum"]
    assert (sieve.limits.run.memory_mb, scan.limits.run.memory_mb) == (99, 99)
    assert (sieve.sections.performance, scan.sections.performance) == (5, 50)


def test_the_nearest_file_is_used(tmp_path, monkeypatch):
    load(tmp_path, "sections.documentation = 7")
    (tmp_path / "deep").mkdir()
    monkeypatch.chdir(tmp_path / "deep")
    assert load_course().sections.documentation == 7


def test_a_file_saved_on_windows(tmp_path):
    course = load(tmp_path, codecs.BOM_UTF8 + b"[sections]\r\ndocumentation = 7\r\n")
    assert course.sections.documentation == 7


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("limits.run.secnds = 3", "limits.run.secnds: unknown key (did you mean seconds?)"),
        ("limits.build.seconds = -1", "limits.build.seconds: should be greater than 0, not -1"),
        ('timing.seconds = "ten"', "timing.seconds: should be a valid number, not 'ten'"),
        ("timing.seconds = nan", "timing.seconds: should be a finite number"),
        ("timing.max_rounds = 2", "timing: max_rounds must be at least min_rounds"),
        ("building.repairs.maths-library.when = '('", "when: no regular expression"),
        ("building.repairs.sdk-header.by = '\\9'", "replace and by are not a valid substitution"),
        ("building.repairs.mine = { about = 'a', when = 'b' }", "set `when` together with"),
        ("building.skipped_commands = ['../ssh']", "building.skipped_commands.0"),
        ("slurm.minutes = 30", "slurm.minutes: unknown key (it belongs in slurm.checking or"),
        ("slurm.options.mem_per_cpu = '1G'", "'mem_per_cpu' should be a long option of sbatch"),
        ("slurm.options.array = '1-9'", "the grader sets array itself"),
        ("sections = 100", "sections: should be a table, not 100"),
        ('sandbox.name = "none"', 'sandbox.name: must be "bwrap", "docker", "apptainer" or "user"'),
        ('sandbox.toolchains = ["gcc"]', "sandbox.toolchains: gcc is not"),
        ("assignments.seive.limits.run.seconds = 1", "assignments.seive: unknown assignment (did"),
        (
            "assignments.reduction.checks.odd-cuont.weight = 1",
            "assignments.reduction.checks.odd-cuont: unknown check (did you mean odd-count?)",
        ),
        (
            'assignments.reduction.checks.mine = { kind = "core", weight = 1, cases = 1 }',
            "assignments.reduction.checks.mine: unknown check",
        ),
        ("assignments.reduction.checks.odd-count.max_size = 5", "max_size: must be from 4096"),
        ("assignments.sieve.benchmarks.sieve1.no_marks = 1", "sieve1: no_marks must be larger"),
        ("assignments.sieve.benchmarks.sieve1.cores = 16", "sieve1: 1.1 x size x cores must"),
        ("assignments.prefix-sum.benchmarks.scan.size = 1000", "scan: size must be a multiple"),
        ("assignments.prefix-sum.benchmarks.scan.weight = 0", "performance has points, but"),
        ("[timing\n", "not valid TOML"),
        ("a = " + "[" * 5000, "not valid TOML"),
        ("x = 1".encode("utf-16"), "save it as UTF-8"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_is_reported_once_by_its_key(tmp_path, text, message):
    with pytest.raises(UsageError) as raised:
        load(tmp_path, text)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)
