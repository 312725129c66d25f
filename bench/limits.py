#!/usr/bin/env python3
"""Times the refusal of a module past each limit of docs/limits.md.

Each is compiled by a process of its own, on a 256 KiB stack. The table gives that process's CPU time and peak
resident size. It exits 1 unless each refusal takes less than a second and 512 MiB.
"""

from __future__ import annotations

import argparse
import re
import resource
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from scaling import each, shader
from tools import SHOAL, Row, glsl_to_spirv, print_table

MOST_SECONDS, MOST_MIB, GIVE_UP_SECONDS = 1, 512, 20
NAMES_A_LIMIT = r"(more than|above|limit of) \d|grows too large"


def doubling(depth: int, leaf: str, declarations: str = "") -> str:
    """Inlining makes 2 ** depth copies of the leaf, which may change x and y."""
    head = "void f{}(inout float x, inout float y, uint id)"
    calls = each(depth, lambda i: f"{head.format(i + 1)} {{ f{i}(x, y, id); f{i}(y, x, id); }}")
    return shader(f"f{depth}(x, y, id);", f"{declarations}\n{head.format(0)} {{ {leaf} }}\n{calls}")


def nested(depth: int) -> str:
    functions = each(depth, lambda i: f"void f{i + 1}(float x) {{ if (x < data[{i}]) f{i}(x); }}")
    return shader(f"f{depth}(x);", "void f0(float x) { data[0] = x; }\n" + functions)


def deep_type(depth: int) -> str:
    structs = each(depth, lambda i: f"struct S{i + 1} {{ S{i} a; }};")
    return shader(f"S{depth} s; s{'.a' * (depth + 1)} = x;", "struct S0 { float a; };\n" + structs)


def descriptors(count: int) -> str:
    blocks = each(count, lambda i: f"layout(binding = {i + 1}) buffer B{i} {{ float b{i}; }};")
    return shader(each(count, lambda i: f"b{i} = x;"), blocks)


def pad(module: bytes) -> bytes:
    op_nop = struct.pack("<I", 1 << 16)
    return module + op_nop * (1 << 24)


def raise_bound(module: bytes) -> bytes:
    return module[:12] + struct.pack("<I", (1 << 22) + 1) + module[16:]


ARITHMETIC = "x = x * y + 0.5; y = max(x, y) - x; x = x * y - 0.25; y = min(x, y) + x;"
BRANCH = "if (x > y) data[id] = x; x = x * y + 0.5;"
LOOP = "while (x < y) x += data[uint(x)]; y = y * x;"
DIVISION = "x = float(pack64(uvec2(floatBitsToUint(x), id)) / pack64(uvec2(id, floatBitsToUint(y))));"
COPY = "a[id] = x; b = a; x = b[uint(y)];"

# Small as it is read, but each division becomes a hundred instructions.
WIDE_DIVISIONS = doubling(15, DIVISION).replace(
    "450\n", "450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
)

PAST: dict[str, str] = {
    "module size": shader(""),
    "id bound": shader(""),
    "nesting of types": deep_type(64),
    "nesting of control flow": nested(1024),
    "scalars in a value": shader(COPY, "float a[200000], b[200000];"),
    "scalars in a variable": shader("float a[2000000]; a[id] = x; y = a[uint(z)];"),
    "descriptors": descriptors(4097),
    "growth: empty calls": doubling(40, ""),
    "growth: arithmetic": doubling(40, ARITHMETIC),
    "growth: branches": doubling(40, BRANCH),
    "growth: loops": doubling(40, LOOP),
    "growth: array copies": doubling(40, COPY, "float a[100000], b[100000];"),
    "growth: local arrays": doubling(40, "float a[999]; a[id] = x; x = a[uint(y)];"),
    "growth: 64-bit divisions": WIDE_DIVISIONS,
}
CHANGES: dict[str, Callable[[bytes], bytes]] = {"module size": pad, "id bound": raise_bound}


def confine() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (GIVE_UP_SECONDS, GIVE_UP_SECONDS))
    resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))


def measure(name: str, module: Path, target: str) -> Row:
    """GNU time starts the process, as a child of this one would inherit Python's resident size."""
    command: list[str | Path] = ["time", "-qf", "%U %S %M", SHOAL, "compile", "-t", target, "-o", "/dev/null"]
    done = subprocess.run([*command, module], capture_output=True, text=True, preexec_fn=confine)
    *message, figures = done.stderr.splitlines()
    user, system, kib = map(float, figures.split())
    print(f"{target}, {name}:", *message, file=sys.stderr)
    at_limit = re.search(NAMES_A_LIMIT, " ".join(message))
    outcomes = {0: "COMPILED", 1: "refused" if at_limit else "REFUSED, but at no limit"}
    return {
        target: name,
        "seconds": f"{user + system:.2f}",
        "MiB": f"{kib / 1024:.0f}",
        "outcome": outcomes.get(done.returncode, f"FAULT, status {done.returncode}"),
    }


def is_quick_refusal(row: Row) -> bool:
    small = float(row["seconds"]) < MOST_SECONDS and float(row["MiB"]) < MOST_MIB
    return small and row["outcome"] == "refused"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-t", "--target", default="gfx1030", help="default %(default)s")
    arguments = parser.parse_args()

    passed = True
    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "module.spv"
        for target in arguments.target.split(","):
            rows = []
            for name, source in PAST.items():
                glsl_to_spirv(source, "compute", module)
                module.write_bytes(CHANGES.get(name, bytes)(module.read_bytes()))
                rows.append(measure(name, module, target))
            passed &= all(map(is_quick_refusal, rows))
            print_table(rows)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
