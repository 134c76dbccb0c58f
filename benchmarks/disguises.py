"""Disguise a copy as a student would. This shares no code with the similarity detector."""

import keyword
import random
import re
from collections.abc import Mapping

from grader.intake.names import SOURCE_SUFFIXES

TEXTS = r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
COMMENTS = {
    False: re.compile(rf"({TEXTS})|//.*|/\*(?s:.*?)\*/"),
    True: re.compile(rf'(?m)^ *"""(?s:.*?)"""$|({TEXTS})|#.*'),
}
TYPES = r"int|long|char|double|float|bool|void|auto|size_t|unsigned|u?int\d+_t|ELEMENT|T|\w+>"
DECLARED = {
    False: re.compile(rf"\b(?:{TYPES})[ *&]+([a-z]\w*)"),
    True: re.compile(r"(?m)(?:^ *|\bfor |\bdef )([a-z_]\w*)(?: = | in |\()"),
}
# These names are never changed, because the compiler or the grader looks for them.
FIXED = {
    *keyword.kwlist,
    *["prefix_sum", "count_primes", "min_max_median", "const", "long", "int", "char", "print"],
    *["operator", "static", "double", "size", "data", "min", "max", "sum", "end", "begin"],
}


def disguised(files: Mapping[str, bytes], seed: int, entry: str = "main") -> dict[str, bytes]:
    """Return a copy with new names, layout and comments, reordered functions and dead code."""
    chance = random.Random(seed)
    sources = {n: c.decode() for n, c in files.items() if n.endswith(SOURCE_SUFFIXES)}
    plain = {
        name: COMMENTS[name.endswith(".py")].sub(lambda found: found[1] or "", text)
        for name, text in sources.items()
    }
    own = {w for n, text in plain.items() for w in DECLARED[n.endswith(".py")].findall(text)}
    names = {word: f"v{chance.randrange(10**6)}" for word in sorted(own - FIXED - {entry, "main"})}
    word = re.compile(rf"{TEXTS}|#include.*|(?<![\w.:>])(\w+)")
    renamed = {n: word.sub(lambda w: names.get(w[1], w[0]), text) for n, text in plain.items()}
    return dict(files) | {
        name: (_python if name.endswith(".py") else _cxx)(text, chance).encode()
        for name, text in renamed.items()
    }


def _cxx(text: str, chance: random.Random) -> str:
    lines = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        is_plain = not (line.startswith("#") or '"' in line or line.endswith("\\"))
        lines.append(line.replace(" = ", "=").replace(") {", ")\n{") if is_plain else line)
        if re.match(r"(for|if|while) .*\) \{$", line) and chance.random() < 0.5:
            lines.append(f"int spare{len(lines)} = {chance.randrange(99)}; // step {len(lines)}")
    parts, depth = [""], 0
    for line in lines:
        parts[-1] += f"\t{line}\n"
        depth += line.count("{") - line.count("}")
        parts += [""] * (depth == 0 and line.startswith("}"))
    factor = chance.randrange(2, 99)
    unused = f"int unused{factor}(int q) {{ while (q > {factor}) q = q / 2 - 1; return q; }}\n"
    return "".join([parts[0], unused, *chance.sample(parts[1:], len(parts) - 1)])


def _python(text: str, chance: random.Random) -> str:
    top, *functions = re.split(r"\n\n\n+(?=@|def )", text)
    factor = chance.randrange(2, 99)
    functions.append(f"def unused{factor}(q):\n    return [k % {factor} for k in range(q)]")
    chance.shuffle(functions)
    whole = "\n# next part\n".join([top, *functions]) + "\n"
    return re.sub(r"(?m)^(    )+", lambda indent: "\t" * (len(indent[0]) // 4), whole)
