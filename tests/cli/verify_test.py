"""shoal verify: that it finds wrong code, and knows when a run proves nothing."""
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


class VerifyTest(CommandTest):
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
                output = self.shoal("verify", self.spirv("x.spv", COMPUTE % body), "-t", "ir", *limit)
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

    def test_a_refused_shader_fails_the_command(self):
        self.refuses(1, "bad.spv", "verify", self.write("bad.spv", "no module"))


unittest.main()
