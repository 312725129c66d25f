"""GLSL.std.450 and the core's less common arithmetic, at every width, against Python's own."""
import math
import random
import struct
import unittest
from collections import namedtuple
from itertools import permutations

import kernel

LANES = 64
FORMATS = {16: ("e", "H", 10), 32: ("f", "I", 23), 64: ("d", "Q", 52)}
CASTS = {
    16: ("uint16BitsToFloat16", "float16BitsToUint16"),
    32: ("uintBitsToFloat", "floatBitsToUint"),
    64: ("uint64BitsToDouble", "doubleBitsToUint64"),
}

# The operands x, y and z are drawn from `domain`. The result may be off by `ulps` units in the last place
# of itself or of `scale`, whichever is larger. A pair is for 16 bits, then for more.
Case = namedtuple("Case", "glsl python domain ulps scale", defaults=((-8, 8), 0, 0))


def dot(a, b):
    return sum(p * q for p, q in zip(a, b))


def clamp(x, low, high):
    return min(max(x, low), high)


def sign(x):
    return (x > 0) - (x < 0)


def determinant(m):
    return sum(
        (-1) ** sum(a > b for i, a in enumerate(order) for b in order[i:])
        * math.prod(m[i][k] for i, k in enumerate(order))
        for order in permutations(range(len(m)))
    )


def matrix(size, x, y, z):
    """Columns of the operands in turn, with 4 added along the diagonal."""
    return [
        [(x, y, z)[(column * size + row + column) % 3] + 4 * (column == row) for row in range(size)]
        for column in range(size)
    ]


