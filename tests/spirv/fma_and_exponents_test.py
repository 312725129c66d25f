"""OpFmaKHR, ldexp and frexp have one right answer, on every target and at every width."""
import ctypes
import ctypes.util
import itertools
import math
import random
import struct
import subprocess
import tempfile
import unittest
from collections import namedtuple
from fractions import Fraction
from pathlib import Path

import kernel

LANES = 64
Width = namedtuple("Width", "bits code precision least most")
HALF = Width(16, "e", 11, -14, 15)
SINGLE = Width(32, "f", 24, -126, 127)
DOUBLE = Width(64, "d", 53, -1022, 1023)

# Each invocation has a record of four 8-byte places: %a, %b, %c and the integer %n. %result replaces %a.
MODULE = """OpCapability Shader; OpCapability {capability}; OpCapability !6030; OpExtension "SPV_KHR_fma"
{storage}; %glsl = OpExtInstImport "GLSL.std.450"; OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id %block; OpExecutionMode %main LocalSize 64 1 1
{decorations}; OpDecorate %id BuiltIn GlobalInvocationId; OpDecorate %List ArrayStride 32
OpMemberDecorate %Record 0 Offset 0; OpMemberDecorate %Record 1 Offset 8
OpMemberDecorate %Record 2 Offset 16; OpMemberDecorate %Record 3 Offset 24
OpDecorate %Block Block; OpMemberDecorate %Block 0 Offset 0
OpDecorate %block DescriptorSet 0; OpDecorate %block Binding 0
%void = OpTypeVoid; %action = OpTypeFunction %void; %int = OpTypeInt 32 1; %real = OpTypeFloat {bits}
%uint = OpTypeInt 32 0; %uvec3 = OpTypeVector %uint 3; %to_id = OpTypePointer Input %uvec3
%Record = OpTypeStruct %real %real %real %int; %List = OpTypeRuntimeArray %Record
%Block = OpTypeStruct %List; %Parts = OpTypeStruct %real %int; %first = OpConstant %int 0; {constants}
%to_block = OpTypePointer StorageBuffer %Block; %to_record = OpTypePointer StorageBuffer %Record
%to_real = OpTypePointer StorageBuffer %real
%block = OpVariable %to_block StorageBuffer; %id = OpVariable %to_id Input
%main = OpFunction %void None %action; %start = OpLabel; %ids = OpLoad %uvec3 %id
%index = OpCompositeExtract %uint %ids 0; %place = OpAccessChain %to_record %block %first %index
%all = OpLoad %Record %place; %a = OpCompositeExtract %real %all 0; %b = OpCompositeExtract %real %all 1
%c = OpCompositeExtract %real %all 2; %n = OpCompositeExtract %int %all 3
{body}
%out = OpAccessChain %to_real %place %first; OpStore %out %result; OpReturn; OpFunctionEnd"""
FUSED = "OpNop; !0x0006114b %real %result %a %b %c"
FREXP = "%parts = OpExtInst %Parts %glsl FrexpStruct %a;"

LIBM = ctypes.CDLL(ctypes.util.find_library("m"))
for function, kind in (LIBM.fmaf, ctypes.c_float), (LIBM.fma, ctypes.c_double):
    function.restype, function.argtypes = kind, [kind] * 3


def nearest(width, exact, zero=0.0):
    """Rounds a Fraction to even. `zero` is the result if it is 0."""
    if not exact:
        return zero
    size = abs(exact)
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    unit = Fraction(2) ** (max(exponent, width.least) - width.precision + 1)
    size = round(size / unit) * unit
    return (math.inf if size >= 2 ** (width.most + 1) else float(size)) * (-1 if exact < 0 else 1)


def fma(width, a, b, c):
    if width != HALF:
        return (LIBM.fmaf if width == SINGLE else LIBM.fma)(a, b, c)
    if not math.isfinite(a * b + c):
        return a * b + c
    return nearest(width, Fraction(a) * Fraction(b) + Fraction(c), a * b + c)


def ldexp(width, a, n):
    if not math.isfinite(a):
        return a
    return nearest(width, Fraction(a) * Fraction(2) ** max(min(n, 4096), -4096), a)


def flushed(width, x):
    return math.copysign(0, x) if abs(x) < 2.0**width.least else x


def edges(width):
    ulp = 2.0 ** (1 - width.precision)
    sizes = [0, 2.0**width.least / 2, 2.0**width.least, 1, 1 + ulp, (2 - ulp) * 2.0**width.most, math.inf]
    return [math.nan] + [sign * size for size in sizes for sign in (1.0, -1.0)]


def number(rng, width, exponent):
    """Long runs of equal bits put sums on and beside ties."""
    count = width.precision - 1
    run = (1 << rng.randint(0, count)) - (1 << rng.randint(0, count))
    fraction = rng.choice([rng.getrandbits(count), run % (1 << count)])
    exponent = max(min(exponent, width.most), width.least)
    return rng.choice([1, -1]) * math.ldexp(1 + fraction / (1 << count), exponent)


def triples(width):
    rng = random.Random(width.bits)
    yield from itertools.product(edges(width), repeat=3)
    for _ in range(3000):
        first, total = (rng.randint(width.least, width.most) for _ in range(2))
        a, b = number(rng, width, first), number(rng, width, total - first)
        yield a, b, number(rng, width, total + rng.randint(-3 * width.precision, width.precision + 8))
        yield a, b, -fma(width, a, b, 0)


