"""Nothing lost and nothing leaked: which files a command may replace, and which it may read."""
import os
import unittest
from pathlib import Path

from harness import SAXPY, CommandTest

SHADER = "#version 450\nlayout(binding = 0) buffer B { uint v; };\n%s\nvoid main() { v = 7; }\n"
SECRET = "// the secret\n" * 8
DATA = "#!amber\nBUFFER a DATA_TYPE uint8 %s\nEXPECT a IDX 0 GE 0\n"
SCRIPT = """#!amber
SHADER compute s %s
IMAGE i FORMAT R8G8B8A8_UNORM DIM_2D WIDTH 1 HEIGHT 1 FILL 0
BUFFER b DATA_TYPE uint32 DATA 0 END
PIPELINE compute p
  ATTACH s
  BIND BUFFER b AS storage DESCRIPTOR_SET 0 BINDING 0
  BIND BUFFER i AS storage_image DESCRIPTOR_SET 0 BINDING 1
END
RUN p 1 1 1
"""


def snapshot():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


class LostTest(CommandTest):
    def keeps(self, message, command, **options):
        with self.subTest(command):
            before = snapshot()
            self.refuses(2, message, *command.split(), **options)
            self.assertEqual(snapshot(), before)

    def test_no_output_replaces_an_input(self):
        self.write("a.comp", SHADER % '#include "a.h"')
        self.write("a.h", "\n")
        os.symlink("a.h", "soft")
        os.link("a.h", "hard")
        self.write("lines.spvasm", NAMING % "a.comp")
        self.write("a.ir", self.shoal("compile", "a.comp", "--emit=ir"))
        self.write("a.amber", SCRIPT % "GLSL FILE a.comp")
        self.write("data.amber", DATA % "FILE BINARY a.bin")
        self.write("a.bin", "1234")
        self.write("0_0.bin", "1234")
        self.spirv("p.compute.spv", SHADER % "")
        self.write("binary.amber", SCRIPT % "SPIRV-BIN FILE p.compute.spv")
        for command in [
            "compile a.comp -o a.o --depfile a.comp",
            "compile a.comp -o a.h --depfile a.d",
            "compile a.comp -o soft",
            "compile a.comp -o hard",
            "compile -g lines.spvasm -o a.comp",
            "report a.comp -o ./a.h",
            "opt a.ir -o a.ir",
            "run a.amber --png a.amber --spirv-cache cache",
            "run a.amber --png a.h --out out",
            "run data.amber --out new/..",
            "run binary.amber --dump-spirv .",
            "run a.comp --groups 1 --buffer 0:0=0_0.bin --out .",
        ]:
            self.keeps("both the input and the output", command)
        with open("a.comp") as source:
            self.keeps("both the input and the output", "compile - --stage compute -o a.comp", stdin=source)

    def test_no_output_replaces_another(self):
        self.write("a.comp", SHADER % "")
        script = SCRIPT % "GLSL FILE a.comp"
        self.write("a.amber", script)
        self.write("buffers.amber", script + "BUFFER a/b FORMAT R8_UINT\nBUFFER a_b FORMAT R8_UINT\n")
        twins = "".join(f"DERIVE_PIPELINE {name} FROM p\nEND\nRUN {name} 1 1 1\n" for name in ("a/b", "a_b"))
        self.write("pipelines.amber", script + twins)
        os.symlink("a.d", "dangling")
        for command in [
            "compile a.comp -o a.o --depfile ./a.o",
            "compile a.comp -o dangling --depfile a.d",
            "run buffers.amber --out out",
            "run a.amber --out out --png out/b.bin",
            "run a.amber --out out --png out",
            "run pipelines.amber --dump-spirv out",
        ]:
            self.keeps("two outputs", command)
        self.shoal("compile", "a.comp", "-o", "/dev/null", "--depfile", "/dev/null")
        self.write("twice.amber", script + "RUN p 2 1 1\nSHADER compute t GLSL FILE a.comp\n")
        self.shoal("run", "twice.amber", "--dump-spirv", "out", "--spirv-cache", "cache")
        self.assertEqual(len(os.listdir("out") + os.listdir("cache")), 3)


