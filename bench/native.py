#!/usr/bin/env python3
"""Measures the way out of SSA on the corpus, and the C back end beside lavapipe."""

from __future__ import annotations

import argparse
import random
import re
import tempfile
from array import array
from collections import Counter
from pathlib import Path

from tools import BENCH, CORPUS, SHOAL, corpus_shaders, glsl_to_spirv, lavapipe, output_of, print_table, stop

ELEMENTS = 1 << 20
GROUPS = f"{ELEMENTS // 256},1,1"


def count_moves(text: str) -> int:
    """In text where every value has a register: stores of another register, or of a constant."""
    copied = set(re.findall(r"(%\d+):\S+ = (?:load_local|const)", text))
    return sum(value in copied for value in re.findall(r"store_local [^,]+, (%\d+)", text))


def measure_copies(folder: Path, step: int) -> None:
    """Each shader also goes back into SSA, and `shoal opt` validates every step."""
    totals: Counter[str] = Counter()
    ssa, registers = folder / "ssa.ir", folder / "registers.ir"
    for shader in corpus_shaders(step=step):
        output_of(SHOAL, "compile", CORPUS / shader, "--emit", "ir", "-o", ssa)
        output_of(SHOAL, "opt", ssa, "--passes", "out-of-ssa", "-o", registers)
        phis = re.findall(r"= phi (.*)", ssa.read_text())
        back = output_of(SHOAL, "opt", registers, "--passes", "promote")
        if back.count("load_local") > ssa.read_text().count("load_local"):
            stop(f"{shader} did not go back into SSA", 1)
        # Moves that are not for phis (vectors, and the shader's own arrays) count against the translation.
        totals.update(shaders=1, phis=len(phis), left=count_moves(registers.read_text()))
        totals.update(naive=sum(1 + len(re.findall(r"%\d+(?!\d|\(undef)", sources)) for sources in phis))
    per_phi = {name: f"{totals[name] / totals['phis']:.2f}" for name in ("naive", "left")}
    print_table(
        [
            {
                "shaders": str(totals["shaders"]),
                "phis": str(totals["phis"]),
                "copies a phi, naive": per_phi["naive"],
                "coalesced": per_phi["left"],
            }
        ]
    )


def least_milliseconds(*command: str | Path, **environment: str) -> float:
    return min(float(output_of(*command, **environment).split()[-1]) for _ in range(3)) / 1000


def measure_kernels(folder: Path) -> None:
    vkrun, environment = lavapipe(folder)
    numbers = random.Random(1)
    (folder / "x").write_bytes(array("f", (numbers.random() for _ in range(ELEMENTS))).tobytes())
    (folder / "y").write_bytes(bytes(4 * ELEMENTS))
    rows = []
    for kernel in sorted(BENCH.glob("kernels/*.comp")):
        module = folder / "kernel.spv"
        glsl_to_spirv(kernel.read_text(), "compute", module)
        launch = [
            str(module),
            "--groups",
            GROUPS,
            "--buffer",
            f"0:0={folder}/x",
            "--buffer",
            f"0:1={folder}/y",
        ]
        ours = least_milliseconds(SHOAL, "run", *launch, "-t", "c", "--time", "--out", folder / "c")
        theirs = least_milliseconds(vkrun, *launch, "--out", folder / "vk", **environment)
        results = [array("f", (folder / side / "0_1.bin").read_bytes()) for side in ("c", "vk")]
        # Points on the edge of the Mandelbrot set depend on the last bit.
        agreeing = sum(abs(a - b) <= 1e-4 * abs(b) for a, b in zip(*results))
        if agreeing < ELEMENTS - ELEMENTS // 1000 or not any(results[0]):
            stop(f"{kernel.name}: shoal and lavapipe disagree, or write nothing", 1)
        rows.append(
            {
                "kernel": kernel.stem,
                "C, ms": f"{ours:.1f}",
                "lavapipe, ms": f"{theirs:.1f}",
                "ratio": f"{ours / theirs:.2f}",
            }
        )
    print_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step", type=int, default=1, help="take every Nth shader of the corpus")
    step = parser.parse_args().step
    with tempfile.TemporaryDirectory() as folder:
        measure_copies(Path(folder), step)
        measure_kernels(Path(folder))


if __name__ == "__main__":
    main()