class OneAnswer(unittest.TestCase):
    def check(self, width, body, records, reference, constants="", decorations=""):
        """`reference` takes a record. Where a denormal may be flushed, either result is right."""
        records = list(records)
        records += records[:1] * (-len(records) % LANES)
        layout = struct.Struct("<" + f"{width.code}{8 - width.bits // 8}x" * 3 + "i4x")
        allowed = []
        for *reals, n in records:
            results = [reference(*reals, n), reference(*(flushed(width, x) for x in reals), n)]
            allowed.append({float(x).hex() for result in results for x in (result, flushed(width, result))})
        source = MODULE.format(
            capability={16: "Float16", 32: "Matrix", 64: "Float64"}[width.bits],
            storage="OpCapability StorageBuffer16BitAccess" * (width == HALF),
            bits=width.bits,
            body=body,
            constants=constants,
            decorations=decorations,
        )
        with tempfile.TemporaryDirectory() as name:
            module, given = Path(name, "m.spv"), Path(name, "given")
            command = ["spirv-as", "--target-env", "spv1.4", "-o", module]
            subprocess.run(command, input=source.replace(";", "\n").encode(), check=True)
            given.write_bytes(b"".join(layout.pack(*record) for record in records))
            for flags in kernel.setups(amd_only=width == DOUBLE):
                with self.subTest(body, bits=width.bits, flags=flags):
                    command = [kernel.SHOAL, "run", module, "--validate", "--buffer", f"0:0={given}", *flags]
                    command += ["--groups", f"{len(records) // LANES},1,1", "--out", name]
                    subprocess.run(command, check=True)
                    results = layout.iter_unpack(Path(name, "0_0.bin").read_bytes())
                    wrong = [
                        (record, result[0].hex(), right)
                        for record, result, right in zip(records, results, allowed, strict=True)
                        if result[0].hex() not in right
                    ]
                    self.assertEqual(wrong[:3], [])

    def test_fma_is_fused(self):
        for width in HALF, SINGLE, DOUBLE:
            records = [(*triple, 0) for triple in triples(width)]
            self.check(width, FUSED, records, lambda a, b, c, n: fma(width, a, b, c))

    def test_fma_with_constants_is_fused(self):
        for width in HALF, SINGLE:
            k = 1 + 2.0 ** -(width.precision // 2 + 1)
            records = [(a, b, c, 0) for a, b, c in triples(width)][-500:] + [(k, k, -1, 0)]
            constant = f"%k = OpConstant %real {k.hex()}"
            factor, addend = FUSED.replace("%b", "%k"), FUSED.replace("%c", "%k")
            self.check(width, factor, records, lambda a, b, c, n: fma(width, a, k, c), constant)
            self.check(width, addend, records, lambda a, b, c, n: fma(width, a, b, k), constant)

    def test_precise_fma_folds_as_it_runs(self):
        for width in HALF, SINGLE:
            factor = 1 + 2.0 ** -(width.precision // 2 + 1)
            addend = -fma(width, factor, factor, 0)
            self.check(
                width,
                "%folded = OpExtInst %real %glsl Fma %k %k %m; %run = OpExtInst %real %glsl Fma %a %b %c;"
                "%result = OpFSub %real %folded %run",
                [(factor, factor, addend, 0)],
                lambda *record: 0,
                f"%k = OpConstant %real {factor.hex()}; %m = OpConstant %real {addend.hex()}",
                ";".join(f"OpDecorate %{name} NoContraction" for name in ("folded", "run", "result")),
            )

    def test_ldexp(self):
        for width in HALF, SINGLE, DOUBLE:
            rng, span = random.Random(1), width.most - width.least
            exponents = [0, 1, 65, 1000, 1 << 16, 2**31 - 1, *range(span - 2, span + width.precision + 2)]
            pairs = list(itertools.product(edges(width), exponents + [~n for n in exponents]))
            for _ in range(1000):
                a = number(rng, width, rng.randint(width.least, width.most))
                pairs.append((a, rng.randint(-span, span)))
            body = "%result = OpExtInst %real %glsl Ldexp %a %n"
            self.check(width, body, [(a, 0, 0, n) for a, n in pairs], lambda a, b, c, n: ldexp(width, a, n))

    def test_ldexp_by_a_constant(self):
        rng = random.Random(2)
        records = [(a, 0, 0, 0) for a in edges(SINGLE) + [number(rng, SINGLE, e) for e in range(-126, 128)]]
        for k in -1000, -200, -127, -126, 127, 128, 200:
            body, constant = "%result = OpExtInst %real %glsl Ldexp %a %k", f"%k = OpConstant %int {k}"
            self.check(SINGLE, body, records, lambda a, *_: ldexp(SINGLE, a, k), constant)

    def test_frexp(self):
        for width in HALF, SINGLE, DOUBLE:
            rng = random.Random(3)
            numbers = edges(width) + [number(rng, width, e) for e in range(width.least, width.most + 1)]
            records = [(a, 0, 0, 0) for a in numbers]
            fraction = FREXP + "%result = OpCompositeExtract %real %parts 0"
            exponent = FREXP + "%e = OpCompositeExtract %int %parts 1; %result = OpConvertSToF %real %e"
            self.check(width, fraction, records, lambda a, *_: math.frexp(a)[0])
            self.check(width, exponent, records, lambda a, *_: math.frexp(a)[1])


unittest.main()
