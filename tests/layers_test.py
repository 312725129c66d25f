#!/usr/bin/env python3
"""Holds every #include in src against the table of who may include whom."""

import re
import unittest
from pathlib import Path

SRC = Path(__file__).resolve().parent.parent / "src"

BASE = "support ir"
MIDDLE = f"{BASE} opt lower codegen object"
PUBLIC = f"{BASE} api shoal.h host"
CLIENT = f"{PUBLIC} frontend runtime sim/bindings.h sim/draw.h sim/texel.h sim/texture.h"

# A folder may include its own headers and those of the folders or files in its row. The longest name that a
# file lies under picks its row.
MAY_INCLUDE = {
    "support": "",
    "ir": "support",
    "spirv": BASE,
    "opt": BASE,
    "lower": f"{BASE} opt",
    "object": "support ir/interface.h ir/options.h",
    "codegen": f"{BASE} object",
    "amd": MIDDLE,
    "amd/isa": f"{BASE} object",
    "adreno": MIDDLE,
    "adreno/isa": f"{BASE} object",
    "csource": f"{BASE} codegen",
    "api": f"{MIDDLE} spirv amd adreno csource shoal.h",
    "sim": BASE,
    "sim/amd": f"{BASE} sim amd/isa",
    "sim/adreno": f"{BASE} sim adreno/isa",
    "host": f"{BASE} api",
    "frontend": f"{PUBLIC} object",
    "stats": PUBLIC,
    "report": f"{PUBLIC} frontend stats",
    "runtime": f"{PUBLIC} frontend object csource sim amd/isa adreno/isa",
    "amber": CLIENT,
    "verify": f"{CLIENT} sim/interpreter opt lower",
    "vulkan": f"{CLIENT} object stats sim amd/isa/chips.h adreno/isa/chips.h",
    "cli": f"{CLIENT} {MIDDLE} csource stats report amber/amber.h verify/verify.h",
}


def lies_under(path, name):
    return path == name or path.startswith(name + "/")


def may_include(source, header):
    room = max((name for name in MAY_INCLUDE if lies_under(source, name)), key=len, default=None)
    return room is not None and any(lies_under(header, name) for name in [room, *MAY_INCLUDE[room].split()])


class Layers(unittest.TestCase):
    def test_every_include_is_allowed(self):
        includes = [
            (str(path.relative_to(SRC)), header)
            for path in sorted(SRC.rglob("*.[ch]"))
            for header in re.findall(r'^#include "(.*)"', path.read_text(), re.M)
        ]
        self.assertGreater(len(includes), 100)
        wrong = [f"{source}: {header}" for source, header in includes if not may_include(source, header)]
        self.assertFalse(wrong, "\n" + "\n".join(wrong))

    def test_the_table_forbids(self):
        for source, header in (
            ("sim/amd/wave.c", "runtime/runtime.h"),
            ("sim/amd/wave.c", "amd/machine.h"),
            ("amd/isa/chips.c", "amd/machine.h"),
            ("amber/execute.c", "cli/cli.h"),
            ("api/compile.c", "host/files.h"),
            ("unlisted/new.c", "support/bits.h"),
        ):
            self.assertFalse(may_include(source, header), (source, header))


if __name__ == "__main__":
    unittest.main()
