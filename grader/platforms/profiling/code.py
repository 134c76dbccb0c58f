"""What lies at the addresses of an executable: its instructions, and the hand-in's lines."""

import re
from bisect import bisect_right
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from grader.model.results import Place
from grader.platforms.bench import Bench
from grader.platforms.places import Frame, distinct, frames_at, place_of
from grader.sandbox import Files, Job

LISTING = re.compile(r"^ *([0-9a-f]{1,12}):\t(lock |rep\w* |notrack |bnd )?(\S+)[ \t]*(.*)$", re.M)
CALLEE = re.compile(r"<([\w.]+)")
DISASSEMBLING = "objdump --disassemble --no-show-raw-insn program >code.txt"
# A compare-and-swap waits in the instructions before it too.
BEFORE_A_SWAP = 6


class Instruction(NamedTuple):
    address: int
    prefix: str
    name: str
    operands: str

    @property
    def is_atomic(self) -> bool:
        return self.prefix == "lock " or (self.name == "xchg" and "(" in self.operands)


class Code:
    def __init__(self, bench: Bench, files: Files, executable: bytes) -> None:
        self._bench, self._files, self._executable = bench, files, executable
        self.frames: dict[int, list[Frame]] = {}
        self._lines: dict[int, list[Place]] = {}
        self.place = cache(lambda path, line: place_of(files, path, line))
        self._instructions: list[Instruction] = []
        self._addresses: list[int] = []

    def disassemble(self) -> None:
        files = {"program": self._executable}
        job = Job(["sh", "-c", DISASSEMBLING], self._bench.limits.build, files, {}, ["code.txt"])
        listing = self._bench.sandbox.run(job).files.get("code.txt", b"").decode(errors="replace")
        found = LISTING.findall(listing)
        self._instructions = sorted(Instruction(int(at, 16), *rest) for at, *rest in found)
        self._addresses = [each.address for each in self._instructions]

    def look_up(self, returns: Iterable[int]) -> None:
        """Look all addresses up at once, since each lookup takes a run of addr2line."""
        for address, frames in frames_at(self._bench, self._executable, returns).items():
            self.frames[address] = frames
            self._lines[address] = distinct([self.place(*frame) for frame in frames])

    def places(self, stack: Iterable[int]) -> tuple[Place, ...]:
        """The hand-in's own lines, the innermost first."""
        return tuple(dict.fromkeys(each for at in stack for each in self._lines.get(at, ())))

    def at(self, address: int) -> Instruction | None:
        """The instruction that holds this address."""
        index = bisect_right(self._addresses, address)
        return self._instructions[index - 1] if index else None

    def callee(self, returns_to: int) -> str:
        call = self.at(returns_to - 1)
        found = call and call.name in ("call", "callq", "bl") and CALLEE.search(call.operands)
        return found[1] if found else ""

    def waits_for_an_atomic(self, address: int) -> bool:
        """An interrupt comes only after the instruction that took the time."""
        index = bisect_right(self._addresses, address)
        near = self._instructions[max(0, index - 2) : index]
        ahead = self._instructions[index : index + BEFORE_A_SWAP]
        swaps = (each for each in ahead if each.name.startswith("cmpxchg"))
        return any(each.is_atomic for each in (*near, *swaps))
