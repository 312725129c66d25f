"""A seed decides the order of a run, and the number of threads does not."""
import unittest
from pathlib import Path

from harness import CommandTest

# Each is a race, with enough work in it that the other threads start.
DISPATCH = """#!amber
SHADER compute race GLSL
#version 450
layout(local_size_x = 256) in;
layout(binding = 0) buffer Data { uint count, last, data[]; };
void main()
{
    uint hash = gl_GlobalInvocationID.x;
    for (uint i = 0; i < 100 + gl_WorkGroupID.x; i++)
        hash = hash * 1664525 + (hash >> 13);
    data[atomicAdd(count, 1)] = hash + last;
    last = hash;
}
END
BUFFER result DATA_TYPE uint32 SIZE 32770 FILL 0
PIPELINE compute pipeline
  ATTACH race
  BIND BUFFER result AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline 128 1 1
EXPECT result IDX 0 EQ 32768
"""

DRAW = """#!amber
SHADER vertex corners PASSTHROUGH
SHADER fragment paint GLSL
#version 450
layout(location = 0) out vec4 color;
layout(binding = 0) buffer Data { uint count; };
void main()
{
    uint hash = uint(gl_FragCoord.x) << 8 | uint(gl_FragCoord.y);
    for (uint i = 0; i < 20 + hash % 7; i++)
        hash = hash * 1664525 + (hash >> 13);
    color = unpackUnorm4x8(hash + TERM);
}
END
BUFFER counter DATA_TYPE uint32 DATA 0 END
BUFFER result FORMAT R8G8B8A8_UNORM
PIPELINE graphics pipeline
  ATTACH corners
  ATTACH paint
  FRAMEBUFFER_SIZE 160 96
  BIND BUFFER result AS color LOCATION 0
  BIND BUFFER counter AS storage DESCRIPTOR_SET 0 BINDING 0
END
RUN pipeline DRAW_RECT POS 0 0 SIZE 160 96
"""


class Seeds(CommandTest):
    def result(self, script, target, seed, threads):
        self.shoal("run", script, "-t", target, "--seed", str(seed), "-j", str(threads), "--out", "out",
                   "--spirv-cache", "cache")
        return Path("out/result.bin").read_bytes()

    def test_threads_change_nothing(self):
        scripts = DISPATCH, DRAW.replace("TERM", "count"), DRAW.replace("TERM", "atomicAdd(count, 1)")
        for index, text in enumerate(scripts):
            script = self.write(f"{index}.amber", text)
            for target in "gfx900", "gfx1030", "a660":
                with self.subTest(script=index, target=target):
                    results = {self.result(script, target, 5, threads) for threads in (1, 2, 7)}
                    self.assertEqual(len(results), 1)

    def test_a_seed_changes_the_order(self):
        script = self.write("race.amber", DISPATCH)
        for target in "gfx1030", "a660":
            with self.subTest(target=target):
                self.assertEqual(len({self.result(script, target, seed, 2) for seed in (0, 1, 2)}), 3)


if __name__ == "__main__":
    unittest.main()
