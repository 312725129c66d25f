#!/usr/bin/env python3
"""Times the simulators on llama.cpp's kernels, beside those of the first release and beside lavapipe.

Both simulators run the same object, which the release compiles. A time is that of one dispatch in a new
process, with every check on. It is the least of several runs. Results are checked.
"""

from __future__ import annotations

import argparse
import os
import struct
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from tools import BENCH, CORPUS, PEERS, SHOAL, SKIPPED, Row, lavapipe, output_of, print_table, stop

RELEASE = "8cf7ccf"
SCALES = "1,16,128"  # times the workgroups that the tests use
RELEASE_SCALE = 32  # the most at which the release is timed
LONG_RUN_US = 300_000  # a command that takes longer is run at most three times
KERNELS = CORPUS / "compute/llama-cpp"
SUBGROUP_CAPABILITY = struct.pack("<II", 2 << 16 | 17, 61)
Command = Sequence[str | Path]


def released_shoal() -> Path:
    """Built once, from the repository's history."""
    folder = PEERS / f"shoal-{RELEASE}"
    if not (folder / "build/shoal").exists():
        folder.mkdir(parents=True, exist_ok=True)
        output_of("git", "-C", BENCH.parent, "archive", "-o", folder / "source.tar", RELEASE)
        output_of("tar", "-C", folder, "-xf", folder / "source.tar")
        output_of("make", "-C", folder)
    return folder / "build/shoal"


class Times(NamedTuple):
    """In microseconds."""

    dispatch: float
    whole: float  # with reading the object and decoding its code, where those are timed


class Kernel:
    def __init__(self, reference: Path, name: str, scale: int) -> None:
        self.scale = scale
        self.module = KERNELS / f"{name}.spv"
        self.folder = reference.parent / f"{name}-{scale}"
        self.folder.mkdir()
        made = subprocess.check_output([reference, name, str(scale)], cwd=self.folder, text=True)
        groups, binding, self.type, tolerance = made.split()
        self.result = self.folder / f"out/0_{binding}.bin"
        self.expected = [x for x, in struct.iter_unpack("d", (self.folder / "expected.bin").read_bytes())]
        self.allowed = float(tolerance) * max(abs(x) for x in self.expected)
        self.arguments: list[str | Path] = ["--groups", groups, "--push", self.folder / "push.bin"]
        self.arguments += ["--out", self.folder / "out"]
        for buffer in sorted(self.folder.glob("[0-9].bin")):
            self.arguments += ["--buffer", f"0:{buffer.stem}={buffer}"]
        # The corpus specializes its subgroup kernels for 64.
        self.needs_wave64 = SUBGROUP_CAPABILITY in self.module.read_bytes()

    def is_right(self) -> bool:
        actual = struct.unpack(f"<{len(self.expected)}{self.type}", self.result.read_bytes())
        self.result.unlink()
        return all(abs(a - b) <= self.allowed for a, b in zip(actual, self.expected))

    def microseconds(self, commands: Sequence[Command], runs: int) -> list[Times]:
        """The commands take turns, so that a change in the machine's load falls on all of them."""
        times: list[list[Times]] = [[] for _ in commands]
        for run in range(runs):
            for command, taken in zip(commands, times):
                if run > 2 and min(taken).dispatch > LONG_RUN_US:
                    continue
                parts = [float(word) for word in output_of(*command, *self.arguments).split()[1::2]]
                taken.append(Times(parts[-1], sum(parts)))
                if not run and not self.is_right():
                    stop(f"{' '.join(map(str, command))}: the result is wrong", 1)
        return [Times(min(taken).dispatch, min(one.whole for one in taken)) for taken in times]

    def lavapipe_microseconds(self, vkrun: Path, environment: dict[str, str]) -> float | None:
        """On one thread. None if its subgroups do not suit the kernel, or it fails."""
        if self.needs_wave64:
            return None
        command = [vkrun, self.module, *self.arguments]
        one_thread = os.environ | environment | {"LP_NUM_THREADS": "1"}
        done = subprocess.run(command, env=one_thread, capture_output=True, text=True, check=False)
        return float(done.stdout.split()[-1]) if not done.returncode and self.is_right() else None


