"""shoal verify: that it finds wrong code, and knows when a run proves nothing."""
import os
import unittest

from harness import ROOT, CommandTest

COMPUTE = """#version 450
layout(local_size_x = 128) in;
layout(push_constant) uniform Push { uint count, stride; };
layout(binding = 0) buffer Floats { float floats[]; };
layout(binding = 1) buffer Words { uint words[]; };
shared float passed[128];
void main() { uint i = gl_GlobalInvocationID.x, lane = gl_LocalInvocationIndex; %s }
"""
FRAGMENT = """#version 450
layout(binding = 0) uniform sampler2D image;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() { %s }
"""
VERTEX = """#version 450
layout(binding = 0) uniform Camera { mat4 matrix; };
layout(location = 0) in vec3 position;
void main() { %s }
"""
EXCHANGE = "passed[lane] = floats[i]; %s floats[i] = passed[127 - lane];"
PASS_FRAGMENT = """#version 450
layout(location = 0) in vec4 a;
layout(location = 0) out vec4 color;
void main() { color = a * SCALE; }
"""
PASS_VERTEX = """#version 450
layout(location = 0) in TYPE a;
layout(location = 0) out TYPE b;
void main() { b = a; }
"""
# TAKE is an atomic. With -DBACKWARD the lanes of a wave reach it from last to first, which is as legal.
ATOMICS = """#version 450
layout(local_size_x = 128) in;
layout(push_constant) uniform Push { uint capacity; };
layout(binding = 0) buffer Counters { uint count, head, counts[4]; };
layout(binding = 1) buffer List { uint list[]; };
layout(binding = 2) buffer Pairs { vec2 pairs[]; };
layout(binding = 3, r32ui) uniform uimage2D image;
shared uint base;
#ifdef BACKWARD
#define TAKE(atomic) for (uint turn = 64; turn-- > 0;) if (turn == i %% 64) k = atomic
#else
#define TAKE(atomic) k = atomic
#endif
void main() { uint i = gl_GlobalInvocationID.x, k; %s }
"""


