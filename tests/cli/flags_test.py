"""A flag is honoured or refused, whatever the input."""
import unittest
from pathlib import Path

from harness import SAXPY, CommandTest

CONSTANTS = """#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : enable
layout(constant_id = 0) const uint u = 1;
layout(constant_id = 1) const int i = 1;
layout(constant_id = 2) const float f = 1;
layout(constant_id = 3) const bool b = true;
layout(constant_id = 4) const int8_t tiny = int8_t(1);
layout(constant_id = 5) const uint64_t huge = 1ul;
layout(constant_id = 6) const float16_t h = 1.0hf;
layout(binding = 0) buffer B { float v[]; };
void main() { v[0] = u; v[1] = i; v[2] = f; v[3] = float(b); v[4] = tiny; v[5] = float(huge); v[6] = h; }
"""
SCRIPT = """#!amber
SHADER compute s GLSL %s
#version 450
#ifdef HEADER
#include "k.h"
#endif
#ifndef K
#define K 1
#endif
layout(constant_id = 0) const uint S = 0;
layout(binding = 0) buffer B { uint v; };
void main() { v = K + S; }
END
BUFFER b DATA_TYPE uint32 DATA 0 END
PIPELINE compute p
  ATTACH s SPECIALIZE 0 AS uint32 10
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
  %s
END
RUN p 1 1 1
EXPECT b IDX 0 EQ 11
"""


class FlagsTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("a.comp", SAXPY)
        self.spirv("a.spv", SAXPY)
        self.write("a.amber", SCRIPT % ("", ""))

    def check(self, status, cases):
        for command, message in cases:
            with self.subTest(command):
                self.refuses(status, message, *command.split())

    def test_repeated_flags(self):
        self.check(
            2,
            [
                (f"{command} {flag} {first} {flag} {second}", "given twice")
                for command, flag, first, second in [
                    ("compile a.spv", "-e", "other", "main"),
                    ("compile a.spv", "-o", "a.o", "b.o"),
                    ("compile a.spv", "-t", "a660", "gfx900"),
                    ("compile a.spv", "--binding", "0:0=0", "0:0=64"),
                    ("compile a.spv", "--color-format", "0=R8_UNORM", "0=R8_UINT"),
                    ("run a.amber", "--out", "a", "b"),
                    ("disasm a.o", "--wave", "32", "64"),
                ]
            ],
        )
        self.shoal("compile", "a.comp", "-e", "main", "-e", "main", "-g", "-g", "-DA", "-DB", "-Ia", "-Ib")

    def test_flags_that_do_not_suit_the_input(self):
        self.shoal("compile", "a.spv", "--emit=ir", "-o", "a.ir")
        self.shoal("compile", "a.spv", "-o", "a.o")
        self.write("a.spvasm", self.tool("spirv-dis", "a.spv"))
        self.write("a.comp.hlsl", "[numthreads(1, 1, 1)] void main() {}")
        run_object = "run a.o --groups 1 --out out"
        self.check(
            2,
            [
                ("compile a.spv -DK", "--define .*a.spv has none"),
                ("compile a.spv -x glsl", "--language"),
                ("report a.spv -o a.html --target-env spv1.0", "--target-env"),
                ("compile a.spvasm -I .", "--include"),
                ("compile a.comp.hlsl --relaxed-glsl", "--relaxed-glsl"),
                ("compile a.comp -fvk-t-shift 1 0", "-fvk-t-shift acts on HLSL"),
                ("compile a.comp --instanced 0", "compute shader"),
                ("compile a.comp --emit ir -t a660", "for no target"),
                ("compile a.comp --emit c --max-regs 20", "for no target"),
                ("compile a.ir --spec 0=1", "text IR"),
                ("compile a.ir -e other", "entry point of a.ir is main"),
                ("compile a.ir --stage vertex", "is a compute shader"),
                ("compile a.ir --wave 32", "waves of 64"),
                ("opt a.ir -DK", "--define"),
                ("opt a.ir --max-regs 20", "needs --target"),
                ("disasm a.o --launch --offsets", "--offsets"),
                ("disasm a.o --wave 32", "waves of 64"),
                (f"{run_object} --robust", "already an object"),
                (f"{run_object} --wave 32", "waves of 64"),
                ("run a.spv --groups 1 --out out -DK", "--define"),
                ("run a.amber -e main", "does not go with a script"),
                ("run a.amber -fvk-t-shift 1 0", "acts on HLSL"),
                ("run a.amber --dump-spirv out --png a.png", "runs nothing"),
                ("run a.amber -t c --counts", "--counts"),
            ],
        )
        self.check(
            1,
            [
                (f"{run_object} -t a660", "for gfx1030, not a660"),
                ("compile a.o", "this is an object"),
            ],
        )

    def test_a_script_takes_the_flags_of_source(self):
        self.write("lib/k.h", "#define K 3\n")
        self.shoal("run", "a.amber", "--spirv-cache", "cache")
        self.check(
            1,
            [
                ("run a.amber --spirv-cache cache -DK=2", "expected 11, actual 12"),
                ("run a.amber --spirv-cache cache -DHEADER -Ilib", "expected 11, actual 13"),
                ("run a.amber --spec 0=20", "expected 11, actual 21"),
            ],
        )
        self.shoal("run", "a.amber", "--dump-spirv", "out", "--target-env", "spv1.3", "--exact", "-DK=1")
        self.assertEqual(Path("out/p.compute.spv").read_bytes()[4:8], b"\0\3\1\0")
        self.assertRegex(Path("out/p.compute.args").read_text(), "^--exact --stage")
        flags = "--optimize 0 --robust --max-regs 40 --binding 0:0=64,32 --stage compute --entry main"
        specs = "--spec 0=-3 --spec 1=2.5000000000000000 --spec 2=0xff --spec 3=7 --wave 32"
        given = flags.split()[:-4] + specs.replace("2.5000000000000000", "2.5").split()
        self.shoal("run", "a.amber", "--dump-spirv", "out", *given)
        self.assertEqual(Path("out/p.compute.args").read_text(), f"{flags} {specs}\n")
        self.write("own.amber", SCRIPT % ("TARGET_ENV spv1.3", "SUBGROUP s\nREQUIRED_SIZE 64\nEND"))
        self.check(
            2,
            [
                ("run own.amber --target-env spv1.5", "has TARGET_ENV spv1.3"),
                ("run own.amber --wave 32", "requires subgroups of 64"),
            ],
        )

    def test_objects_must_be_used(self):
        self.refuses(1, "gone is no folder", "run", "a.amber", "--objects", "gone")
        self.refuses(1, "holds no", "run", "a.amber", "--objects", ".")
        self.shoal("compile", "a.spv", "-o", "p.compute.o")
        self.refuses(1, "for gfx1030, not a660", "run", "a.amber", "--objects", ".", "-t", "a660")

    def test_specialization_must_fit(self):
        self.spirv("c.spv", CONSTANTS)
        for spec, number in [
            ("0=4294967295", 2.0**32),
            ("1=-2147483648", -(2.0**31)),
            ("1=0xffffffff", -1),
            ("2=18446744073709551615", 2.0**64),
            ("3=0", 0),
            ("4=-128", -128),
            ("5=18446744073709551615", 2.0**64),
            ("6=65504", 65504),
        ]:
            with self.subTest(spec):
                self.write("in", bytes(28))
                self.shoal(*"run c.spv -t ir --groups 1 --buffer 0:0=in --out out --spec".split(), spec)
                self.assertEqual(memoryview(Path("out/0_0.bin").read_bytes()).cast("f")[int(spec[0])], number)
        wrong = "0=4294967297 0=-1 0=18446744073709551615 0=0x100000000 0=5e9 1=2147483648 1=-2147483649"
        wrong += " 2=1e39 2=0x100000000 3=2 3=0.5 4=128 4=0x100 5=-1 6=65520"
        self.check(2, [(f"compile c.spv --spec {spec}", "cannot be") for spec in wrong.split()])


unittest.main()
