"""Out of SSA and the C back end, through the command: every form of a shader must compute the same."""
import re
import shutil
import struct
import unittest
from pathlib import Path

from harness import SHOAL, CommandTest

HEAD = """#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_shader_subgroup_shuffle : enable
layout(local_size_x = 80) in;
layout(binding = 0) buffer Data { uint data[]; };
"""
COUNT = 160
START = [(i * 2654435761 >> 7) % 23 for i in range(COUNT)]


def shader(body, before=""):
    return f"{HEAD}{before}\nvoid main()\n{{\nuint i = gl_GlobalInvocationID.x, n = data[i];\n{body}\n}}\n"


def rotate(i, n):
    a, b, c = [1, 20, 300][n % 3 :] + [1, 20, 300][: n % 3]
    return a + 2 * b + 3 * c


def subgroup_sums(i, n):
    first = i - i % 80 % 64
    lanes = range(first, min(first + 64, i - i % 80 + 80))
    return sum(sum(j for j in lanes if START[j] > k and j % 2 == i % 2) for k in range(n))


# The source, and what invocation i with input n must store.
CASES = {
    "lost copy": (
        "uint x = 1, old; do { old = x; x += 3; } while (x < n); data[i] = old * 100 + x;",
        lambda i, n: (x := max(4, n + (1 - n) % 3)) + (x - 3) * 100,
    ),
    "swap": (
        "uint a = i, b = 7; for (uint k = 0; k < n; k++) { uint t = a; a = b; b = t; }"
        "data[i] = a * 1000 + b;",
        lambda i, n: 7000 + i if n % 2 else i * 1000 + 7,
    ),
    "rotation": (
        "uvec3 v = uvec3(1, 20, 300); for (uint k = 0; k < n; k++) v = v.yzx;"
        "data[i] = v.x + 2 * v.y + 3 * v.z;",
        rotate,
    ),
    "fan-out": (
        "uint a = 0, b = 1, c = 5; for (uint k = 0; k < n; k++) { c = a; uint t = a; a = b; b = t; }"
        "data[i] = a + 10 * b + 100 * c;",
        lambda i, n: 510 if n == 0 else 1 if n % 2 else 110,
    ),
    "reconvergence": (
        "uint sum = 0; for (uint k = 0; k < n; k++) {"
        "if (i % 2 == 0) sum += subgroupAdd(i); else sum += subgroupAdd(i); } data[i] = sum;",
        subgroup_sums,
    ),
    "barrier": (
        "tile[i % 80] = n; barrier(); data[i] = tile[79 - i % 80] + 100 * n;",
        lambda i, n: START[i - i % 80 + 79 - i % 80] + 100 * n,
    ),
}


class CBackEndTest(CommandTest):
    def results(self, module, *flags, **options):
        self.write("in.bin", struct.pack(f"<{COUNT}I", *START))
        self.shoal(
            "run", module, "--groups", "2,1,1", "--buffer", "0:0=in.bin", "--out", "out", *flags, **options
        )
        return list(struct.unpack(f"<{COUNT}I", Path("out/0_0.bin").read_bytes()))

    def test_every_form_computes_the_same(self):
        forms = [
            "out-of-ssa",
            "phi-webs-to-registers",
            "block-phis-to-registers",
            "block-values-to-registers",
        ]
        for name, (body, expected) in CASES.items():
            self.spirv("case.spv", shader(body, "shared uint tile[80];"), "--target-env", "vulkan1.1")
            wanted = [expected(i, n) for i, n in enumerate(START)]
            self.shoal("compile", "case.spv", "--emit", "ir", "-o", "ssa.ir")
            for passes in *forms, "out-of-ssa,promote":
                with self.subTest(name=name, passes=passes):
                    self.shoal("opt", "ssa.ir", "--passes", passes, "-o", "form.ir")
                    if passes in forms[:3]:
                        self.assertNotIn("phi", Path("form.ir").read_text())
                    self.assertEqual(self.results("form.ir", "-t", "ir", "-O0", "--validate"), wanted)
            with self.subTest(name=name, target="c"):
                self.assertEqual(self.results("case.spv", "-t", "c"), wanted)

    def test_a_swap_takes_three_moves_and_one_temporary(self):
        self.write("swap.comp", shader(CASES["swap"][0]))
        text = self.shoal("compile", "swap.comp", "--emit", "regs")
        back_edge = re.search(r": stay\n(.*?): exit", text, re.S).group(1)
        self.assertEqual(back_edge.count("store_local"), 3 + 1)  # and the counter

    def test_the_file_stands_alone_and_keeps_names(self):
        source = shader(
            "float total = n; uint signed_ = 1, sqrtf = 2, sh_g = 3, v7 = 4, NAN = 5, uint32_t = 6;\n"
            "data[i] = uint(sqrt(total)) + signed_ + sqrtf + sh_g + v7 + NAN + uint32_t;"
        )
        self.write('a "b".comp', source)
        self.shoal("compile", 'a "b".comp', "--emit", "c", "-g", "-o", "shader.c")
        text = Path("shader.c").read_text()
        self.assertRegex(text, r"float total = 0;")
        self.assertRegex(text, r'#line 11 "a \\042b\\042.comp"')
        self.write(
            "main.c",
            '#include "shader.c"\nint main(void) { uint32_t data[80] = {16};'
            "struct shoal_buffer b = {data, 8};"
            "struct shoal_binding binding = {&b, 1};"
            "struct shoal_launch l = {.groups = {1, 1, 1}, .bindings = &binding};"
            "return shoal_dispatch(&l, 0, 1) || data[0] != 25 || data[1] != 21 || data[2] != 0; }",
        )
        self.tool(
            "cc", "-std=c11", "-pedantic", "-Wall", "-fsanitize=undefined", "-o", "main", "main.c", "-lm"
        )
        self.tool("./main")

    @unittest.skipUnless(shutil.which("gdb"), "gdb is not installed")
    def test_gdb_stops_on_a_source_line(self):
        self.write("sum.comp", shader("uint twice = 2 * n + 1;\ndata[i] = twice;"))
        self.write("in.bin", struct.pack("<I", 20))
        script = ["set breakpoint pending on", "break sum.comp:12", "run", "print twice"]
        said = self.tool(
            *[
                "bash",
                "-c",
                '"$@" 2>&1',
                "-",
                "gdb",
                "-batch",
                "-nx",
                *(f"-ex={line}" for line in script),
                "--args",
            ],
            *[
                SHOAL,
                "run",
                "sum.comp",
                "-t",
                "c",
                "-g",
                "--groups",
                "1,1,1",
                "--buffer",
                "0:0=in.bin",
                "--out",
                "o",
            ],
        )
        self.assertRegex(said, r"12\s+data\[i\] = twice;\n\$1 = 41")

    def test_refusals(self):
        self.write("a.frag", "#version 450\nvoid main() {}\n")
        self.refuses(1, "a.frag: .*fragment stage", "compile", "a.frag", "--emit", "c")
        self.write(
            "b.comp",
            shader("imageStore(p, ivec2(0), vec4(n));", "layout(binding = 1, rgba8) uniform image2D p;"),
        )
        self.refuses(1, "no images", "compile", "b.comp", "--emit", "c")
        self.write("c.comp", shader("while (data[0] < 100) data[1]++;"))
        self.write("in.bin", bytes(8))
        launch = ["--groups", "1,1,1", "--buffer", "0:0=in.bin", "--out", "o", "--max-steps", "100"]
        self.refuses(1, "step limit", "run", "c.comp", "-t", "c", *launch)


if __name__ == "__main__":
    unittest.main()