class VerifyTest(CommandTest):
    def test_a_point_has_its_coordinate(self):
        self.write("point.frag", PASS_FRAGMENT.replace("SCALE", "gl_PointCoord.xyxy"))
        self.assertEqual(
            self.shoal("verify", "point.frag", "-t", "gfx1030,a660"), "2 match, 0 differ, 0 inconclusive\n"
        )

    def test_examples_match(self):
        self.assertRegex(
            self.shoal("verify", ROOT / "examples", "-t", "gfx1030,a660", "--trials", "2"),
            r"\A[1-9]\d* match, 0 differ, 0 inconclusive\n\Z",
        )

    def test_inputs_are_found(self):
        self.spirv("a.spv", COMPUTE % (EXCHANGE % "barrier();"))
        self.spirv(
            "b.spv", COMPUTE % "if (count == 3) words[i * stride] = i; atomicAdd(words[0x10000], stride);"
        )
        self.assertEqual(self.shoal("verify", "."), "2 match, 0 differ, 0 inconclusive\n")

    def test_inconclusive_runs_have_a_reason(self):
        for body, reason in [
            (EXCHANGE % "", "races with another invocation's .* in workgroup memory"),
            ("words[lane / 2] = i;", "races with another invocation's write in device memory"),
            ("words[i] = words[i + 0x1000000];", "is outside its buffer"),
            ("do words[i]++; while (floats[i] < 2.0);", "step limit"),
            ("passed[lane] = 1.0;", "writes nothing"),
            ("floats[i] = passed[lane];", "writes nothing that is defined"),
        ]:
            with self.subTest(body):
                limit = ("--max-steps", "300", "--trials", "1")
                done = self.call("verify", self.spirv("x.spv", COMPUTE % body), "-t", "ir", *limit)
                self.assertEqual((done.returncode, done.stderr), (1, b"shoal: nothing was verified\n"))
                output = done.stdout.decode()
                self.assertRegex(
                    output, rf"\Ainconclusive: x.spv: .*({reason}).*\n0 match, 0 differ, 1 inconclusive\n\Z"
                )

    def test_wrong_code_differs(self):
        for stage, frame, right, wrong, place in [
            (
                "comp",
                COMPUTE,
                "floats[i] = exp(floats[i]) * 3.0;",
                "floats[i] = exp(floats[i]) * 3.0003;",
                "binding 0, byte 0",
            ),
            (
                "comp",
                COMPUTE,
                "words[2 * i] += 1;",
                "words[2 * i] += 1; words[2 * i + 1] = 0;",
                "should not be written",
            ),
            (
                "frag",
                FRAGMENT,
                "color = texture(image, uv);",
                "color = texture(image, uv.yx);",
                "output slot 0",
            ),
            (
                "frag",
                FRAGMENT,
                "color = uv.xyxy; if (gl_FragCoord.x > 8.0) discard;",
                "color = uv.xyxy;",
                "should be discarded",
            ),
            (
                "vert",
                VERTEX,
                "gl_Position = matrix * position.xyzz;",
                "gl_Position = position.xyzz * matrix;",
                "slot 32",
            ),
        ]:
            with self.subTest(wrong):
                self.shoal("compile", self.spirv("wrong.spv", frame % wrong, stage=stage), "-o", "wrong.o")
                done = self.call(
                    "verify",
                    self.spirv("right.spv", frame % right, stage=stage),
                    "--object",
                    "wrong.o",
                    "--trials",
                    "2",
                )
                self.assertRegex(
                    done.stdout.decode(),
                    rf"\Adiffers: right.spv: .*{place}.*\n0 match, 1 differ, 0 inconclusive\n\Z",
                )
                self.assertEqual(done.returncode, 1)

    def verdict(self, shader, code, *flags):
        """Of `shader` against the object of `code`."""
        self.shoal("compile", code, "-o", "code.o", *flags)
        done = self.call("verify", shader, "--object", "code.o", "--trials", "4", "-v", *flags)
        word = done.stdout.decode().partition(":")[0]
        self.assertEqual(done.returncode, int(word != "match"), done.stderr)
        return word

    def test_results_are_compared_up_to_the_order_of_atomics(self):
        take = "TAKE(atomicAdd(count, 1)); "
        grouped = "if (i % 128 == 0) base = atomicAdd(count, 128); barrier(); TAKE(atomicAdd(base, 1)); "
        for body, right, wrong, backward in [
            (take + "list[k & 511u] = i * 3;", "i * 3", "i * 5", "match"),
            (take + "list[k] = i;", "list[k]", "list[k + 1]", "match"),
            (take + "list[k] = i + 1;", "list[k] =", "if (i != 7) list[k] =", "match"),
            (take + "list[k] = i;", "= i;", "= i; list[k + 999] = 0;", "match"),
            (take + "list[i] = k * 2;", "k * 2", "k * 3", "match"),
            (take + "pairs[k] = vec2(i, sqrt(i + 2.0) * 1.1);", ");\0", ").yx;", "match"),
            (take + "if (i % 3 == 0) list[k] = i; else list[k] = ~i;", "~i", "-i", "match"),
            (take + "imageStore(image, ivec2(k % 64, k / 64), uvec4(i * 3));", "i * 3", "i * 5", "match"),
            (grouped + "list[k] = i * 3;", "i * 3", "i * 5", "match"),
            ("TAKE(atomicAdd(counts[i % 4], 1)); list[i % 4 * 256 + k] = i * 3;", "i * 3", "i * 5", "match"),
            ("TAKE(imageAtomicAdd(image, ivec2(0), 1)); list[k] = i * 3;", "i * 3", "i * 5", "match"),
            (take + "if (k < capacity) list[k] = i * 3;", "i * 3", "i * 5", "inconclusive"),
        ]:
            with self.subTest(body, wrong=wrong):
                self.spirv("right.spv", ATOMICS % body)
                self.spirv("wrong.spv", ATOMICS % (body + "\0").replace(right, wrong).rstrip("\0"))
                self.spirv("backward.spv", ATOMICS % body, "-DBACKWARD")
                verdicts = [self.verdict("right.spv", f"{n}.spv") for n in ("right", "wrong", "backward")]
                self.assertEqual(verdicts, ["match", "differs", backward])

    def test_results_that_no_permutation_explains_are_no_difference(self):
        for atomic in "atomicExchange(head, i)", "atomicAdd(count, i)":
            body = f"TAKE({atomic}); list[i] = k + i;"
            with self.subTest(body):
                self.spirv("backward.spv", ATOMICS % body, "-DBACKWARD")
                self.spirv("right.spv", ATOMICS % body)
                self.assertEqual(self.verdict("right.spv", "backward.spv"), "inconclusive")
                self.assertEqual(self.verdict("right.spv", "right.spv"), "match")

    def test_one_lost_lane_excuses_no_other(self):
        body = "float open; if (lane == 5 && open > 0.0) floats[i] = 1.0; words[i] = i * %d;"
        self.spirv("wrong.spv", COMPUTE % (body % 5))
        self.assertEqual(self.verdict(self.spirv("right.spv", COMPUTE % (body % 3)), "wrong.spv"), "differs")

    def test_lost_lanes_that_all_differ_are_no_match(self):
        body = "float open; color = uv.xyxy; if (open > 0.0) color.x = 0.0;"
        self.spirv("right.spv", FRAGMENT % body, stage="frag")
        self.spirv("wrong.spv", FRAGMENT % "color = uv.yxyx;", stage="frag")
        self.assertEqual(self.verdict("right.spv", "wrong.spv"), "inconclusive")

    def test_a_discard_is_a_result(self):
        for name, limit in ("right.spv", 8), ("wrong.spv", 4):
            self.spirv(name, FRAGMENT % f"if (gl_FragCoord.x > {limit}) discard;", stage="frag")
        self.assertEqual(self.verdict("right.spv", "right.spv"), "match")
        self.assertEqual(self.verdict("right.spv", "wrong.spv"), "differs")

    def test_strict(self):
        self.spirv("a.spv", COMPUTE % "words[i] = i;")
        self.assertIn("1 match", self.shoal("verify", ".", "--strict"))
        self.spirv("b.spv", COMPUTE % "words[0] = i;")
        self.assertIn("1 match, 0 differ, 1 inconclusive", self.shoal("verify", ".", "--trials", "1"))
        self.refuses(1, "1 inconclusive", "verify", ".", "--trials", "1", "--strict")
        os.mkdir("none")
        self.refuses(1, "holds no shader", "verify", "none")

    def test_colour_formats(self):
        self.spirv("right.spv", PASS_FRAGMENT, "-DSCALE=1.0", stage="frag")
        self.spirv("wrong.spv", PASS_FRAGMENT, "-DSCALE=1.004", stage="frag")
        self.spirv("large.spv", PASS_FRAGMENT, "-DSCALE=1e5", stage="frag")
        names = "R8G8B8A8_UNORM B8G8R8A8_SRGB B10G11R11_UFLOAT_PACK32 R16G16_SFLOAT R16_SNORM R32_SFLOAT"
        for name in names.split():
            with self.subTest(name):
                flag = "--color-format", f"0={name}"
                self.shoal("verify", "right.spv", "large.spv", "-t", "gfx803,gfx1100,a660", "--strict", *flag)
                self.assertEqual(self.verdict("right.spv", "wrong.spv", *flag), "differs")
        self.shoal("compile", "right.spv", "--color-format", "0=R8_UNORM", "-o", "a.o")
        self.shoal("verify", "right.spv", "--object", "a.o")
        self.refuses(1, "R8_UINT does not suit", "verify", "right.spv", "--color-format", "0=R8_UINT")

    def test_attributes(self):
        for kind, name in ("vec4", "A2B10G10R10_SSCALED_PACK32"), ("ivec4", "R16G16B16_SINT"):
            self.spirv("a.spv", PASS_VERTEX, f"-DTYPE={kind}", stage="vert")
            for flags in ("--instanced", "0"), ("--vertex-format", f"0={name}"):
                with self.subTest(flags):
                    self.shoal("verify", "a.spv", "-t", "gfx803,gfx1100,a660", "--strict", *flags)
                    self.shoal("compile", "a.spv", "-o", "plain.o")
                    done = self.call("verify", "a.spv", "--object", "plain.o", *flags)
                    self.assertIn(b"1 differ", done.stdout)

    def test_the_elements_of_a_heap_are_what_they_are_used_as(self):
        heap = """#version 450
            #extension GL_EXT_nonuniform_qualifier : require
            layout(local_size_x = 8) in;
            layout(push_constant) uniform Push { uint at; };
            layout(binding = 0) uniform sampler2D flats[];
            layout(binding = 0) uniform samplerCube cubes[];
            layout(binding = 0) uniform usampler2DArray layers[];
            layout(binding = BINDING) buffer Results { vec4 v[]; } results[];
            void main() {
                uint i = gl_LocalInvocationIndex;
                vec4 sum = textureLod(flats[at], vec2(i), 0) + textureLod(cubes[at + 1], vec3(i, 0, 1), 0);
                sum += textureSize(layers[at + 2], 0).z + texelFetch(layers[at + 2], ivec3(i, 0, 1), 0);
                results[at + 4].v[i] = sum * SCALE;
            }"""
        for binding in "-DBINDING=0", "-DBINDING=1":
            with self.subTest(binding):
                self.spirv("a.spv", heap, binding, "-DSCALE=2")
                self.shoal("verify", "a.spv", "-t", "gfx900,gfx1100,a660", "--strict")
                self.shoal("compile", self.spirv("b.spv", heap, binding, "-DSCALE=3"), "-o", "b.o")
                self.assertIn(b"1 differ", self.call("verify", "a.spv", "--object", "b.o").stdout)

    def test_a_denormal_need_not_be_flushed(self):
        body = "floats[i] = min(uintBitsToFloat(i + %d), abs(floats[i]));"
        self.shoal("verify", self.spirv("a.spv", COMPUTE % (body % 1)), "-t", "gfx803,gfx1030,a660")
        self.assertEqual(self.verdict("a.spv", self.spirv("b.spv", COMPUTE % (body % 0x1000000))), "differs")

    def test_flags_of_the_compiler(self):
        self.spirv("right.spv", COMPUTE % "words[i] = i * 3; floats[i] *= 2.0;")
        self.spirv("wrong.spv", COMPUTE % "words[i] = i * 5; floats[i] *= 2.0;")
        for flags in "--abi hsa", "--binding 0:0=64", "--robust", "--wave 32", "--exact", "-t a750", "-g":
            with self.subTest(flags):
                self.shoal("verify", "right.spv", *flags.split())
                self.assertEqual(self.verdict("right.spv", "right.spv", *flags.split()), "match")
                self.assertEqual(self.verdict("right.spv", "wrong.spv", *flags.split()), "differs")

    def test_flags_without_effect_are_refused(self):
        self.shoal("compile", self.spirv("a.spv", COMPUTE % "words[i] = i;"), "-o", "a.o")
        for flags, message in {
            "--object a.o -O0": "no effect with --object",
            "--object a.o --max-regs 8": "no effect with --object",
            "--object a.o -t a660": "is for gfx1030, not a660",
            "--object a.o -t ir": "is for gfx1030, not ir",
            "--object a.o --wave 32": "not compiled with this --wave",
            "--object a.o --abi hsa": "not compiled with this --abi",
            "--object a.o --binding 0:1=256": "not compiled with this --binding",
            "--object a.o a.spv": "one shader, not of 2",
            "-t ir --max-regs 8": "no effect with -t ir",
            "-t ir --abi hsa": "no effect with -t ir",
        }.items():
            with self.subTest(flags):
                self.refuses(2, message, "verify", "a.spv", *flags.split())

    def test_an_object_names_its_target(self):
        self.spirv("a.spv", COMPUTE % "floats[i] = sin(floats[i]);")
        self.shoal("compile", "a.spv", "-t", "a660", "--exact", "-o", "a.o")
        self.shoal("verify", "a.spv", "--object", "a.o", "--exact")

    def test_escapes_are_shown_as_text(self):
        name = self.spirv("\033[2J\n.spv", COMPUTE % "words[i] = i;")
        self.assertRegex(self.shoal("verify", "-v", name), r"\Amatch: \?\[2J\?\.spv: ")

    def test_a_refused_shader_fails_the_command(self):
        self.refuses(1, "bad.spv", "verify", self.write("bad.spv", "no module"))


unittest.main()
