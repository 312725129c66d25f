"""`shoal run --check`, and what else runs a shader as written.

Each shader in this folder marks its bugs as `// KIND: PATTERN`. Those must be reported, at their lines,
and nothing else; with -DFIXED, nothing at all. A comment may say GROUPS N, or FLAGS and some flags.
"""
import os
import re
import struct
import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import SHOAL, CommandTest  # noqa: E402

HERE = Path(__file__).resolve().parent
KINDS = "race|out-of-bounds|uninitialized|divergent-barrier|non-uniform"
HEAD = "#version 450\n#extension GL_EXT_debug_printf : require\n"
ONE_BUFFER = "layout(binding = 0) buffer Data { uint a[]; };\n"
SHIFTS = f"""{HEAD}layout(local_size_x = 64) in;
{ONE_BUFFER}void main() {{
    a[gl_LocalInvocationID.x + 193] = 1;
}}
"""


class CheckTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("counting", struct.pack("<256I", *range(1, 257)))
        self.write("zeros", bytes(1024))

    def dispatch(self, path, groups=1):
        places = ("0:0", "0:1", "0:2", "0:4", "0:4:1")
        buffers = [f"{place}=counting" for place in places] + ["0:3=zeros"]
        return ["run", path, "--groups", f"{groups},1,1", *(f"--buffer={buffer}" for buffer in buffers)]

    def findings(self, *arguments):
        done = self.call(*arguments, "--check")
        self.assertEqual(done.returncode, 1, done.stderr)
        lines = done.stderr.decode().splitlines()
        for line in lines:
            self.assertRegex(line, rf"^\S+:\d+: ({KINDS}): ")
        return lines


class MarkedShaders(CheckTest):
    def command(self, path, module=None):
        if path.suffix == ".amber":
            return ["run", path, "--validate"]
        groups = re.search(r"GROUPS (\d+)", path.read_text())
        flags = "".join(re.findall(r"FLAGS(.*)", path.read_text())).split()
        return [*self.dispatch(module or path, groups[1] if groups else 1), *flags, "--validate"]

    def expect_marked(self, path, *flags, module=None):
        marks = [
            rf"{re.escape(str(path))}:{number}: {kind}: .*{pattern}"
            for number, line in enumerate(path.read_text().splitlines(), 1)
            for kind, pattern in re.findall(rf"// ({KINDS}): (.*?)(?= //|$)", line)
        ]
        if not marks:
            return
        found = self.findings(*self.command(path, module), *flags)
        missed = [mark for mark in marks if not any(re.match(mark, line) for line in found)]
        self.assertEqual((missed, len(found)), ([], len(marks)), "\n".join(found))

    def test_bugs_are_reported_and_their_fixes_are_not(self):
        paths = [path for path in sorted(HERE.rglob("*")) if path.suffix in (".comp", ".hlsl", ".amber")]
        self.assertGreater(len(paths), 25)
        for path in paths:
            with self.subTest(path.name):
                self.expect_marked(path)
                self.shoal(*self.command(path), "--check", "-DFIXED")

    def test_no_order_or_wave_size_hides_a_race(self):
        for flags in ("--seed 1 --wave 32", "--seed 2 -t a660 --wave 128", "--seed 3 -t ir", "-t c"):
            with self.subTest(flags):
                self.expect_marked(HERE / "shared_races.comp", *flags.split())

    def test_another_family_gives_the_same_findings(self):
        for path in sorted((HERE / "simple").iterdir()):
            with self.subTest(path.name):
                self.expect_marked(path, "-t", "a660")

    def test_modules_with_lines_give_the_same_findings(self):
        for name, flag in (("matmul.comp", "-g"), ("traversal.comp", "-gVS"), ("stencil.comp", "-gV")):
            with self.subTest(name):
                path = HERE / "kernels" / name
                self.tool("glslangValidator", "-V", flag, path, "-o", "module.spv")
                self.expect_marked(path, module="module.spv")

    def test_optimized_modules_without_names_give_the_same_kinds(self):
        for name in ("matmul.comp", "stencil.comp", "compaction.comp", "traversal.comp"):
            with self.subTest(name):
                path = HERE / "kernels" / name
                for module, flags in (("bug.spv", []), ("fixed.spv", ["-DFIXED"])):
                    self.tool("glslangValidator", "-V", *flags, path, "-o", module)
                    self.tool("spirv-opt", "-O", "--strip-debug", module, "-o", module)
                kinds = {line.split(": ")[1] for line in self.findings(*self.command(path, "bug.spv"))}
                self.assertEqual(kinds, set(re.findall(rf"// ({KINDS}): ", path.read_text())))
                self.shoal(*self.command(path, "fixed.spv"), "--check")


