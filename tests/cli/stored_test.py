"""What users stored with a release still opens. tests/stored/N holds files of version N of each format, made
from examples/ or written as text; they are never made again."""
import struct
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

STORED = ROOT / "tests/stored"


class StoredTest(CommandTest):
    def assert_runs(self, program, *flags, expected=(12, 24, 36, 40)):
        self.write("push", struct.pack("<fI", 2.0, 3))
        self.write("x", struct.pack("<4f", 1, 2, 3, 4))
        self.write("y", struct.pack("<4f", 10, 20, 30, 40))
        buffers = ["--buffer", "0:0=x", "--buffer", "0:1=y"]
        self.shoal("run", program, "--groups", "1,1,1", "--push", "push", *buffers, "--out", "out", *flags)
        self.assertEqual(struct.unpack("<4f", Path("out/0_1.bin").read_bytes()), expected)

    def test_objects_run_and_disassemble(self):
        objects = sorted(STORED.glob("*/saxpy-*.o"))
        self.assertGreaterEqual(len(objects), 4)
        for path in objects:
            with self.subTest(path.name):
                self.assert_runs(path)
                self.assertRegex(self.shoal("disasm", path), r"s_endpgm|\bend\b")

    def test_text_ir_runs_and_compiles(self):
        self.assert_runs(STORED / "1/saxpy.ir")
        self.assertRegex(self.shoal("compile", STORED / "1/spheres.ir", "--validate"), "v_sin_f32")
        self.assertRegex(self.shoal("stats", STORED / "1/spheres.ir"), r"fragment +gfx1030 +64 +\d+")
        self.assertIn("1 match", self.shoal("verify", STORED / "1/saxpy.ir"))

    def test_loose_text_ir_keeps_its_meaning(self):
        for target in "ir", "gfx1030", "a660":
            self.assert_runs(STORED / "1/loose.ir", "-t", target, "--validate", expected=(2, 2, 3, 4))

    def test_statistics_compare_with_new_ones(self):
        self.write("examples/saxpy.comp", (ROOT / "examples/saxpy.comp").read_text())
        self.write(
            "new.csv", self.shoal("stats", "examples/saxpy.comp", "-t", "gfx1030,a660", "--format", "csv")
        )
        said = self.shoal("diff", STORED / "1/saxpy.csv", "new.csv", "--fail-above", "spills=0")
        self.assertRegex(said, "^2 compiled both")


if __name__ == "__main__":
    unittest.main()
