"""Source lines come from every revision of the NonSemantic debug information."""
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import SAXPY, CommandTest  # noqa: E402


class DebugInfo(CommandTest):
    def test_revisions(self):
        self.write("saxpy.comp", SAXPY)
        self.tool("glslangValidator", "-V", "-gVS", "saxpy.comp", "-o", "s.spv")
        module = Path("s.spv").read_bytes()
        Path("saxpy.comp").unlink()
        at = module.index(b"DebugInfo.1") + len("DebugInfo.")
        statement = next(line.strip() for line in SAXPY.splitlines() if "] = " in line)
        for revision in b"100", b"101", b"102", b"250":
            self.write("s.spv", module[:at] + revision + module[at + 3:])
            self.assertIn(statement, self.shoal("compile", "s.spv", "-g"))


if __name__ == "__main__":
    unittest.main()