class Command(CheckTest):
    def test_a_clean_run_gives_the_results_of_one_run(self):
        self.write("add.comp", f"{HEAD}{ONE_BUFFER}void main() {{ a[0] += 10; }}")
        plain = self.shoal(*self.dispatch("add.comp"), "--out", "plain", "--counts")
        checked = self.shoal(*self.dispatch("add.comp"), "--out", "checked", "--counts", "--check")
        self.assertEqual(checked, plain)
        self.assertEqual(Path("checked/0_0.bin").read_bytes()[:4], struct.pack("<I", 11))

    def test_a_bug_leaves_no_results(self):
        self.findings(*self.dispatch(self.write("shift.comp", SHIFTS)), "--out", "out")
        self.assertFalse(Path("out").exists())

    def test_a_module_without_lines_has_those_of_its_listing(self):
        self.spirv("shift.spv", SHIFTS)
        listing = self.tool("spirv-dis", "--no-header", "shift.spv")
        store = next(number for number, line in enumerate(listing.splitlines(), 1) if "OpStore" in line)
        self.assertRegex(self.findings(*self.dispatch("shift.spv"))[0], rf"^shift.spv:{store}: .* 'a'")
        self.write("shift.spvasm", '; An OpStore "here"\n\n' + listing)
        self.assertRegex(self.findings(*self.dispatch("shift.spvasm"))[0], rf"^shift.spvasm:{store + 2}: ")

    def test_text_ir_is_checked_but_holds_no_probes(self):
        self.shoal("compile", self.write("shift.comp", SHIFTS), "--emit", "ir", "-o", "shift.ir")
        self.assertRegex(self.findings(*self.dispatch("shift.ir"))[0], "^shift.ir:0: out-of-.* byte 1024")
        self.write("probe.ir", 'shoal-ir 1\nentry "main" stage=compute\nb0:\n  print\n  end\n')
        self.refuses(1, "print", "compile", "probe.ir")

    def test_an_object_is_refused(self):
        self.shoal("compile", self.write("shift.comp", SHIFTS), "-o", "shift.o")
        self.refuses(2, "--check needs the shader", *self.dispatch("shift.o"), "--check")

    def test_names_stay_text(self):
        path = self.write("\x1b[2J.comp", SHIFTS)
        self.assertRegex(self.findings(*self.dispatch(path))[0], r"^\?\[2J.comp:6: ")

    def test_a_stop_has_its_line(self):
        self.write(
            "wild.comp",
            f"""{HEAD}#extension GL_EXT_buffer_reference_uvec2 : require
            #extension GL_EXT_buffer_reference : require
            {ONE_BUFFER}layout(buffer_reference) buffer Far {{ uint word; }};
            void main() {{
                a[0] = 1;
                Far(uvec2(16 * a[1], 0)).word = 5;
                a[2] = 3;
            }}""",
        )
        command = self.dispatch("wild.comp")
        for target in ("ir", "gfx803", "gfx1100", "a660"):
            with self.subTest(target):
                self.refuses(1, r"\(at wild.comp:9\)", *command, "--out", "out", "-t", target)
        self.assertRegex(self.findings(*command)[0], "^wild.comp:9: .* address 0x20 is outside")

    def test_a_wave_that_spins_on_another_makes_progress(self):
        body = """void main() {
            uint turn = gl_NumWorkGroups.x * 2 - 1 - gl_GlobalInvocationID.x / 64;
            if (gl_LocalInvocationID.x % 64 != 0) return;
            while (atomicAdd(a[0], 0) != turn) {}
            atomicAdd(a[0], 1); }"""
        self.spirv("spin.spv", f"{HEAD}{ONE_BUFFER}layout(local_size_x = 128) in; {body}")
        command = ["run", "spin.spv", "--groups=3", "--buffer=0:0=zeros", "--out=out", "--wave=64"]
        for flags in ("-t ir", "-t ir --seed 1", "--check"):
            self.shoal(*command, *flags.split())
            self.assertEqual(Path("out/0_0.bin").read_bytes()[:4], struct.pack("<I", 6))

    def test_the_seed_picks_the_order_and_threads_do_not(self):
        body = "void main() { a[1 + atomicAdd(a[0], 1) / 8] = gl_LocalInvocationID.x / 64; }"
        self.spirv("order.spv", f"{HEAD}{ONE_BUFFER}layout(local_size_x = 256) in; {body}")
        command = ["run", "order.spv", "--groups=2,1,1", "--buffer=0:0=zeros", "--out=out"]
        for target in ("ir", "gfx1030"):
            results = []
            for flags in ("-j 1", "-j 2", "--seed 1", "--seed 2", "--seed 3"):
                self.shoal(*command, "-t", target, *flags.split())
                results.append(Path("out/0_0.bin").read_bytes())
            self.assertEqual(results[0], results[1])
            self.assertGreater(len(set(results)), 1)


