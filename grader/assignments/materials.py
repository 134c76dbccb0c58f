"""An assignment's folder of sources and text, of which a part is public."""

from dataclasses import dataclass
from pathlib import Path

from grader.intake.submission import is_built, plain_text
from grader.intake.unpack import is_clutter
from grader.util.errors import MachineError

PUBLIC_FOLDERS = ("baseline", "starter", "shared")
CONTRACT = "contract.md"
BACKUPS = (".orig", ".bak", ".old", ".rej")


@dataclass(frozen=True)
class Materials:
    folder: Path
    also_public: tuple[str, ...] = ()
    """Files in the folder, other than Python modules, that the definition needs to run."""

    def has(self, subfolder: str) -> bool:
        return (self.folder / subfolder).is_dir()

    def files(self, subfolder: str) -> dict[str, bytes]:
        if not (path := self.folder / subfolder).is_dir():
            remedy = ' Without a reference, set timing.against = "baseline".'
            raise MachineError(f"{path} is missing." + remedy * (subfolder not in PUBLIC_FOLDERS))
        return files_under(path)

    def shared(self) -> dict[str, bytes]:
        """The course's own headers and modules, which are put beside every hand-in."""
        return self.files("shared") if self.has("shared") else {}

    def contract(self) -> str:
        """What a program must do, in Markdown."""
        path = self.folder / CONTRACT
        text = plain_text(path.read_bytes()) if path.is_file() else b""
        return text.decode(errors="replace").strip()

    def is_public(self, path: str, content: bytes) -> bool:
        """Whether a kit may hold this file of the folder."""
        top, _, inner = path.partition("/")
        if is_built(path, content) or path.endswith(BACKUPS):
            return False
        by_place = top in PUBLIC_FOLDERS if inner else top == CONTRACT or top.endswith(".py")
        return by_place or path in self.also_public

    def private_folders(self) -> list[Path]:
        """Return every subfolder that is not known to be public."""
        folders = (path for path in self.folder.glob("*/") if not is_clutter(path.name))
        return sorted(path for path in folders if path.name not in PUBLIC_FOLDERS)


def files_under(top: Path) -> dict[str, bytes]:
    names = (path.relative_to(top) for path in sorted(top.rglob("*")) if path.is_file())
    return {
        name.as_posix(): (top / name).read_bytes()
        for name in names
        if not any(map(is_clutter, name.parts))
    }
