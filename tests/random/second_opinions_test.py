#!/usr/bin/env python3
"""Checks the reader and the interpreter on random programs, against others.

Each program must pass spirv-val, and give the same buffers after spirv-opt
has rewritten it with phis and without calls. With --vkrun, a Vulkan driver
must agree too; see docs/testing.md.
"""
import argparse
import os
import pathlib
import subprocess
import sys
import tempfile

ROOT = pathlib.Path(__file__).resolve().parent.parent.parent
SHOAL = pathlib.Path(os.environ.get("SHOAL", ROOT / "build" / "shoal"))
REWRITES = ["--eliminate-dead-branches", "--merge-return",
            "--inline-entry-points-exhaustive",
            "--eliminate-dead-functions", "--private-to-local",
            "--ssa-rewrite", "--merge-blocks"]


def buffers(folder, name, command):
    arguments = (folder / "args").read_text().split()
    subprocess.run(command + arguments + ["--out", name], cwd=folder,
                   check=True, timeout=120)
    return {path.name: path.read_bytes() for path in (folder / name).iterdir()}


def disagreements(folder, vkrun):
    """Yields the name of each opinion that differs."""
    environment = "--target-env=vulkan1.3"
    subprocess.run(["spirv-val", "--target-env", "vulkan1.3", "shader.spv"],
                   cwd=folder, check=True)
    subprocess.run(["spirv-opt", environment, *REWRITES, "shader.spv",
                    "-o", "rewritten.spv"], cwd=folder, check=True)
    interpret = [SHOAL, "run", "-t", "ir", "--validate"]
    expected = buffers(folder, "plain", interpret + ["-O0", "shader.spv"])
    opinions = {"spirv-opt": interpret + ["rewritten.spv"]}
    if vkrun:
        opinions["vulkan"] = [vkrun.resolve(), "shader.spv"]
    for name, command in opinions.items():
        if buffers(folder, name, command) != expected:
            yield name


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--count", default="20")
    parser.add_argument("--vkrun", type=pathlib.Path,
                        help="bench/peers/vkrun.c, built")
    options = parser.parse_args()
    failures = 0
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run([SHOAL.with_name("shoal_random"), "--portable", scratch,
                        "--seed", options.seed, "--count", options.count],
                       check=True, stdout=subprocess.DEVNULL)
        folders = sorted(pathlib.Path(scratch).iterdir())
        for folder in folders:
            try:
                problems = list(disagreements(folder, options.vkrun))
            except subprocess.SubprocessError as error:
                problems = [str(error)]
            if problems:
                failures += 1
                print(f"{folder.name}: {', '.join(problems)}", flush=True)
    print(f"{len(folders)} programs, {failures} failed")
    return 1 if failures or not folders else 0


if __name__ == "__main__":
    sys.exit(main())