class Printing(CheckTest):
    def printed(self, body, *flags, size=1):
        types = "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
        source = f"{HEAD}{types}layout(local_size_x = {size}) in;\n{ONE_BUFFER}void main() {{ {body} }}"
        return self.shoal(*self.dispatch(self.write("print.comp", source)), "--out", "out", *flags)

    def test_specifiers(self):
        cases = (
            ('"%d %i %u %o %x %X", -1, 2, 3u, 8, 255, 255', "-1 2 3 10 ff FF"),
            ('"%f %.2F %e %E", 1.5, 2.0, 1.0, 1.0', "1.500000 2.00 1.000000e+00 1.000000E+00"),
            ('"%g %G %a %A", 0.5, 1e-9, 1.0, 1.0', "0.5 1E-09 0x1p+0 0X1P+0"),
            ('"[%5d] [%-3u] [%04x] 100%%", 1, 2u, 10', "[    1] [2  ] [000a] 100%"),
            ('"%ul %lu %lx %ld", 1ul << 40, 2ul, 1ul << 32, -3l', "1099511627776 2 100000000 -3"),
            ('"%ulanes %v2lu", 4u, u64vec2(7)', "4lanes 7, 7"),
            ('"%v3d; %1.1v2f", ivec3(1, -2, 3), vec2(1, 2)', "1, -2, 3; 1.0, 2.0"),
            ('"%g %g %d %d", 0.5hf, 0.25lf, int16_t(-2), true', "0.5 0.25 -2 1"),
            ('"%s %n %u %u", a[1]', "%s %n 2 %u"),
            (r'"two\nlines\t\033[2J\r\n"', "two\nlines\t?[2J?"),
        )
        body = "".join(f"debugPrintfEXT({arguments});" for arguments, _ in cases)
        self.assertEqual(self.printed(body), "".join(f"{text}\n" for _, text in cases))

    def test_every_target_prints_once_and_in_order(self):
        body = 'uint i = gl_LocalInvocationID.x; if (i % 100 == 3) debugPrintfEXT("a=%u", a[i]); a[i] *= 2;'
        for flags in ("-t ir", "-t gfx1100 --seed 5", "-t a660", "-t c", "--check"):
            with self.subTest(flags):
                self.assertEqual(self.printed(body, *flags.split(), size=256), "a=4\na=104\na=204\n")
                self.assertEqual(Path("out/0_0.bin").read_bytes()[:8], struct.pack("<2I", 2, 4))

    def test_only_covered_fragments_print_and_blend_once(self):
        self.write(
            "print.amber",
            f"""#!amber
SHADER vertex v PASSTHROUGH
SHADER fragment f GLSL
{HEAD}layout(location = 0) out vec4 color;
void main() {{ debugPrintfEXT("%v2g", gl_FragCoord.xy); color = vec4(0.2); }}
END
BUFFER frame FORMAT B8G8R8A8_UNORM
PIPELINE graphics p
  ATTACH v
  ATTACH f
  FRAMEBUFFER_SIZE 4 4
  BIND BUFFER frame AS color LOCATION 0
  BLEND
    SRC_COLOR_FACTOR one
    DST_COLOR_FACTOR one
  END
END
CLEAR p
RUN p DRAW_RECT POS 1 2 SIZE 1 1
EXPECT frame IDX 1 2 SIZE 1 1 EQ_RGB 51 51 51
""",
        )
        self.assertEqual(self.shoal("run", "print.amber"), "1.5, 2.5\n")