def matrix_cases():
    for size in (2, 3, 4):
        cells = ", ".join("xyz"[(i + i // size) % 3] for i in range(size * size))
        m = f"(M{size}({cells}) + M{size}(T(4)))"

        def inverse(*operands, size=size):
            columns = matrix(size, *operands)
            return -determinant([column[:1] + column[2:] for column in columns[1:]]) / determinant(columns)

        def square(*operands, size=size):
            columns = matrix(size, *operands)
            return dot([column[0] for column in columns], columns[1])

        yield Case(f"determinant({m})", lambda *a, size=size: determinant(matrix(size, *a)), (-1, 1), 16)
        yield Case(f"inverse({m})[1][0]", inverse, (-1, 1), 16, 0.25)
        yield Case(f"({m} * {m})[1][0]", square, (-1, 1), 8, 4)
        yield Case(f"transpose({m})[0][1]", lambda *a, size=size: matrix(size, *a)[1][0])


def refract(x, y, z):
    k = 1 - z * z * (1 - y * y)
    return 0 if k < 0 else z * y - (z * y + math.sqrt(k))


def smooth_step(x, y, z):
    t = clamp((x + 2) / 4, 0, 1)
    return t * t * (3 - 2 * t)


ANY_WIDTH = [
    Case("roundEven(x)", lambda x, y, z: round(x)),
    Case("roundEven(floor(x) + T(0.5))", lambda x, y, z: round(math.floor(x) + 0.5)),
    Case("round(floor(x) + T(0.25))", lambda x, y, z: math.floor(x)),
    Case("trunc(x)", lambda x, y, z: math.trunc(x)),
    Case("floor(x)", lambda x, y, z: math.floor(x)),
    Case("ceil(x)", lambda x, y, z: math.ceil(x)),
    Case("fract(x)", lambda x, y, z: x % 1, ulps=1),
    Case("abs(x)", lambda x, y, z: abs(x)),
    Case("sign(trunc(x))", lambda x, y, z: sign(int(x)), (-2, 2)),
    Case("min(x, y)", lambda x, y, z: min(x, y)),
    Case("max(x, y)", lambda x, y, z: max(x, y)),
    Case("clamp(x, -abs(y), abs(z))", lambda x, y, z: clamp(x, -abs(y), abs(z))),
    Case("mix(x, y, z)", lambda x, y, z: x * (1 - z) + y * z, (0, 1), 4, 1),
    Case("step(x, y)", lambda x, y, z: y >= x),
    Case("smoothstep(T(-2), T(2), x)", smooth_step, (-3, 3), 8, 1),
    Case("fma(x, y, z)", lambda x, y, z: x * y + z, (1, 8), 2),
    Case("sqrt(x)", lambda x, y, z: math.sqrt(x), (0.01, 999), 5),
    Case("inversesqrt(x)", lambda x, y, z: x**-0.5, (0.01, 999), 3),
    Case("x / y", lambda x, y, z: x / y, (0.1, 99), 3),
    Case("mod(x, T(2))", lambda x, y, z: x % 2, ulps=1),
    Case("modf(x, whole)", lambda x, y, z: math.modf(x)[0]),
    Case("(modf(x, whole), whole)", lambda x, y, z: math.modf(x)[1]),
    Case("frexp(x, exponent)", lambda x, y, z: math.frexp(x)[0]),
    Case("(frexp(x, exponent), T(exponent))", lambda x, y, z: math.frexp(x)[1]),
    Case("ldexp(x, int(y) - 4)", lambda x, y, z: math.ldexp(x, int(y) - 4), (1, 8)),
    Case("length(x)", lambda x, y, z: abs(x)),
    Case("length(V3(x, y, z))", math.hypot, ulps=8),
    Case("distance(V2(x, y), V2(y, z))", lambda x, y, z: math.hypot(x - y, y - z), ulps=8),
    Case("normalize(V3(x, y, z)).y", lambda x, y, z: y / math.hypot(x, y, z), ulps=8),
    Case("normalize(x)", lambda x, y, z: sign(x), ulps=8),
    Case("cross(V3(x, y, z), V3(z, x, y)).y", lambda x, y, z: z * z - x * y, ulps=4, scale=64),
    Case("faceforward(V2(x, y), V2(y, 0), V2(z, x)).y", lambda x, y, z: y if y * z < 0 else -y),
    Case("reflect(V2(x, y), V2(z, x)).x", lambda x, y, z: x - 2 * (x * z + y * x) * z, (-1, 1), 8, 2),
    Case("refract(V2(x, y), V2(0, 1), z).y", refract, (0.1, 0.9), 16, 1),
    Case("refract(V2(x, y), V2(0, 1), z + T(2)).y", lambda x, y, z: 0, (0.1, 0.5)),
    Case("outerProduct(V2(x, y), V3(z, x, y))[2][0]", lambda x, y, z: x * y, (1, 8), 1),
    Case("(V2(x, y) * M2(x, y, z, x)).y", lambda x, y, z: x * z + y * x, (1, 8), 3),
    Case("(M2(x, y, z, x) * V2(x, y)).x", lambda x, y, z: x * x + z * y, (1, 8), 3),
    *matrix_cases(),
]

# Vulkan's bounds; where it gives an absolute one, that is in units at 1.
NO_DOUBLES = [
    Case("radians(x)", lambda x, y, z: math.radians(x), (1, 360), 2),
    Case("degrees(x)", lambda x, y, z: math.degrees(x), ulps=2),
    Case("sin(x)", lambda x, y, z: math.sin(x), (-3.14, 3.14), (8, 4096), 1),
    Case("cos(x)", lambda x, y, z: math.cos(x), (-3.14, 3.14), (8, 4096), 1),
    Case("tan(x)", lambda x, y, z: math.tan(x), (-1, 1), (16, 8192), 1),
    Case("asin(x)", lambda x, y, z: math.asin(x), (-1, 1), (5, 4096)),
    Case("asin(x)", lambda x, y, z: math.asin(x), (0.3, 0.5), (5, 4096)),
    Case("asin(x)", lambda x, y, z: math.asin(x), (0.001, 0.01), (5, 4096)),
    Case("acos(x)", lambda x, y, z: math.acos(x), (-1, 1), (5, 4096)),
    Case("acos(x)", lambda x, y, z: math.acos(x), (0.99, 1), (5, 4096)),
    Case("atan(x)", lambda x, y, z: math.atan(x), ulps=(5, 4096)),
    Case("atan(x)", lambda x, y, z: math.atan(x), (0.001, 0.2), (5, 4096)),
    Case("atan(x, y)", lambda x, y, z: math.atan2(x, y), ulps=(5, 4096)),
    Case("T(atan(float(x) * 4e37, float(y) * 4e37))", lambda x, y, z: math.atan2(x, y), ulps=(5, 4096)),
    Case("T(atan(float(x) * 1e-34, float(y) * 1e-34))", lambda x, y, z: math.atan2(x, y), ulps=(5, 4096)),
    Case("sinh(x)", lambda x, y, z: math.sinh(x), (-4, 4), 16, 1),
    Case("cosh(x)", lambda x, y, z: math.cosh(x), (-4, 4), 16),
    Case("tanh(x)", lambda x, y, z: math.tanh(x), (-4, 4), 8, 1),
    Case("tanh(x)", lambda x, y, z: math.tanh(x), (-999, 999), 8, 1),
    Case("asinh(x)", lambda x, y, z: math.asinh(x), (-9, 9), 8, 1),
    Case("acosh(x)", lambda x, y, z: math.acosh(x), (1.1, 9), 8, 1),
    Case("atanh(x)", lambda x, y, z: math.atanh(x), (-0.9, 0.9), 8, 1),
    Case("exp(x)", lambda x, y, z: math.exp(x), (-4, 4), (9, 11)),
    Case("exp2(x)", lambda x, y, z: 2**x, (-4, 4), (9, 11)),
    Case("log(x)", lambda x, y, z: math.log(x), (0.01, 999), 4, 1),
    Case("log2(x)", lambda x, y, z: math.log2(x), (0.01, 999), 4, 1),
    Case("pow(x, y)", lambda x, y, z: x**y, (0.25, 3), 24),
    *(Case(f"pow(x, T({k}))", lambda x, y, z, k=k: x**k, (0.5, 3), 24) for k in (0.5, 1, 2, 3, 4, 5, 6)),
]


def signed(x, bits):
    return (x + (1 << bits - 1)) % (1 << bits) - (1 << bits - 1)


def pack(fields, bits):
    return sum(field % (1 << bits) << i * bits for i, field in enumerate(fields))


def half(x):
    return struct.unpack("<H", struct.pack("<e", x))[0]


def integer_cases(bits):
    """Pairs of GLSL and Python, over unsigned x, y, z and the same bits as signed a, b, c."""
    cases = [
        ("abs(a)", "abs(a)"),
        ("sign(a)", "sign(a)"),
        ("-a", "-a"),
        ("min(x, y)", "min(x, y)"),
        ("max(x, y)", "max(x, y)"),
        ("min(a, b)", "min(a, b)"),
        ("max(a, b)", "max(a, b)"),
        ("clamp(x, min(y, z), max(y, z))", "sorted((x, y, z))[1]"),
        ("clamp(a, min(b, c), max(b, c))", "sorted((a, b, c))[1]"),
        ("x / (y | U(1))", "x // (y | 1)"),
        ("x % (y | U(1))", "x % (y | 1)"),
        ("a / S(y >> 1 | U(2))", "sign(a) * (abs(a) // (y >> 1 | 2))"),
        ("a >> (y & U(7))", "a >> (y & 7)"),
        ("x << uint64_t(y & U(7))", "x << (y & 7)"),
        ("bitCount(x)", "bin(x).count('1')"),
        ("findLSB(x)", "(x & -x).bit_length() - 1"),
        ("findMSB(x)", "x.bit_length() - 1"),
        ("findMSB(a)", "max(a, ~a).bit_length() - 1"),
    ]
    if bits != 32:
        return cases
    field = "int(y % 16), int(z % 17)"
    quarters = "vec4(ivec4(x & 15, y & 15, z & 15, 3) - 7) / 5"
    values = "[(v % 16 - 7) / 5 for v in (x, y, z, 3)]"
    return cases + [
        ("bitfieldReverse(x)", "int(f'{x:032b}'[::-1], 2)"),
        (f"bitfieldExtract(x, {field})", "(x >> y % 16) % (1 << z % 17)"),
        (f"bitfieldExtract(a, {field})", "signed(x >> y % 16, z % 17) if z % 17 else 0"),
        ("bitfieldExtract(x, 0, 32 - int(y & 1))", "x % (1 << 32 - y % 2)"),
        (f"bitfieldInsert(x, ~x >> y % 16, {field})", "x ^ (1 << z % 17) - 1 << y % 16"),
        ("bitfieldInsert(x, z, 0, 32 - int(y & 1))", "x ^ (x ^ z) % (1 << 32 - y % 2)"),
        ("(uaddCarry(x, y, high), high)", "x + y >> 32"),
        ("(usubBorrow(x, y, high), high)", "x < y"),
        ("(umulExtended(x, y, high, low), high)", "x * y >> 32"),
        ("(imulExtended(a, b, upper, lower), upper)", "a * b >> 32"),
        (f"packUnorm4x8({quarters})", f"pack([round(clamp(v, 0, 1) * 255) for v in {values}], 8)"),
        (f"packSnorm4x8({quarters})", f"pack([round(clamp(v, -1, 1) * 127) for v in {values}], 8)"),
        (f"packUnorm2x16(({quarters}).xy)", f"pack([round(clamp(v, 0, 1) * 65535) for v in {values}], 16)"),
        (f"packSnorm2x16(({quarters}).xy)", f"pack([round(clamp(v, -1, 1) * 32767) for v in {values}], 16)"),
        ("packHalf2x16(vec2(x & 255, b >> 24))", "pack([half(x & 255), half(b >> 24)], 16)"),
        ("round(unpackUnorm4x8(x).z * 255)", "x >> 16 & 255"),
        ("int(round(unpackSnorm4x8(x).y * 127))", "max(signed(x >> 8, 8), -127)"),
        ("round(unpackUnorm2x16(x).y * 65535)", "x >> 16"),
        ("int(round(unpackSnorm2x16(x).x * 32767))", "max(signed(x, 16), -32767)"),
        ("unpackHalf2x16(x & 0x03ff03ff | 0x64006400).y", "1024 + (x >> 16 & 1023)"),
        ("isnan(uintBitsToFloat(x | 0x7f000000))", "x & 0xffffff > 0x800000"),
        ("isinf(uintBitsToFloat(x & 0x80800001 | 0x7f000000))", "x & 0x800001 == 0x800000"),
    ]


class Functions(unittest.TestCase):
    def check_floats(self, bits, cases):
        code, as_bits, mantissa = FORMATS[bits]
        draw = random.Random(bits)
        given = [
            struct.unpack(as_bits, struct.pack(code, draw.uniform(*case.domain)))[0]
            for _ in range(LANES)
            for case in cases
            for _ in "xyz"
        ]

        def value(word):
            return struct.unpack(code, struct.pack(as_bits, word))[0]

        names = {
            "T": f"float{bits}_t",
            **{f"{k}{n}": f"f{bits}{kind}{n}" for k, kind in (("V", "vec"), ("M", "mat")) for n in (2, 3, 4)},
        }
        body = "\n" + "".join(f"#define {name} {meaning}\n" for name, meaning in names.items())
        body += f"T x, y, z, whole; int exponent; uint at = lane * {len(cases)};\n"
        for i, case in enumerate(cases):
            for k, name in enumerate("xyz"):
                body += f"{name} = {CASTS[bits][0]}(uint{bits}_t(given[(at + {i}) * 3 + {k}]));"
            body += f"answers[at + {i}] = {CASTS[bits][1]}({case.glsl});\n"
        for flags, answers in kernel.run(LANES, body, given, len(cases), kernel.setups(bits == 64)):
            for i, case in enumerate(cases):
                ulps = case.ulps[bits > 16] if isinstance(case.ulps, tuple) else case.ulps
                with self.subTest(case.glsl, flags=flags):
                    for lane in range(LANES):
                        operands = [value(word) for word in given[(lane * len(cases) + i) * 3 :][:3]]
                        expected = case.python(*operands)
                        unit = 2.0 ** (math.frexp(max(abs(expected), case.scale, 2**-14))[1] - 1 - mantissa)
                        self.assertAlmostEqual(
                            value(answers[lane][i]), expected, None, operands, (ulps + 0.5) * unit
                        )

    def test_halves(self):
        self.check_floats(16, ANY_WIDTH + NO_DOUBLES)

    def test_floats(self):
        self.check_floats(32, ANY_WIDTH + NO_DOUBLES)

    def test_doubles(self):
        self.check_floats(64, ANY_WIDTH)

    def test_integers(self):
        for bits in (8, 16, 32, 64):
            draw, cases, top = random.Random(bits), integer_cases(bits), 1 << bits
            edges = [0, 1, top - 1, top // 2, top // 2 - 1]
            given = [
                draw.choice(edges) if i % 4 == 0 else draw.randrange(top) >> draw.choice((0, 0, bits // 2))
                for i in range(LANES * 3)
            ]
            body = f"""\n#define U uint{bits}_t\n#define S int{bits}_t
                U x = U(given[lane * 3]), y = U(given[lane * 3 + 1]), z = U(given[lane * 3 + 2]);
                S a = S(x), b = S(y), c = S(z); uint high, low; int upper, lower;\n"""
            body += "".join(
                f"answers[lane * {len(cases)} + {i}] = U({glsl});\n" for i, (glsl, _) in enumerate(cases)
            )
            expected = []
            for x, y, z in zip(given[::3], given[1::3], given[2::3]):
                names = dict(
                    globals(), x=x, y=y, z=z, a=signed(x, bits), b=signed(y, bits), c=signed(z, bits)
                )
                expected.append([eval(python, names) % top for _, python in cases])
            for flags, answers in kernel.run(LANES, body, given, len(cases), kernel.setups()):
                for i, (glsl, _) in enumerate(cases):
                    with self.subTest(glsl, bits=bits, flags=flags):
                        self.assertEqual([row[i] for row in answers], [row[i] for row in expected])


if __name__ == "__main__":
    unittest.main()
