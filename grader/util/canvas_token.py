"""The token for Canvas, which no compiler, student's program or Slurm job may inherit."""

import os

VARIABLE = "CANVAS_TOKEN"
_taken: dict[str, str] = {}


def take_canvas_token() -> str:
    """Remove the token from the environment and return it, so that only this process knows it."""
    if VARIABLE in os.environ:
        _taken[VARIABLE] = os.environ.pop(VARIABLE).strip()
    return _taken.get(VARIABLE, "")
