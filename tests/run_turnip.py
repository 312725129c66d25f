#!/usr/bin/env python3
"""Checks the Adreno simulator against a compiler that has run on hardware.

    tests/run_turnip.py ../shared/amber -t a630,a660,a750 [-k PATTERN] [--damage]

Each script runs with Turnip's code for every shader, and must pass with no hazard reported. With
--damage, each nop, (ss) and (sy) of a shader with no branch is also deleted in turn, and must be missed.
A shader without a script is compared with the interpreter, by `shoal verify`.
"""
import argparse
import collections
import os
import pathlib
import re
import struct
import subprocess
import sys
import tempfile

import turnip_object

SKIPPED, HAZARD = 77, 3
SS, SY, JP = 1 << 44, 1 << 60, 1 << 59
JUMP_TO_NEXT = 2 << 55 | 1  # holds a word's place and gives no slot
REASONS_TO_SKIP = {
    r"DEVICE_FEATURE shaderFloat64": "Adreno has no doubles",
    r"storagePushConstant8": "Turnip does not advertise 8-bit push constants, and reads them as floats",
    r"xfb_buffer|gl_ClipDistance\[\d+\],|subpassInput": "Turnip's listing leaves out this launch state",
}


def shoal_run(options, script, *arguments):
    cache = ["--spirv-cache", options.cache] if options.cache else []
    done = subprocess.run(
        [options.shoal, "run", script, "-t", "ir", *cache, *arguments],
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
    )
    return done.returncode, done.stdout.strip()


def deletions(listing, code):
    """Yields (what was deleted, where, the code without it)."""
    lines = [line for line in listing.splitlines()[1:] if re.match(r"[^;@]", line) and not line.endswith(":")]
    words = struct.unpack(f"<{len(code) // 8}Q", code)
    if any(re.search(r"\b(br|braa|brao|bany|ball|jump|pred[tf])\b", line) for line in lines):
        return
    for at, (line, word) in enumerate(zip(lines, words)):
        changes = {"(ss)": word & ~SS, "(sy)": word & ~SY}
        # A nop that carries a flag may be there for the flag alone.
        if re.fullmatch(r"(\(rpt\d\))?nop", line):
            changes["nop"] = JUMP_TO_NEXT
        for what, changed in changes.items():
            if what in line:
                yield what, f"word {at}, `{line}`", code[: 8 * at] + struct.pack("<Q", changed) + code[
                    8 * at + 8 :
                ]


def run_script(options, script, target, counts):
    text = script.read_text()
    for pattern, reason in REASONS_TO_SKIP.items():
        if re.search(pattern, text):
            return "skipped", reason
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        status, output = shoal_run(options, script, "--dump-spirv", folder)
        shaders = {
            module.with_suffix(".o"): turnip_object.translate(
                target, module, module.with_suffix(".args").read_text().split()
            )
            for module in sorted(folder.glob("*.spv"))
        }
        for path, shader in shaders.items():
            path.write_bytes(turnip_object.make_object(target, *shader))
        if not status:
            status, output = shoal_run(options, script, "--objects", folder)
        if status:
            return "failed", output
        for path, (interface, listing, code, data) in shaders.items() if options.damage else ():
            for what, where, damaged in deletions(listing, code):
                path.write_bytes(turnip_object.make_object(target, interface, listing, damaged, data))
                reported = shoal_run(options, script, "--objects", folder)[0] == HAZARD
                counts[f"deleted {what} {'reported' if reported else 'unreported'}"] += 1
                if not reported:
                    print(f"unreported: {script} on {target}: {what} of {where}", flush=True)
            path.write_bytes(turnip_object.make_object(target, interface, listing, code, data))
    return "passed", ""


def verify_shader(options, shader, target):
    with tempfile.TemporaryDirectory() as name:
        module, output = pathlib.Path(name) / "shader.spv", pathlib.Path(name) / "shader.o"
        if shader.suffix == ".spv":
            module.write_bytes(shader.read_bytes())
        else:
            subprocess.run(
                ["glslangValidator", "--quiet", "--target-env", "vulkan1.2", "-o", module, shader], check=True
            )
        output.write_bytes(
            turnip_object.make_object(target, *turnip_object.translate(target, module, ["--wave", "64"]))
        )
        command = [options.shoal, "verify", module, "-t", target, "--wave", "64", "--object", output]
        done = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    outcome = "failed" if done.returncode else "passed" if "1 match" in done.stdout else "inconclusive"
    return outcome, done.stdout.splitlines()[0].replace(f"{module}: ", "")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=pathlib.Path)
    parser.add_argument("-t", "--targets", default="a630,a660,a750")
    parser.add_argument("-k", "--only", default="", help="a pattern that paths must match")
    parser.add_argument("--damage", action="store_true")
    parser.add_argument("--cache", default=os.environ.get("SHOAL_SPIRV_CACHE"), help="as in run_amber.py")
    parser.add_argument(
        "--shoal", default=os.environ.get("SHOAL", pathlib.Path(__file__).parents[1] / "build/shoal")
    )
    options = parser.parse_args()
    if not options.folder.exists() or not (turnip_object.PEERS / "icd/freedreno.json").exists():
        print(f"skipped: this needs {options.folder}, and Turnip from bench/peers/setup-turnip")
        return SKIPPED
    counts = collections.Counter()
    for target in options.targets.split(","):
        for script in sorted(options.folder.rglob("*")):
            if script.suffix in (".amber", ".comp", ".spv") and re.search(options.only, str(script)):
                if script.suffix == ".amber":
                    outcome, reason = run_script(options, script, target, counts)
                else:
                    outcome, reason = verify_shader(options, script, target)
                counts[outcome] += 1
                if outcome != "passed":
                    print(
                        f"{outcome}: {script} on {target}: {reason.replace(f'{script}:', 'line ')}",
                        flush=True,
                    )
    print(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))
    unreported = any("unreported" in name for name in counts)
    return 1 if counts["failed"] or unreported or not counts["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
