#!/usr/bin/env python3
"""Runs llama.cpp's kernels from the corpus and compares each with a plain C calculation.

    tests/run_kernels.py -t ir,gfx1030,a660 [-k PATTERN] [--peer COMMAND] [-- -O0 --validate]

Arguments after `--` go to the compiler. With --counts, each run that passes prints its executed
instructions and modelled cycles.
"""
import argparse
import os
import pathlib
import re
import shlex
import struct
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent
SHOAL = os.environ.get("SHOAL", ROOT / "build/shoal")
CORPUS = pathlib.Path(os.environ.get("SHOAL_CORPUS") or pathlib.Path.home() / ".cache/shoal-corpus")
KERNELS = CORPUS.absolute() / "compute/llama-cpp"
SKIPPED = 77
SUBGROUP_CAPABILITY = struct.pack("<II", 2 << 16 | 17, 61)


def compile_c(output, *arguments):
    subprocess.run(
        [os.environ.get("CC", "cc"), "-std=c11", "-O1", "-I", ROOT / "src", "-o", output, *arguments],
        check=True,
    )
    return output


class Case:
    """One kernel's inputs and expected result, in a folder of its own."""

    def __init__(self, reference, name, folder):
        self.name, self.module, self.folder = name, KERNELS / f"{name}.spv", folder
        folder.mkdir()
        groups, self.binding, self.type, tolerance = subprocess.check_output(
            [reference, name], cwd=folder, text=True
        ).split()
        self.tolerance = float(tolerance)
        self.arguments = ["--groups", groups, "--push", folder / "push.bin", "--out", folder / "out"]
        for buffer in sorted(folder.glob("[0-9].bin")):
            self.arguments += ["--buffer", f"0:{buffer.stem}={buffer}"]
        # The corpus specializes its subgroup kernels for 64.
        self.flags = ["--wave", "64"] if SUBGROUP_CAPABILITY in self.module.read_bytes() else []

    def run(self, command):
        """Returns what is wrong, or None; and what the command printed."""
        result = self.folder / f"out/0_{self.binding}.bin"
        result.unlink(missing_ok=True)
        done = subprocess.run(command + self.arguments, text=True, errors="replace", capture_output=True)
        if done.returncode:
            return done.stderr.strip() or f"exit {done.returncode}", done.stdout
        expected = [value for value, in struct.iter_unpack("d", (self.folder / "expected.bin").read_bytes())]
        if not any(expected):
            return "the reference expects nothing but zeros", done.stdout
        actual = struct.unpack(f"<{len(expected)}{self.type}", result.read_bytes())
        allowed = self.tolerance * max(map(abs, expected))
        wrong = [i for i, pair in enumerate(zip(expected, actual)) if not abs(pair[0] - pair[1]) <= allowed]
        if wrong:
            first = wrong[0]
            return (
                f"{len(wrong)} of {len(expected)} elements differ; at {first}, "
                f"expected {expected[first]:.7g}, actual {actual[first]:.7g}"
            ), done.stdout
        return None, done.stdout

    def run_shoal(self, target, flags):
        return self.run([SHOAL, "run", self.module, "-t", target, "--counts", *self.flags, *flags])

    def run_peer(self, peer, flags):
        made = subprocess.run(
            [*peer, self.module, self.folder / "peer.o", *self.flags, *flags], text=True, capture_output=True
        )
        if made.returncode:
            return made.stderr.strip() or f"exit {made.returncode}", ""
        return self.run([SHOAL, "run", self.folder / "peer.o", "--counts"])


def cases(folder, pattern):
    reference = compile_c(
        folder / "reference", ROOT / "tests/kernels/reference.c", ROOT / "src/support/float_bits.c", "-lm"
    )
    return [
        Case(reference, name, folder / name)
        for name in subprocess.check_output([reference], text=True).split()
        if re.search(pattern, name)
    ]


def run_case(options, case, target):
    if case.flags and "--wave" in options.flags and options.flags[options.flags.index("--wave") + 1] != "64":
        return "skipped", "it needs subgroups of 64"
    flags = options.flags
    fault, counts = (
        case.run_peer(shlex.split(options.peer), flags) if options.peer else case.run_shoal(target, flags)
    )
    return ("failed", fault) if fault else ("passed", " ".join(counts.split()))


def main(argv):
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-t", "--targets", default="ir", help="with commas between")
    parser.add_argument("-k", "--only", default="", help="a pattern that names must match")
    parser.add_argument("--peer", metavar="COMMAND", help="run another compiler's code, as in run_amber.py")
    parser.add_argument("--counts", action="store_true")
    parser.add_argument(
        "--keep", type=pathlib.Path, metavar="FOLDER", help="a new folder to leave the inputs in"
    )
    split = argv.index("--") if "--" in argv else len(argv)
    options = parser.parse_args(argv[:split])
    options.flags = argv[split + 1 :]
    if not KERNELS.exists():
        print(f"skipped: no corpus in {CORPUS}; bench/corpus/build makes it")
        return SKIPPED
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    with tempfile.TemporaryDirectory() as name:
        folder = options.keep.absolute() if options.keep else pathlib.Path(name)
        folder.mkdir(exist_ok=not options.keep)
        for case in cases(folder, options.only):
            for target in options.targets.split(","):
                outcome, reason = run_case(options, case, target)
                counts[outcome] += 1
                if outcome != "passed" or options.counts:
                    print(f"{outcome}: {case.name} on {options.peer or target}: {reason}", flush=True)
    print(", ".join(f"{count} {name}" for name, count in counts.items()))
    return 1 if counts["failed"] or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
