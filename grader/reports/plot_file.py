"""Where a plot goes."""

from pathlib import Path
from typing import TYPE_CHECKING

from grader.util.errors import UsageError

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_path(path: Path) -> None:
    """Refuse a path that cannot take a plot. Call this before the work that the plot shows."""
    if path.suffix.lower() not in SUFFIXES:
        raise UsageError(f"The plot's name must end in {', '.join(SUFFIXES)}, unlike {path}.")
    if not path.parent.is_dir():
        raise UsageError(f"Cannot write {path}: there is no folder {path.parent}.")


def save_plot(figure: "Figure", path: Path) -> None:
    try:
        figure.savefig(path)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}.") from None
