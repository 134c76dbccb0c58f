"""One student's page. It is made from their own record and hand-in, and from nothing else."""

import shlex
from collections.abc import Mapping
from importlib import metadata
from itertools import groupby

from grader.model.results import Record
from grader.reports.decisions import decisions
from grader.reports.html.charts import scaling_charts
from grader.reports.html.losses import losses
from grader.reports.html.rendering import render
from grader.reports.html.shown_files import shown_files

VERSION = metadata.version("pargrade")


def student_page(record: Record, files: Mapping[str, bytes]) -> str:
    shown, lost = shown_files(files, record, record.marks), losses(record)
    explained = {check.id for each in lost if each.cause for check in each.cause.checks}
    others = [c for c in record.checks if c.id not in explained and not c.blocked_by]
    waiting = [check.message for check in others if check.is_pending]
    return render(
        "student.html",
        record=record,
        losses=lost,
        remarked=[c for c in others if c.status in ("failed", "flagged") or c.is_advice],
        passed=[c for c in others if c.status == "passed" and not c.is_advice],
        waiting=[(why, len(list(group))) for why, group in groupby(waiting)],
        decisions=list(decisions(record)),
        repairs=list(dict.fromkeys([*record.preparation.patches, *record.repairs])),
        charts=scaling_charts(record.scaling) if record.scaling else [],
        shown=shown,
        anchors={file.name: file.anchor for file in shown.sources},
        for_student=_for_student,
        version=VERSION,
    )


def _for_student(reproducer: str) -> str:
    """Rewrite a `repeat` command to run in the student's own folder, without the staff's paths."""
    words = shlex.split(reproducer)
    program = words[5:7] if words[5:6] == ["--program"] else []
    return shlex.join([*words[:3], ".", words[4], *program])
