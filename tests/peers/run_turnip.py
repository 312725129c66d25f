#!/usr/bin/env python3
"""Checks the Adreno simulator against a compiler that has run on hardware.

    tests/peers/run_turnip.py FOLDER -t a630,a660,a750 [-k PATTERN] [--damage]

Each script runs with Turnip's code for every shader, and must pass with no hazard reported. With
--damage, each nop, (ss) and (sy) of a shader with no branch is also deleted in turn, and must be missed.
A shader without a script is compared with the interpreter, by `shoal verify`.
"""
import pathlib
import re
import struct
import subprocess
import sys
import tempfile

import turnip_object
from peer_object import PEERS
from peer_runs import HAZARD, argument_parser, run_folder, shoal_run, verify_object

SS, SY, JP = 1 << 44, 1 << 60, 1 << 59
JUMP_TO_NEXT = 2 << 55 | 1  # holds a word's place and gives no slot
ERRATUM = "an erratum: "
LACKS_WORKAROUND = "Turnip 25.0.7 does not work around this erratum"
REASONS_TO_SKIP = {
    r"DEVICE_FEATURE shaderFloat64": "Adreno has no doubles",
    r"storagePushConstant8": "Turnip does not advertise 8-bit push constants, and reads them as floats",
    r"xfb_buffer|gl_ClipDistance\[\d+\],|subpassInput": "Turnip's listing leaves out this launch state",
}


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
            return ("skipped", LACKS_WORKAROUND) if ERRATUM in output else ("failed", output)
        for path, (interface, listing, code, data) in shaders.items() if options.damage else ():
            for what, where, damaged in deletions(listing, code):
                path.write_bytes(turnip_object.make_object(target, interface, listing, damaged, data))
                reported = shoal_run(options, script, "--objects", folder)[0] == HAZARD
                counts[f"deleted {what} {'reported' if reported else 'unreported'}"] += 1
                if not reported:
                    print(f"unreported: {script} on {target}: {what} of {where}", flush=True)
            path.write_bytes(turnip_object.make_object(target, interface, listing, code, data))
    return "passed", ""


def verify_shader(options, shader, target, _):
    with tempfile.TemporaryDirectory() as name:
        module = pathlib.Path(name) / "shader.spv"
        if shader.suffix == ".spv":
            module.write_bytes(shader.read_bytes())
        else:
            subprocess.run(
                ["glslangValidator", "--quiet", "--target-env", "vulkan1.2", "-o", module, shader], check=True
            )
        code = turnip_object.translate(target, module, ["--wave", "64"])
        content = turnip_object.make_object(target, *code)
        outcome, reason = verify_object(options, module, content, "-t", target, "--wave", "64")
        return ("skipped", LACKS_WORKAROUND) if ERRATUM in reason else (outcome, reason)


def main():
    options = argument_parser(__doc__, "a630,a660,a750").parse_args()
    runners = {".amber": run_script, ".comp": verify_shader, ".spv": verify_shader}
    status, counts = run_folder(options, runners, PEERS / "icd/freedreno.json", "setup-turnip")
    return status or int(any("unreported" in name for name in counts))


if __name__ == "__main__":
    sys.exit(main())
