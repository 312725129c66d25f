"""The limit on growth by lowering."""

import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "cli"))
from harness import CommandTest  # noqa: E402

SOURCE = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_control_flow_attributes : require
layout(binding = 0) buffer B {{ uint64_t data[]; }};
void f0(inout uint64_t x, inout uint64_t y) {{ x = y / x; y += x; }}
{functions}
void main() {{ uint64_t x = data[gl_LocalInvocationIndex], y = data[1]; {body} data[0] = x + y; }}
"""
DOUBLING = "void f{}(inout uint64_t x, inout uint64_t y) {{ f{}(x, y); f{}(y, x); }}"


class Growth(CommandTest):
    def module(self, body):
        functions = "\n".join(DOUBLING.format(i + 1, i, i) for i in range(14))
        return self.spirv("m.spv", SOURCE.format(functions=functions, body=body))

    def test_wide_divisions_are_refused(self):
        module = self.module("f14(x, y);")
        self.refuses(1, "grows too large as it is unrolled and lowered", "compile", module, "-o", "m.o")

    def test_unrolling_stops_short_of_the_limit(self):
        self.shoal("compile", self.module("[[unroll]] for (int i = 0; i < 1024; i++) f4(x, y);"), "-o", "m.o")


if __name__ == "__main__":
    unittest.main()
