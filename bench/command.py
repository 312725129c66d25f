#!/usr/bin/env python3
"""Prints what the command and the library cost as a whole: start-up, scaling over cores, memory and size."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tools import BENCH, CORPUS, SHOAL, corpus_shaders, glsl_to_spirv, peak_resident_kib, print_table

STARTS = 300
MODULES_A_FOLDER = 1000


def least_ms(command: Sequence[str | Path], runs: int) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        subprocess.run(command, cwd=CORPUS, stdout=subprocess.DEVNULL, check=True)
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


def many_modules(module: Path, folder: Path, count: int) -> Path:
    for index in range(count):
        link = folder / str(index // MODULES_A_FOLDER) / f"{index}.spv"
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(module)
    return folder


def measure(folder: Path, step: int) -> list[tuple[str, str, str]]:
    module = folder / "saxpy.spv"
    glsl_to_spirv((BENCH.parent / "examples/saxpy.comp").read_text(), "compute", module)
    shaders = corpus_shaders(("compute/", "fragment/"), step=step)
    alone, paired = (least_ms([SHOAL, "stats", "-j", jobs, *shaders], 3) for jobs in "12")
    count = 100_000 // step
    kib = peak_resident_kib([SHOAL, "stats", many_modules(module, folder / "many", count)])
    library = shutil.copy(SHOAL.parent / "libshoal.so", folder)
    subprocess.run(["strip", library], check=True)
    return [
        (
            "`shoal compile` of `examples/saxpy.comp` as SPIR-V, as a whole process",
            f"{least_ms([SHOAL, 'compile', module, '-o', '-'], STARTS):.1f} ms",
            f"The least wall time of {STARTS} runs; `true` takes {least_ms(['true'], STARTS):.1f} ms",
        ),
        (
            "`shoal stats -j 2` beside `-j 1`",
            f"{alone / paired:.2f} times as fast",
            "The least wall time of three runs each, over the compute and fragment shaders",
        ),
        (f"`shoal stats` over {count:,} small modules", f"{kib / 1024:.1f} MiB", "Peak resident size"),
        ("`libshoal.so`, stripped", f"{Path(library).stat().st_size / 1e6:.1f} MB", "`strip`, then its size"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--step", type=int, default=1, metavar="N", help="take every Nth shader and module")
    step = parser.parse_args().step
    with tempfile.TemporaryDirectory() as folder:
        rows = measure(Path(folder), step)
    print_table([dict(zip(("Figure", "Measured", "How"), row)) for row in rows], text_columns=3)


if __name__ == "__main__":
    main()
