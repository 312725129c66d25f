#!/usr/bin/env python3
"""Checks that compile time and memory grow in step with the shader.

Each family is generated at a usual size, and at 10 and 100 times that. The table gives the cost per SPIR-V
instruction, and how much it grew at each step: 1.0 is linear.
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from tools import Row, glsl_to_spirv, opcodes, print_table, shoal_rows, stop

SCALES = (1, 10, 100)
ALLOWED_GROWTH = 1.5
FRAME = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data {{ float data[]; }};
{functions}
void main() {{
    uint id = gl_GlobalInvocationID.x;
    float x = data[id], y = data[id + 64u], z = data[id + 128u];
{body}
    data[id] = x + y + z;
}}
"""


def shader(body: str, functions: str = "") -> str:
    return FRAME.format(functions=functions, body=body)


def each(count: int, line: Callable[[int], str]) -> str:
    return "\n".join(map(line, range(count)))


def straight_line(n: int) -> str:
    return shader(each(n, lambda i: f"x = x * y + {i}.5; y = max(y, z) - x; z = z * x - y;"))


def many_blocks(n: int) -> str:
    return shader(each(n, lambda i: f"if (x > {i}.5) {{ data[id + {i}u] = y; y += z; }} x = x * z + y;"))


def many_loops(n: int) -> str:
    return shader(each(n, lambda i: f"while (x < y) {{ x += data[uint(x) + {i}u]; }} y = y * z + x;"))


def deep_nest(n: int) -> str:
    """Only the innermost levels diverge, as Adreno's branch stack is 64 deep."""

    def opening(i: int) -> str:
        tested = "x" if i >= n - 8 else "u"
        return f"{'if' if i % 4 else 'while'} ({tested} > {i}.5) {{ x = x * y - z; y = y * y + x;"

    def closing(i: int) -> str:
        return f"data[id + {i}u] = x; x = x * z - y; {'u = u * 0.5;' if i >= 8 else ''} }}"

    return shader("float u = float(gl_WorkGroupID.x);" + each(n, opening) + each(n, closing))


def huge_switch(n: int) -> str:
    cases = each(n, lambda i: f"case {i * 3}u: x = x * y + {i}.5; data[id + {i}u] = x; break;")
    return shader(f"switch (floatBitsToUint(z)) {{\n{cases}\n}}")


def live_values(n: int) -> str:
    """The store in the middle may change any input, so no load can move down to its use."""
    return shader(
        each(n, lambda i: f"float v{i} = data[id + {i * 64}u];")
        + "data[uint(z)] = y;"
        + each(n, lambda i: f"x = x * v{n - 1 - i} + v{i};")
    )


def phi_chain(n: int) -> str:
    """A value takes n iterations to pass through all the phis of one loop."""
    return shader(
        each(n, lambda i: f"float v{i} = {i}.5;")
        + "while (x < y) {"
        + each(n - 1, lambda i: f"v{i} = v{i + 1};")
        + f"v{n - 1} = data[uint(x)]; x += v0; }}"
    )


def many_calls(n: int) -> str:
    functions = each(n, lambda i: f"float f{i}(float a, float b) {{ if (a < {i}.) return b; return a * b; }}")
    return shader(each(n, lambda i: f"x = f{i}(x, y) + z;"), functions)


def live_values_by_branches(n: int) -> str:
    """Every value is live across every branch."""
    return shader(
        each(n, lambda i: f"float v{i} = data[id + {i * 64}u];")
        + each(n, lambda i: f"if (x > {i}.5) {{ data[uint(z) + {i}u] = y; y += z; }} x = x * z + y;")
        + each(n, lambda i: f"x = x * y + v{i};")
    )


def breaks_by_variables(n: int) -> str:
    """Every variable changes in the loop, and is wanted after each of its breaks."""
    return shader(
        each(n, lambda i: f"float v{i} = {i}.5;")
        + "while (x < y) {"
        + each(n, lambda i: f"x = x * z + v{i}; v{i} = x; if (x > {i}.25) break;")
        + "}"
        + each(n, lambda i: f"y = y * z + v{i};")
    )


def loop_depth(n: int) -> str:
    """Each loop's counter lives through all the loops within it. They are uniform, for Adreno's sake."""
    opening = each(n, lambda i: f"for (uint i{i} = 0u; i{i} < gl_NumWorkGroups.x; i{i}++) {{ x = x * y - z;")
    return shader(opening + each(n, lambda i: f"data[id + i{n - 1 - i}] = x; }}"))


FAMILIES: dict[Callable[[int], str], int] = {
    straight_line: 60,
    many_blocks: 40,
    many_loops: 20,
    deep_nest: 8,
    huge_switch: 40,
    live_values: 50,
    phi_chain: 50,
    many_calls: 30,
    live_values_by_branches: 40,
    breaks_by_variables: 40,
    loop_depth: 8,
}


def measure(family: Callable[[int], str], paths: list[Path], target: str) -> tuple[Row, bool]:
    rows = shoal_rows(target, [str(path) for path in paths], "-j", "1", "--repeat", "3")
    results = [rows[str(path)] for path in paths]
    sizes = [sum(1 for _ in opcodes(path)) for path in paths]
    row = {target: family.__name__.replace("_", " "), "largest": f"{sizes[-1]:,}"}
    errors = [result["error"] for result in results if result["error"]]
    if errors:
        stop(f"{family.__name__} on {target}: {errors[0]}", 1)
    linear = True
    for title, column, unit in ("ns", "compile_us", 1000), ("bytes", "peak_bytes", 1):
        costs = [int(result[column]) * unit / size for result, size in zip(results, sizes)]
        growth = [after / before for before, after in zip(costs, costs[1:])]
        row[f"{title} each"] = " / ".join(f"{cost:,.0f}" for cost in costs)
        row[f"{title} growth"] = " / ".join(f"{step:.2f}" for step in growth)
        linear &= all(step <= ALLOWED_GROWTH for step in growth)
    return row | {"linear": "yes" if linear else "NO"}, linear


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*", help="keep the families whose name contains one of these words")
    parser.add_argument("-t", "--target", default="gfx1030,a660", help="default %(default)s")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="leave the modules there, to profile")
    parser.add_argument("--check", action="store_true", help=f"exit 1 on growth above {ALLOWED_GROWTH}")
    arguments = parser.parse_args()
    families = [f for f in FAMILIES if not arguments.only or any(w in f.__name__ for w in arguments.only)]
    if not families:
        stop("no family matches")

    all_linear = True
    with tempfile.TemporaryDirectory() as scratch:
        folder = (arguments.keep or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=True)
        paths = {f: [folder / f"{f.__name__}-{scale}.spv" for scale in SCALES] for f in families}
        for family in families:
            for scale, path in zip(SCALES, paths[family]):
                glsl_to_spirv(family(FAMILIES[family] * scale), "compute", path)
        for target in arguments.target.split(","):
            results = [measure(family, paths[family], target) for family in families]
            print_table([row for row, _ in results])
            all_linear &= all(linear for _, linear in results)
    return 1 if arguments.check and not all_linear else 0


if __name__ == "__main__":
    sys.exit(main())