class Verifying(CheckTest):
    def test_causes(self):
        tables = "layout(binding = 1) readonly buffer Table { uint v[]; } tables[4];"
        for body, verdict, cause in (
            ("a[i] = tables[i & 3].v[i];", "differs", "non-uniform: .* index of 'tables'"),
            ("s[i] = a[i]; a[i] = s[i / 2];", "inconclusive", "race: 's'"),
            ("a[i] = s[i];", "inconclusive", "uninitialized: 's'"),
            ("s[i + 1] = 1; a[i] = 1;", "inconclusive", "out-of-bounds: index 256 is outside 's'"),
            ("if (i < 200) barrier(); a[i] = 1;", "match", "divergent-barrier"),
        ):
            with self.subTest(body):
                self.write(
                    "bug.comp",
                    f"{HEAD}layout(local_size_x = 256) in;\n{ONE_BUFFER}{tables} shared uint s[256];\n"
                    f"void main() {{ uint i = gl_GlobalInvocationID.x;\n{body} }}",
                )
                output = self.call("verify", "bug.comp").stdout.decode()
                self.assertRegex(output, rf"^{verdict}: .*the shader has a bug: bug.comp:7: {cause}")

    def test_causes_in_memory_that_is_reached_by_address(self):
        source = f"""{HEAD}#extension GL_EXT_buffer_reference : require
            layout(local_size_x = 64) in;
            layout(buffer_reference) buffer Node {{ uint counts[4]; uint sums[]; }};
            layout(push_constant) uniform Roots {{ Node root; }};
            void main() {{ uint i = gl_GlobalInvocationID.x; Node node = root;
                node.sums[PLACE] = node.counts[i % COUNT] + i; }}"""
        self.write("nodes.comp", source)
        for place, count, expected in (
            ("i/2", 4, "nodes.comp:8: race: 'node.sums' is written"),
            ("i", 5, "nodes.comp:8: out-of-bounds: index 4 is outside 'node.counts'"),
            ("i", 4, "^match: [^;]*$"),
        ):
            output = self.call("verify", "nodes.comp", "-v", f"-DPLACE={place}", f"-DCOUNT={count}").stdout
            self.assertRegex(output.decode(), expected)

    def test_many_buffers_take_little_memory(self):
        numbers = range(400)
        buffers = "".join(f"layout(binding = {i}) buffer B{i} {{ uint v{i}[]; }};\n" for i in numbers)
        body = "".join(f"v{i}[gl_WorkGroupID.x] += 1;" for i in numbers)
        self.spirv("many.spv", f"{HEAD}{buffers}void main() {{ {body} }}")
        with subprocess.Popen([SHOAL, "verify", "many.spv", "--strict"], stdout=subprocess.DEVNULL) as child:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = status
        self.assertEqual(status, 0)
        if b"__asan_init" in SHOAL.read_bytes():
            self.skipTest("AddressSanitizer holds freed memory")
        self.assertLess(usage.ru_maxrss, 100_000)


if __name__ == "__main__":
    unittest.main()
