#!/usr/bin/env python3
"""Compares what vkcube and vkmark draw on shoal's Vulkan driver with what lavapipe draws.

    xvfb-run -a tests/compare_programs.py -t gfx1030,a660

Their pictures depend on the clock. So each program runs on shoal while gfxreconstruct records its calls, and
both drivers replay the first frames of that. vkcube also runs under the validation layer, which must be
silent. It needs the clients' parts `sdk`, `trixie` and `capture`, and lavapipe.
"""
import argparse
import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from compare_pictures import BUILD, PEERS, agrees

CLIENTS = PEERS / "clients/bin"
SHOAL = os.environ.get("SHOAL", BUILD / "shoal")
LAVAPIPE = ["env", f"VK_DRIVER_FILES={PEERS / 'icd/lvp.json'}", f"LD_LIBRARY_PATH={PEERS / 'mesa-lib'}"]
FRAMES, SECONDS = 2, 600
VKCUBE = [CLIENTS / "vkcube", "--c", str(FRAMES), "--width", "256", "--height", "256"]
# At 192 rows the first frame of `texture` has each pixel between two texels that are equally near.
VKMARK = [CLIENTS / "vkmark", "--winsys", "xcb", "-s", "256x190", "-b"]
SCENES = """vertex:interleave=true vertex:interleave=false texture:anisotropy=0
texture:texture-filter=nearest:anisotropy=0
shading:shading=gouraud shading:shading=blinn-phong-inf shading:shading=phong shading:shading=cel
effect2d:kernel=blur effect2d:kernel=edge desktop cube""".split()
PROGRAMS = {"vkcube": VKCUBE} | {scene: [*VKMARK, f"{scene}:duration=0.05"] for scene in SCENES}


def run(*command):
    """Returns what it printed, or None if it failed."""
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=SECONDS
    )
    if done.returncode or re.search("^shoal: ", done.stdout, re.M):
        print(done.stdout, end="")
        return None
    return done.stdout


def last_frame(driver, recording):
    with tempfile.TemporaryDirectory() as folder:
        shots = ["--screenshots", f"1-{FRAMES}", "--screenshot-dir", folder]
        if run(*driver, "gfxrecon-replay", "-m", "rebind", "--remove-unsupported", *shots, recording) is None:
            return None
        bitmap = max(Path(folder).glob("*.bmp")).read_bytes()
    return bitmap[struct.unpack_from("<I", bitmap, 10)[0] :]


def draws_alike(name, target):
    shoal = [SHOAL, "exec", "-t", target, "--"]
    with tempfile.TemporaryDirectory() as folder:
        recording = Path(folder, "calls.gfxr")
        layer = ["VK_INSTANCE_LAYERS=VK_LAYER_LUNARG_gfxreconstruct", "GFXRECON_CAPTURE_FILE_TIMESTAMP=false"]
        if run(*shoal, "env", *layer, f"GFXRECON_CAPTURE_FILE={recording}", *PROGRAMS[name]) is None:
            return False
        return agrees(f"{name:45}", target, last_frame(LAVAPIPE, recording), last_frame(shoal, recording))


def is_valid(name, command, target):
    validated = "env", "VK_LOADER_DEBUG=layer", CLIENTS / "validated"
    output = run(SHOAL, "exec", "-t", target, "--", *validated, *command)
    complaints = re.findall(r".*Validation (?:Error|Warning).*", output or "")
    print(*complaints, f"{name:45}{target:9}{len(complaints):6} validation messages", sep="\n")
    return bool(output and re.search("Inserted device layer.*KHRONOS_validation", output)) and not complaints


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("-t", "--targets", default="gfx1030,a660")
    parser.add_argument("-k", "--only", default="", metavar="TEXT", help="the programs whose name has this")
    options = parser.parse_args()
    for needed in VKCUBE[0], VKMARK[0], PEERS / "icd/lvp.json":
        if not needed.exists():
            print(f"skipped: there is no {needed}")
            return 77
    if not shutil.which("gfxrecon-replay") or "DISPLAY" not in os.environ:
        print("skipped: there is no gfxrecon-replay, or no X display")
        return 77
    targets, names = options.targets.split(","), [name for name in PROGRAMS if options.only in name]
    results = [draws_alike(name, target) for name in names for target in targets]
    for name, command in ("vkcube", VKCUBE), ("vulkaninfo", [CLIENTS / "vulkaninfo"]):
        results += [is_valid(name, command, target) for target in targets if options.only in name]
    print(f"{results.count(True)} passed, {results.count(False)} failed")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
