"""How many jobs take a batch, and in which order."""

import os

import pytest
from conftest import example_files, plan_for, write_files
from test_intake import zipped

from grader.batch.passes import ToCheck
from grader.batch.pool import default_jobs, slowest_first
from grader.intake import find_hand_ins
from grader.sandbox.gpu import Card, NoGpu


def test_python_solutions_start_first_and_the_rest_keep_their_order(tmp_path):
    native, python = (example_files("prefix-sum", name) for name in ("flat", "python-flat"))
    uploads = {
        "s1.zip": zipped({**native, "plot.py": b"import matplotlib\n"}),
        "s2.zip": zipped(native)[:40],
        "s3.zip": zipped({f"hw1/{name}": content for name, content in python.items()}),
        "s4.zip": zipped(native),
        "s5/prefix_sum.py": python["prefix_sum.py"],
    }
    to_check = list(map(ToCheck, find_hand_ins(write_files(tmp_path, uploads))))
    order = slowest_first(plan_for("prefix-sum"), to_check)
    assert [each.hand_in.student for each in order] == ["s3", "s5", "s1", "s2", "s4"]


@pytest.mark.parametrize(
    ("assignment", "gpu", "gigabytes", "jobs"),
    [
        ("prefix-sum", None, 64, 4),
        ("reduction", Card(9, 0, 132, "H100", "", 0, 13), 64, 4),
        ("reduction", NoGpu("none here"), 64, 8),
        ("reduction", NoGpu("none here"), 10, 3),
        ("prefix-sum", None, 2, 1),
    ],
)
def test_eight_cores_are_shared_out_as_far_as_memory_allows(
    assignment, gpu, gigabytes, jobs, monkeypatch
):
    plan = plan_for(assignment).with_host(cores=tuple(range(8)), gpu=gpu)
    monkeypatch.setattr(os, "sysconf", {"SC_PHYS_PAGES": gigabytes, "SC_PAGE_SIZE": 1 << 30}.get)
    assert default_jobs(plan) == jobs