NAMING = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %%f "main"
OpExecutionMode %%f LocalSize 1 1 1
%%name = OpString "%s"
OpDecorate %%block BufferBlock
OpMemberDecorate %%block 0 Offset 0
OpDecorate %%buffer DescriptorSet 0
OpDecorate %%buffer Binding 0
%%void = OpTypeVoid
%%type = OpTypeFunction %%void
%%uint = OpTypeInt 32 0
%%zero = OpConstant %%uint 0
%%block = OpTypeStruct %%uint
%%to_block = OpTypePointer Uniform %%block
%%to_uint = OpTypePointer Uniform %%uint
%%buffer = OpVariable %%to_block Uniform
%%f = OpFunction %%void None %%type
%%label = OpLabel
OpLine %%name 1 0
%%word = OpAccessChain %%to_uint %%buffer %%zero
OpStore %%word %%zero
OpReturn
OpFunctionEnd
"""


class LeakedTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("dir-private/x.glsl", SECRET)
        Path("dir").mkdir()
        os.symlink("../dir-private/x.glsl", "dir/link.glsl")
        self.names = "../dir-private/x.glsl", os.path.abspath("dir-private/x.glsl"), "link.glsl"

    def test_what_a_module_names(self):
        inputs = [(f"dir/{i}.spvasm", NAMING % name) for i, name in enumerate(self.names)]
        line = '#extension GL_GOOGLE_cpp_style_line_directive : enable\n#line 1 "../dir-private/x.glsl"'
        for path, text in *inputs, ("dir/a.comp", SHADER % line):
            self.write(path, text)
            for command in ("compile", "-g", path), ("report", path, "-t", "gfx1030,a660", "-o", "-"):
                with self.subTest(command):
                    done = self.call(*command)
                    self.assertEqual(done.returncode, 0)
                    self.assertNotIn(b"secret", done.stdout)
                    self.assertRegex(done.stderr.decode(), r"\Ashoal: [^\n]*--source-root DIR\n\Z")
                    roots = "--source-root=dir", "--source-root=dir-private"
                    self.assertIn("secret", self.shoal(*command, *roots))

    def test_the_file_beside_the_module_comes_first(self):
        self.write("dir/s.spvasm", NAMING % "s.comp")
        self.write("s.comp", "elsewhere")
        self.assertNotIn(b"elsewhere", self.call("compile", "-g", "dir/s.spvasm").stdout)
        self.write("dir/s.comp", "\ufeffbeside\r\n")
        self.assertIn("s.comp:1: beside\n", self.shoal("compile", "-g", "dir/s.spvasm", "--source-root", "."))
        self.write("dir/t.spvasm", NAMING % "dir/s.comp")
        self.assertIn("s.comp:1: beside\n", self.shoal("compile", "-g", "dir/t.spvasm"))

    def test_what_a_script_names(self):
        for name in self.names:
            self.write("dir/includer.comp", SHADER % f'#include "{name}"')
            for script in [
                DATA % f"FILE BINARY {name}",
                SCRIPT % f"GLSL\n{SHADER % f'/**/ # /**/ include <{name}>'}END",
                SCRIPT % "GLSL FILE includer.comp",
            ]:
                with self.subTest(script):
                    self.write("dir/a.amber", script)
                    self.refuses(1, r":\d+: .*--source-root DIR", "run", "dir/a.amber", "--out", "out")
                    self.assertFalse(Path("out").exists())
                    self.shoal("run", "dir/a.amber", "--source-root", "dir-private")
        self.shoal("run", "dir/a.amber", "-I", "dir-private")
        for script in [
            DATA % "FILE TEXT link.glsl",
            "#!amber\nIMAGE i FORMAT R8G8B8A8_UNORM WIDTH 1 HEIGHT 1 FILE PNG link.glsl\n",
            SCRIPT % "SPIRV-BIN FILE link.glsl",
        ]:
            self.refuses(1, "--source-root DIR", "run", self.write("dir/a.amber", script))
        split = '#extension GL_GOOGLE_include_directive : enable\n#inc\\\nlude "../dir-private/x.glsl"'
        self.write("dir/a.amber", SCRIPT % f"GLSL\n{SHADER % split}END")
        self.refuses(1, "on one line", "run", "dir/a.amber", env={**os.environ, "TMPDIR": os.getcwd()})
        self.refuses(2, "no folder gone", "run", "dir/a.amber", "--source-root", "gone")

    def test_a_page_shows_an_outside_include_only_for_its_code(self):
        self.write("lib.glsl", "void helper() { v += 3; } // shared\n")
        includes = '#include "link.glsl"\n#include "../lib.glsl"'
        self.write("dir/a.comp", (SHADER % includes).replace("v = 7", "helper()"))
        page = self.shoal("report", "dir/a.comp", "-o", "-")
        self.assertIn("// shared", page)
        self.assertNotIn("secret", page)


class TerminalTest(CommandTest):
    def test_escapes_are_shown_as_text(self):
        for escape in b"\x1b", b"\xc2\x9b", b"\x9b":
            source = SAXPY.encode().replace(b"y[i];", b"y[i]; //" + escape)
            name = self.write(os.fsdecode(escape + b"[2Ja.comp"), source)
            self.write("a.amber", b"#!amber\n" + escape + b"[2J\n")
            for command in [
                ("compile", name, "-g"),
                ("compile", name + "x"),
                ("compile", name, "-e", name),
                ("run", "a.amber"),
                ("disasm", name, "--launch"),
                (name,),
            ]:
                with self.subTest(command):
                    done = self.call(*command)
                    self.assertIn(b"2J", done.stdout + done.stderr)
                    self.assertNotIn(escape, done.stdout + done.stderr)
        self.refuses(1, "cannot read 日本語Û.comp", "compile", "日本語Û.comp")


unittest.main()
