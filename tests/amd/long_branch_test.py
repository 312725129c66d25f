#!/usr/bin/env python3
"""Runs a loop whose body is too long for a 16-bit branch, forward or back, on each AMD generation."""

import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

STEPS, LANES, MASK = 7000, 64, 0xFFFFFFFF
SHOAL = os.environ.get("SHOAL", "build/shoal")


def source():
    steps = "".join(f"x = x * {2 * i + 1001}u ^ {i + 1000}u;\n" for i in range(STEPS))
    return f"""#version 450
layout(local_size_x = {LANES}) in;
layout(binding = 0) buffer Data {{ uint data[]; }};
void main() {{
    uint id = gl_LocalInvocationID.x, x = data[id];
    for (uint i = 0; i < id % 3; i++) {{ {steps} }}
    data[id] = x;
}}
"""


def expected(lane):
    x = lane
    for _ in range(lane % 3):
        for i in range(STEPS):
            x = (x * (2 * i + 1001) & MASK) ^ (i + 1000)
    return x


def main():
    answers = struct.pack(f"<{LANES}I", *map(expected, range(LANES)))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "long.comp").write_text(source())
        (folder / "in").write_bytes(struct.pack(f"<{LANES}I", *range(LANES)))
        subprocess.run(["glslangValidator", "-V", "--quiet", "long.comp"], cwd=folder, check=True)
        for target in ("gfx900", "gfx1010", "gfx1100"):
            shoal = [os.path.abspath(SHOAL) if "/" in SHOAL else SHOAL]
            for command in (["compile", "comp.spv", "-O0", "-t", target, "-o", "long.o"],
                            ["run", "long.o", "--groups", "1,1,1", "--buffer", "0:0=in", "--out", "out"],
                            ["disasm", "long.o"]):
                listing = subprocess.check_output(shoal + command, cwd=folder)
            if listing.count(b"s_setpc_b64") != 2 or (folder / "out" / "0_0.bin").read_bytes() != answers:
                print(f"{target}: {listing.count(b's_setpc_b64')} long branches, or a wrong result")
                return 1
            if target == "gfx1010" and listing.count(b"s_waitcnt_depctr 0xffe3\n\ts_getpc_b64") != 2:
                print("gfx1010: a long branch does not wait for the spills that read its registers")
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
