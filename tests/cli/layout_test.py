"""Placed bindings stay where they are, the others go around them, and two that overlap are refused."""
import itertools
import re
import struct
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

FOUR = """#version 450
layout(binding = 0) buffer A { uint a; };
layout(binding = 1) buffer B { uint b; };
layout(binding = 2) buffer C { uint c; };
layout(binding = 3) buffer D { uint d; };
void main() { d += a + 10 * b + 100 * c; }
"""
ARRAYS = """#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) uniform A { uint a; } two[2];
layout(binding = 1) buffer B { uint b; } any[];
layout(binding = 2) buffer C { uint c; };
void main() { c = two[1].a + 10 * two[c].a + 100 * any[c + 1].b; }
"""
CHIPS = "gfx803", "gfx1030", "gfx1100", "a630", "a660", "a750"


def placing(*places):
    return [flag for place in places for flag in ("--binding", place)]


class Layout(CommandTest):
    def dispatch(self, source, buffers, *flags):
        """Returns the word in the last buffer."""
        if not Path("s.spv").exists():
            self.spirv("s.spv", source)
        for place, word in buffers.items():
            flags += "--buffer", f"{place}={self.write(place, struct.pack('<4I', word, 0, 0, 0))}"
        self.shoal("run", "s.spv", "--groups", "1,1,1", "--out", "out", *flags)
        return struct.unpack_from("<I", Path("out", place.replace(":", "_") + ".bin").read_bytes())[0]

    def offsets(self, source, *flags):
        self.spirv("s.spv", source)
        dump = self.call("compile", "s.spv", "--dump-after", "read", *flags).stderr.decode()
        rows = re.findall(r"^resource .*", dump, re.MULTILINE)
        return [int((re.findall(r"\boffset=(\d+)", row) or [0])[0]) for row in rows]

    def test_any_two_placed(self):
        buffers = {"0:0": 1, "0:1": 2, "0:2": 3, "0:3": 4000}
        for chip, (low, high) in itertools.product(CHIPS, itertools.permutations(range(4), 2)):
            flags = placing(f"0:{low}=0", f"0:{high}=128")
            with self.subTest(chip=chip, flags=flags):
                self.assertEqual(self.dispatch(FOUR, buffers, "-t", chip, *flags), 4321)

    def test_the_example(self):
        for chip in CHIPS:
            self.shoal("run", ROOT / "examples/saxpy.amber", "-t", chip, *placing("0:1=0"))

    def test_offsets(self):
        self.assertEqual(self.offsets(FOUR), [0, 16, 32, 48])
        self.assertEqual(self.offsets(FOUR, *placing("0:2=0", "0:3=40")), [16, 56, 0, 40])
        self.assertEqual(self.offsets(FOUR, *placing("0:9=16", "1:0=0")), [0, 64, 80, 96])
        self.assertEqual(self.offsets(ARRAYS, *placing("0:1=0", "0:2=64")), [80, 0, 64])

    def test_strides(self):
        buffers = {"0:0:0": 1, "0:0:1": 2, "0:1:0": 3, "0:1:1": 4, "0:1:2": 5, "0:2": 1}
        for chip, stride in itertools.product(CHIPS, (128, 192, 256)):
            flags = placing(f"0:0=1024,{stride}", f"0:1=2048,{stride}", "0:2=0")
            with self.subTest(chip=chip, stride=stride):
                self.assertEqual(self.dispatch(ARRAYS, buffers, "-t", chip, *flags), 522)

    def test_refusals(self):
        self.spirv("s.spv", ARRAYS)
        for message, places in {
            "binding 0, at bytes 0 to 127, overlaps binding 2, at 64": ("0:0=0,64", "0:2=64"),
            "binding 1, at bytes 64 to 127, overlaps binding 2, at 64": ("0:1=64,64", "0:2=64"),
            "offset must be a multiple": ("0:0=2",),
            "stride must be a multiple": ("0:0=0,130",),
            "a stride of 8 is less than": ("0:0=0,8",),
            "--binding takes": ("0:0=0,",),
        }.items():
            for chip in "gfx1030", "a660":
                self.refuses(2, message, "compile", "s.spv", "-t", chip, *placing(*places))
        self.spirv("s.spv", FOUR)
        self.refuses(2, "cannot be placed under", "compile", "s.spv", "--abi", "hsa", *placing("0:0=0"))

    def test_an_array_longer_than_its_room(self):
        self.spirv("s.spv", ARRAYS)
        self.write("word", bytes(16))
        places = "0:0:0", "0:0:1", "0:1:0", "0:1:1", "0:2"
        buffers = [flag for place in places for flag in ("--buffer", f"{place}=word")]
        self.refuses(1, "binding 1 has room for 1 descriptors, not 2", "run", "s.spv", "--groups", "1,1,1",
                     "--out", "out", *buffers, *placing("0:1=0", "0:2=16"))


if __name__ == "__main__":
    unittest.main()
