#!/usr/bin/env python3
"""Runs shoal's code and Mesa's for real kernels, on the same inputs in the same simulator.

    bench/modelled.py -t gfx1030,a660 [-k PATTERN]

Prints executed instructions, with waves of 64 on both sides, and modelled cycles, with the wave size that
each compiler picks. On AMD each figure is against whichever Mesa release does better. Results are checked.
"""

from __future__ import annotations

import argparse
import math
import re
import shlex
import subprocess
import sys

from tools import BENCH, SKIPPED, is_adreno, stop

TESTS = BENCH.parent / "tests"
Counts = dict[str, int]  # by kernel; 0 for one that failed


def measure(figure: str, arguments: list[str]) -> Counts:
    done = subprocess.run(
        [TESTS / "run_kernels.py", "--counts", *arguments], text=True, stdout=subprocess.PIPE
    )
    if done.returncode == SKIPPED:
        stop(done.stdout.strip(), SKIPPED)
    counts = {}
    for line, name in re.findall(r"^(failed: (\S+) .*)", done.stdout, re.M):
        print(line, file=sys.stderr)
        counts[name] = 0
    passed = re.findall(rf"^passed: (\S+) .*{figure} (\d+)", done.stdout, re.M)
    return counts | {name: int(count) for name, count in passed}


def peers(target: str) -> list[str]:
    if is_adreno(target):
        return [shlex.join([str(TESTS / "peers/turnip_object.py"), target])]
    return [
        shlex.join([str(TESTS / "peers/aco_object.py"), "--mesa", release, target])
        for release in ("25", "26")
    ]


def compare(target: str, pattern: str, figure: str, flags: list[str]) -> dict[str, tuple[int, int]]:
    """shoal's figure and Mesa's best, for each kernel. 0 stands for one that failed."""
    ours = measure(figure, ["-k", pattern, "-t", target, "--", *flags])
    theirs: Counts = {}
    for peer in peers(target):
        for name, count in measure(figure, ["-k", pattern, "--peer", peer, "--", *flags]).items():
            theirs[name] = min(filter(None, (count, theirs.get(name))), default=0)
    return {name: (ours.get(name, 0), theirs.get(name, 0)) for name in ours | theirs}


def report(target: str, pattern: str) -> bool:
    columns = [
        compare(target, pattern, "instructions", ["--wave", "64"]),
        compare(target, pattern, "cycles", []),
    ]
    names = [name for name in columns[0] if all(all(column.get(name, (0, 0))) for column in columns)]
    if not names:
        stop(f"no kernel ran with both compilers on {target}", 1)
    print(f"\n{target:46} {'executed instructions':>24} {'modelled cycles':>24}")
    print(f"{'':46}" + 2 * f" {'shoal':>8} {'Mesa':>8} {'ratio':>6}")
    for name in names:
        pairs = [column[name] for column in columns]
        print(f"{name:46}" + "".join(f" {ours:8} {theirs:8} {ours / theirs:6.2f}" for ours, theirs in pairs))
    means = [
        math.exp(sum(math.log(column[name][0] / column[name][1]) for name in names) / len(names))
        for column in columns
    ]
    print(f"{f'geometric mean of {len(names)}':46}" + "".join(f" {mean:24.2f}" for mean in means))
    return len(names) == len(columns[0])


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-t", "--targets", default="gfx1030", help="with commas between")
    parser.add_argument("-k", "--only", default="", help="a pattern that kernels' names must match")
    options = parser.parse_args()
    complete = [report(target, options.only) for target in options.targets.split(",")]
    return 0 if all(complete) else 1


if __name__ == "__main__":
    sys.exit(main())
