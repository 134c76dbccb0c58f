"""The addresses that an x86-64 instruction touches, from its text and the registers before it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from grader.platforms.profiling.code import Instruction

# The registers are listed in the order of a signal's context.
REGISTERS = (
    *(f"r{n}" for n in range(8, 16)),
    "rdi",
    "rsi",
    "rbp",
    "rbx",
    "rdx",
    "rax",
    "rcx",
    "rsp",
)
INSTRUCTION_POINTER = 16
MEMORY = re.compile(r"(-?0x[0-9a-f]+)?\((?:%(\w+))?(?:,%(\w+),(\d))?\)(,)?")
GLOBAL = re.compile(r"# ([0-9a-f]+)")
TOUCHES_NOTHING = re.compile(r"lea|nop|prefetch|cs$|data16|call|jmp")
ONLY_READS = re.compile(r"cmp|test|v?u?comis|push|i?div|i?mul|f(ld|add|mul|sub|div)|bt$")
WIDTHS = [
    (re.compile(pattern), width)
    for pattern, width in (
        (r"^\w+ss |^v?movd |^mov[sz]l|^cvtss", 4),
        (r"^\w+sd |^v?movq |^v?mov[hl]p[sd] |^cvtsd", 8),
        (r"^v?p?broadcast(ss|d) ", 4),
        (r"^v?p?broadcast(sd|q) |^v?movddup", 8),
        (r"%zmm", 64),
        (r"%ymm", 32),
        (r"%xmm", 16),
        (r"^mov[sz]b|^\w{2,3}b .*\$|%[a-d]l\b|%r\d+b|%[sd]il", 1),
        (r"^mov[sz]w|^\w{2,3}w .*\$|%[a-d]x\b|%r\d+w", 2),
        (r"^\w{2,3}l .*\$|%e\w\w|%r\d+d", 4),
    )
]


class Access(NamedTuple):
    offset: int
    base: int | None
    scaled: int | None
    scale: int
    width: int
    writes: bool

    def address(self, registers: Sequence[int]) -> int:
        base = 0 if self.base is None else registers[self.base]
        return (
            self.offset + base + (0 if self.scaled is None else registers[self.scaled] * self.scale)
        )


@cache
def access_of(instruction: Instruction) -> Access | None:
    name, operands = instruction.name, instruction.operands
    if TOUCHES_NOTHING.match(name) or ":" in operands or not (found := MEMORY.search(operands)):
        return None
    offset, base, index, scale, is_source = found.groups()
    if base == "rip" and (target := GLOBAL.search(operands)):
        offset, base = target[1], None
    if not {base, index} <= {None, *REGISTERS}:
        return None
    text = f"{name} {MEMORY.sub('', operands.partition('#')[0])}"
    return Access(
        int(offset or "0", 16),
        REGISTERS.index(base) if base else None,
        REGISTERS.index(index) if index else None,
        int(scale or 1),
        next((width for pattern, width in WIDTHS if pattern.search(text)), 8),
        not is_source and not ONLY_READS.match(name),
    )
