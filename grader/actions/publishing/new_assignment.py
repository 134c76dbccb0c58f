"""The files of a new assignment that already works: a dot product, for its author to change."""

from pathlib import Path

from grader.actions.publishing.folder import write_new
from grader.actions.publishing.templating import rendered
from grader.assignments import DEFINITION, FOLDER, course_folder, installed
from grader.assignments.base import NAME
from grader.assignments.functions.signature import is_c_name
from grader.assignments.trust import require_trust, trust
from grader.judging.examples import VERDICT_FILE
from grader.model.course.loading import FILE_NAME, nearest_course_file
from grader.util.errors import UsageError

SUFFIXES = {"openmp": ".cpp", "mpi": ".cpp", "cuda": ".cu"}
SHARING_RULES = {"openmp": "shared-work", "mpi": "shared-work", "cuda": "gpu-work"}


def start_assignment(name: str, platform: str, config: Path | None = None) -> list[Path]:
    """Write the files beside the course file, which is created if needed, and return
    their paths.
    """
    function = name.replace("-", "_")
    if not (NAME.fullmatch(name) and is_c_name(function)):
        raise UsageError(
            f"`{name}` will not do as a name, because a C function is named after it. "
            "Choose one like mat-mul."
        )
    course = (config or nearest_course_file() or Path(FILE_NAME)).absolute()
    if not config and any(course_folder(course).glob(f"*/{DEFINITION}")):
        require_trust(course)
    if origin := installed(course).get(name):
        raise UsageError(f"There is an assignment `{name}` already, in {origin}.")

    class_name = "".join(word[:1].upper() + word[1:] for word in function.split("_"))
    values = {"name": name, "platform": platform, "function": function, "class_name": class_name}
    source, own, examples = function + SUFFIXES[platform], f"{FOLDER}/{name}", f"submissions/{name}"
    parallel = rendered(f"assignment/{platform}{SUFFIXES[platform]}", **values)
    serial = rendered("assignment/baseline.cpp", **values)
    fails = f'fails = {{ {SHARING_RULES[platform]} = "not_parallel" }}'
    files = {
        f"{own}/{DEFINITION}": rendered("assignment/assignment.py.jinja", **values),
        f"{own}/reference/{source}": parallel,
        f"{own}/baseline/{source}": serial,
        f"{examples}/right/{source}": parallel,
        f"{examples}/right/{VERDICT_FILE}": b'about = "A good solution."\nspeed = "textbook"\n',
        f"{examples}/serial/{source}": serial,
        f"{examples}/serial/{VERDICT_FILE}": f'about = "Right, but serial."\n{fails}\n'.encode(),
    }
    if not course.exists():
        files[course.name] = rendered("course/grader.toml")
    write_new(course.parent, files)
    trust(course)
    return [course.parent / each for each in files]
