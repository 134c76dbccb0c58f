"""The order in which several jobs take a batch."""

from conftest import example_files, plan_for, write_files
from test_intake import zipped

from grader.batch.pool import slowest_first
from grader.intake import find_hand_ins


def test_python_solutions_start_first_and_the_rest_keep_their_order(tmp_path):
    native, python = (example_files("prefix-sum", name) for name in ("flat", "python-flat"))
    uploads = {
        "s1.zip": zipped({**native, "plot.py": b"import matplotlib\n"}),
        "s2.zip": zipped(native)[:40],
        "s3.zip": zipped({f"hw1/{name}": content for name, content in python.items()}),
        "s4.zip": zipped(native),
        "s5/prefix_sum.py": python["prefix_sum.py"],
    }
    order = slowest_first(plan_for("prefix-sum"), find_hand_ins(write_files(tmp_path, uploads)))
    assert [each.student for each in order] == ["s3", "s5", "s1", "s2", "s4"]
