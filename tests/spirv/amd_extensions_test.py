"""AMD's extended instruction sets on every target, against their specifications written out in Python."""
import random
import struct
import unittest

import kernel

kernel.HEAD = kernel.HEAD.replace("layout", "".join(
    f"#extension GL_{name} : require\n"
    for name in ("AMD_shader_ballot", "ARB_shader_ballot", "AMD_shader_trinary_minmax", "AMD_gcn_shader")
) + "layout", 1)
LANES = 64
GIVEN = [random.Random(lane).getrandbits(64) for lane in range(LANES)]


def bits(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


def signed_byte(word, index):
    return (word >> 8 * index & 0xFF ^ 0x80) - 0x80


class Extensions(unittest.TestCase):
    def check(self, prologue, cases, active=lambda lane: True, guard="true"):
        """`cases` maps a GLSL expression to its value in a lane."""
        stores = "".join(f"answers[lane * {len(cases)} + {i}] = {text};" for i, text in enumerate(cases))
        setups = [flags + ["--wave", "64"] for flags in kernel.setups()]
        body = f"uint64_t g = given[lane]; uint x = uint(g); {prologue} if ({guard}) {{ {stores} }}"
        for flags, answers in kernel.run(LANES, body, GIVEN, len(cases), setups):
            for i, (text, value) in enumerate(cases.items()):
                with self.subTest(flags=flags, case=text):
                    expected = [value(lane) if active(lane) else 0 for lane in range(LANES)]
                    self.assertEqual([row[i] for row in answers], expected)

    def test_trinary(self):
        def three(lane):
            return [signed_byte(GIVEN[lane], i) for i in range(3)]

        cases = {}
        for rank, name in enumerate(("min3", "mid3", "max3")):
            cases[f"uint({name}(s.x, s.y, s.z))"] = lambda n, k=rank: sorted(three(n))[k] % 2**32
            cases[f"{name}(u.x, u.y, u.z)"] = lambda n, k=rank: sorted(v % 2**32 for v in three(n))[k]
            cases[f"floatBitsToUint({name}(f.xx, f.yy, f.zz).y)"] = (
                lambda n, k=rank: bits(sorted(three(n))[k]))
        self.check("ivec3 s = ivec3(unpack8(int(x)).xyz); uvec3 u = uvec3(s); vec3 f = vec3(s);", cases)

    def test_ballot(self):
        def active(lane):
            return GIVEN[lane] >> 40 & 3 != 0

        def x(lane):
            return GIVEN[lane] % 2**32 if active(lane) else 0

        def seen(lanes):
            return [x(lane) for lane in lanes if active(lane)]

        self.check("", {
            "swizzleInvocationsAMD(x, uvec4(2, 0, 3, 3))": lambda n: x(n & ~3 | (2, 0, 3, 3)[n % 4]),
            "swizzleInvocationsMaskedAMD(uvec2(x), uvec3(27, 2, 17)).y":
                lambda n: x(n & 32 | (n & 27 | 2) ^ 17),
            "writeInvocationAMD(x, 9u, 35)": lambda n: 9 if n == 35 else x(n),
            "mbcntAMD(g)": lambda n: bin(GIVEN[n] % 2**n).count("1"),
            "addInvocationsNonUniformAMD(x)": lambda n: sum(seen(range(LANES))) % 2**32,
            "minInvocationsInclusiveScanNonUniformAMD(x)": lambda n: min(seen(range(n + 1))),
            "addInvocationsExclusiveScanNonUniformAMD(x)": lambda n: sum(seen(range(n))) % 2**32,
        }, active, "(g >> 40 & 3) != 0")
        self.check("", {"maxInvocationsAMD(x)": lambda n: max(g % 2**32 for g in GIVEN)})

    def test_cube_faces(self):
        def face(lane):
            """Vulkan's table of faces, on directions with many ties."""
            x, y, z = ((-2, -1, 1, 2)[lane >> 2 * i & 3] for i in range(3))
            if abs(z) >= max(abs(x), abs(y)):
                index, s, t, major = (4, x, -y, z) if z > 0 else (5, -x, -y, z)
            elif abs(y) >= abs(x):
                index, s, t, major = (2, x, z, y) if y > 0 else (3, x, -z, y)
            else:
                index, s, t, major = (0, -z, -y, x) if x > 0 else (1, z, -y, x)
            return index, round(100 * (s / abs(major) + 1) / 2), round(100 * (t / abs(major) + 1) / 2)

        self.check("ivec3 c = ivec3(lane, lane >> 2, lane >> 4) & 3; vec3 p = vec3(c - 2 + (c >> 1));", {
            "uint(cubeFaceIndexAMD(p))": lambda n: face(n)[0],
            "uint(round(100 * cubeFaceCoordAMD(p).x))": lambda n: face(n)[1],
            "uint(round(100 * cubeFaceCoordAMD(p).y))": lambda n: face(n)[2],
        })


if __name__ == "__main__":
    unittest.main()
