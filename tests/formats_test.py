#!/usr/bin/env python3
"""Every colour format of up to 32 bits a channel, in each of its five uses, on each target.

A draw fetches the same bytes as a vertex attribute, from an image and from a texel buffer, and writes the
same colours to an attachment and to a storage image. Each target must give what the interpreter gives. With
--reference, another command gives the expected values: shoal-vulkan, to check the interpreter itself.
Lavapipe gives nonsense for a use that it does not offer, and approximates sRGB, so read that list by eye.
"""
import argparse
import math
import re
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import run_amber

SIX = "UNORM SNORM USCALED SSCALED UINT SINT"
LAYOUTS = {
    "R4G4_{}_PACK8 R4G4B4A4_{}_PACK16 B4G4R4A4_{}_PACK16 A4R4G4B4_{}_PACK16 A4B4G4R4_{}_PACK16": "UNORM",
    "R5G6B5_{}_PACK16 B5G6R5_{}_PACK16 R5G5B5A1_{}_PACK16 B5G5R5A1_{}_PACK16 A1R5G5B5_{}_PACK16": "UNORM",
    "R8_{} R8G8_{} R8G8B8_{} B8G8R8_{} R8G8B8A8_{} B8G8R8A8_{} A8B8G8R8_{}_PACK32": SIX + " SRGB",
    "A2R10G10B10_{}_PACK32 A2B10G10R10_{}_PACK32": SIX,
    "R16_{} R16G16_{} R16G16B16_{} R16G16B16A16_{}": SIX + " SFLOAT",
    "R32_{} R32G32_{} R32G32B32_{} R32G32B32A32_{}": "UINT SINT SFLOAT",
    "B10G11R11_{}_PACK32 E5B9G9R9_{}_PACK32": "UFLOAT",
}
FORMATS = [
    name.format(kind) for names, kinds in LAYOUTS.items() for name in names.split() for kind in kinds.split()
]
BYTES = (
    bytes([0x85, 0x3B, 0x9C, 0xB7, 0x23, 0xC1, 0xA0, 0x3F, 0xDB, 0x0F, 0x49, 0x40, 0x12, 0x34, 0x56, 0x3E])
    * 2
)
# By the prefix of GLSL's types. The integers fit every channel, and the floats are exact as halves.
COLORS = {"": "vec4(0.40625, 0.75, 0.09375, 1)", "i": "ivec4(-100, 27, 5, -1)", "u": "uvec4(200, 27, 5, 2)"}

SCRIPT = """#!amber
BUFFER data FORMAT {format} WIDTH 2 HEIGHT 1 FILE BINARY bytes
BUFFER results DATA_TYPE vec4<uint32> SIZE 1 FILL 0
BUFFER target FORMAT {format} WIDTH 1 HEIGHT 1
SAMPLER sampler
SHADER vertex vertex GLSL
#version 450
layout(location = 1) in {p}vec4 attribute_data;
layout(binding = 0) buffer Results {{ {p}vec4 result; }};
void main() {{ gl_Position = vec4(0, 0, 0, 1); gl_PointSize = 1.0; {vertex} }}
END
SHADER fragment fragment GLSL
#version 450
layout(location = 0) out {p}vec4 color;
layout(binding = 0) buffer Results {{ {p}vec4 result; }};
{resource}
void main() {{ {fragment} }}
END
PIPELINE graphics pipeline
  ATTACH vertex
  ATTACH fragment
  FRAMEBUFFER_SIZE 1 1
  BIND BUFFER results AS storage DESCRIPTOR_SET 0 BINDING 0
  {binding}
END
RUN pipeline DRAW_ARRAY AS POINT_LIST COUNT 1
"""
SLOT = "DESCRIPTOR_SET 0 BINDING 1"
# The vertex shader's statement, the fragment shader's resource and statement, and the binding.
USES = {
    "attribute": ("result = attribute_data;", "", "", "VERTEX_DATA data LOCATION 1"),
    "image": (
        "",
        "layout(binding = 1) uniform {p}sampler2D data;",
        "result = texelFetch(data, ivec2(1, 0), 0);",
        f"BIND BUFFER data AS combined_image_sampler SAMPLER sampler {SLOT}",
    ),
    "texel buffer": (
        "",
        "layout(binding = 1) uniform {p}samplerBuffer data;",
        "result = texelFetch(data, 1);",
        f"BIND BUFFER data AS uniform_texel_buffer {SLOT}",
    ),
    "attachment": ("", "", "color = {color};", "BIND BUFFER target AS color LOCATION 0"),
    "storage image": (
        "",
        "layout(binding = 1) writeonly uniform {p}image2D target;",
        "imageStore(target, ivec2(0), {color});",
        f"BIND BUFFER target AS storage_image {SLOT}",
    ),
}


def script_for(name, use):
    prefix = "u" if "UINT" in name else "i" if "SINT" in name else ""
    vertex, resource, fragment, binding = (part.format(p=prefix, color=COLORS[prefix]) for part in USES[use])
    return SCRIPT.format(
        format=name, p=prefix, vertex=vertex, resource=resource, fragment=fragment, binding=binding
    )


def run(shoal, target, folder):
    """Returns the result and the written texel, or the status and the message."""
    command = [shoal, "run", folder / "x.amber", "-t", target, "--out", folder, "--spirv-cache", folder]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        return done.returncode, done.stderr.strip()
    return (folder / "results.bin").read_bytes(), (folder / "target.bin").read_bytes()


def agree(name, expected, actual):
    if "INT" in name or not isinstance(actual[0], bytes):
        return expected == actual
    pairs = zip(struct.unpack("4f", expected[0]), struct.unpack("4f", actual[0]))
    return expected[1] == actual[1] and all(math.isclose(a, b, rel_tol=1e-3) for a, b in pairs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-t", "--targets", default="gfx1030,a660")
    parser.add_argument("-k", "--only", default="", help="a pattern that formats must match")
    parser.add_argument("--every", type=int, default=7, help="take every Nth pair of a format and a use")
    parser.add_argument("--reference", default=run_amber.SHOAL)
    options = parser.parse_args()
    counts = {"passed": 0, "failed": 0, "skipped": 0}
    cases = [(name, use) for name in FORMATS if re.search(options.only, name) for use in USES]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "bytes").write_bytes(BYTES)
        for name, use in cases[:: options.every]:
            (folder / "x.amber").write_text(script_for(name, use))
            expected = run(options.reference, "ir", folder)
            for target in options.targets.split(","):
                actual = run(run_amber.SHOAL, target, folder)
                outcome = (
                    "passed" if isinstance(expected[0], bytes) and agree(name, expected, actual) else "failed"
                )
                # No chip has every format for every use; it must say so by name.
                if target != "ir" and actual[0] == 1 and name in actual[1]:
                    outcome = "skipped"
                counts[outcome] += 1
                if outcome != "passed":
                    shown = [
                        [p.hex() if isinstance(p, bytes) else p for p in side] for side in (expected, actual)
                    ]
                    print(f"{outcome}: {name} as {use} on {target}: expected {shown[0]}, actual {shown[1]}")
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