@dataclass(frozen=True)
class Timing:
    instructions: int
    one_core: Times
    two_cores: Times
    release: Times | None = None


def measure(kernel: Kernel, target: str, release: Path, runs: int) -> Timing:
    code = kernel.folder / "code.o"
    flags = ["--wave", "64"] if kernel.needs_wave64 else []
    output_of(release, "compile", kernel.module, "-t", target, *flags, "-o", code)
    counts = output_of(SHOAL, "run", code, "--counts", *kernel.arguments).split()
    cores = [str(core) for core in sorted(os.sched_getaffinity(0))]
    commands: list[Command] = [
        ["taskset", "-c", ",".join(cores[:count]), SHOAL, "run", code, "--time", "--time-load"]
        for count in (1, 2)
    ]
    if kernel.scale <= RELEASE_SCALE:
        commands.append(["taskset", "-c", cores[0], release, "run", code, "--time"])
    return Timing(int(counts[counts.index("instructions") + 1]), *kernel.microseconds(commands, runs))


def mean(ratios: Sequence[float], digits: int = 1) -> str:
    return f"{geometric_mean(ratios):.{digits}f}" if ratios else ""


def row_of(label: Row, timings: Sequence[Timing], lavapipe_us: Sequence[float | None]) -> Row:
    behind = [t.one_core.dispatch / peer for t, peer in zip(timings, lavapipe_us) if peer]
    pairs = [(t.release.dispatch, t.one_core) for t in timings if t.release]
    return label | {
        "release, M/s": mean([t.instructions / t.release.dispatch for t in timings if t.release]),
        "one core, M/s": mean([t.instructions / t.one_core.dispatch for t in timings]),
        "speed-up": mean([old / new.dispatch for old, new in pairs]),
        "with loading": mean([old / new.whole for old, new in pairs]),
        "two cores over one": mean([t.one_core.dispatch / t.two_cores.dispatch for t in timings], 2),
        "time over lavapipe's": f"{mean(behind)} ({len(behind)} kernels)" if behind else "",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="keep the kernels whose name contains this")
    parser.add_argument("-t", "--targets", default="gfx1030,a660", help="default %(default)s")
    parser.add_argument("--scales", default=SCALES, help="of the workgroups; default %(default)s")
    parser.add_argument("--runs", type=int, default=5, help="default %(default)s")
    parser.add_argument("--each", action="store_true", help="a row for each kernel too")
    parser.add_argument("--no-lavapipe", action="store_true")
    options = parser.parse_args()
    if not KERNELS.exists():
        stop(f"skipped: no corpus in {CORPUS}; bench/corpus/build makes it", SKIPPED)
    release, rows = released_shoal(), []
    with tempfile.TemporaryDirectory() as name:
        folder, source = Path(name), BENCH.parent / "src"
        reference = folder / "reference"
        files = [BENCH.parent / "tests/kernels/reference.c", source / "support/float_bits.c"]
        output_of("cc", "-std=c11", "-O2", "-I", source, "-o", reference, *files, "-lm")
        vkrun, environment = (None, {}) if options.no_lavapipe else lavapipe(folder)
        names = [name for name in output_of(reference).split() if options.only in name]
        scales = [int(scale) for scale in options.scales.split(",")]
        for scale in scales:
            kernels = [Kernel(reference, name, scale) for name in names]
            peer = [
                kernel.lavapipe_microseconds(vkrun, environment) if vkrun and scale == max(scales) else None
                for kernel in kernels
            ]
            for target in options.targets.split(","):
                figures = [measure(kernel, target, release, options.runs) for kernel in kernels]
                for kernel, one, time in zip(names, figures, peer) if options.each else ():
                    rows.append(row_of({"target": kernel, "size": str(scale)}, [one], [time]))
                rows.append(row_of({"target": target, "size": str(scale)}, figures, peer))
    print_table(rows)


if __name__ == "__main__":
    main()
