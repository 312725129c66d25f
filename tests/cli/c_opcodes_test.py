"""The C back end against the interpreter, on awkward operands and under UBSan: every arithmetic opcode at
every width, and what else text IR can say."""
import itertools
import math
import os
import re
import struct
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

OPCODES = re.findall(r'"(\w+)", +"(\w):(\w+)", +OP_ALU', (ROOT / "src/ir/opcodes.def").read_text())
WIDTHS = {"f": (16, 32, 64), "i": (8, 16, 32, 64), "x": (1, 8, 16, 32, 64)}
FLOATS = {16: "e", 32: "f", 64: "d"}
ELEMENTARY = "fexp2", "flog2", "fsin", "fcos", "fsin_turns", "fcos_turns"
# The host's float functions round in their own way.
ROUGH = *ELEMENTARY, "frsq"
REALS = [0, -0.0, 1, -1, -0.11, 2.5, -3.5, 1 / 3, 1e-7, -1e-7, 255.9, 65504, 60000.25, math.inf, -math.inf]
REALS += [math.nan, 2**31, -(2**31) - 300, 2**64, 1e-40, 3.4028235e38, 3.5e38, -1e300, 1e-310]
INTEGERS = [0, 1, 2, -1, -2, 7, 8, 15, 16, 31, 32, 33, 63, 64, 65, -200, 0x123456789ABCDEF1, 0x80F0E1D2]
LANES = 64
COUNT = LANES * math.ceil(len(REALS) ** 2 / LANES)
SANITIZE = "-O0 -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"


def awkward(kind, bits):
    if kind == "i":
        top = 1 << bits - 1
        return [n % (2 * top) for n in [*INTEGERS, top, top - 1, top + 1, top // 2, 3 * top // 2, top - 2]]
    largest = {16: 65504, 32: 3.4028235e38, 64: math.inf}[bits]
    reals = [math.copysign(math.inf, x) if abs(x) > largest else x for x in REALS]
    return [int.from_bytes(struct.pack(f"<{FLOATS[bits]}", x), "little") for x in reals]


def result_widths(name, result, bits):
    if result not in "FI":
        return [{"b": 1, "w": 32}.get(result, bits)]
    fits = {
        "pack": lambda to: to == 2 * bits,
        "high": lambda to: 2 * to == bits,
        "f2f_rte": lambda to: to < bits,
        "f2f_rtz": lambda to: to < bits,
    }.get(name, lambda to: to != bits or name[0] != name[2])
    return filter(fits, WIDTHS[result.lower()])


class Program:
    """Invocation n has operands %i32_0, %f16_2 and so on, and stores each result in a slot of 8 bytes."""

    def __init__(self, declarations):
        self.results, self.columns = [], []
        self.lines = [
            f'shoal-ir 1\nentry "main" stage=compute workgroup_size={LANES},1,1 {declarations}',
            'resource "in" kind=storage_buffer set=0 binding=0',
            'resource "out" kind=storage_buffer set=0 binding=1 written=1',
            "b0:\n%in:32 = descriptor 0 [resource=0]\n%out:32 = descriptor 0 [resource=1]",
            "%index:32 = system_value [which=local_index]\n%group:32 = system_value [which=workgroup_id]",
            f"%first:32 = imul %group, {LANES}\n%n:32 = iadd %first, %index\n%at:32 = shl %n, 3",
        ]
        for kind, operand in itertools.product("fi", range(3)):
            for bits in WIDTHS[kind]:
                values, offset = awkward(kind, bits), 8 * len(self.columns)
                picks = [(n, n // len(values), 7 * n + n // 5)[operand] for n in range(COUNT)]
                self.columns += [values[pick % len(values)] for pick in picks]
                name = f"%{kind}{bits}_{operand}:{bits}"
                self.lines.append(f"{name} = load %in, %at [storage align=8 offset={offset}]")
        self.lines += [f"%i1_{operand}:1 = ult %i32_{operand}, 32" for operand in range(3)]

    def add(self, text, bits, is_float=False):
        number = len(self.results)
        self.results.append((text, bits, is_float))
        self.lines.append(f"%r{number}:{bits} = {text}")
        if bits == 1:
            self.lines.append(f"%w{number}:32 = select %r{number}, 1, 0")
        value = f"%{'w' if bits == 1 else 'r'}{number}"
        self.lines.append(f"store %out, %at, {value} [storage align=8 offset={8 * COUNT * number}]")

    def add_arithmetic(self, wanted):
        for name, result, sources in OPCODES:
            shared = next((kind for kind in sources if kind in WIDTHS), None)
            for bits in WIDTHS[shared] if shared else [32]:
                kinds = {"b": "i1", "w": "i32", "f": f"f{bits}"}
                operands = ", ".join(f"%{kinds.get(kind, f'i{bits}')}_{i}" for i, kind in enumerate(sources))
                for to in result_widths(name, result, bits):
                    if wanted(result + sources, to) and not (name in ELEMENTARY and bits == 64):
                        self.add(f"{name} {operands}", to, result in "fF")


def agree(text, bits, is_float, expected, actual):
    if not is_float or expected == actual:
        return expected == actual
    a, b = (struct.unpack(f"<{FLOATS[bits]}", x.to_bytes(bits // 8, "little"))[0] for x in (expected, actual))
    return math.isnan(a) and math.isnan(b) or text.split()[0] in ROUGH and abs(expected - actual) <= 1


class COpcodesTest(CommandTest):
    def results(self, program, target, *flags):
        self.write("all.ir", "\n".join([*program.lines, "end\n"]))
        self.write("in.bin", struct.pack(f"<{len(program.columns)}Q", *program.columns))
        launch = ["--groups", f"{COUNT // LANES},1,1", "--buffer", "0:0=in.bin", "--buffer", "0:1=out.bin"]
        environment = {**os.environ, "CFLAGS": SANITIZE}
        self.shoal("run", "all.ir", "-O0", "-t", target, *launch, *flags, "--out", target, env=environment)
        return memoryview(Path(target, "0_1.bin").read_bytes()).cast("Q")

    def compare(self, program):
        self.write("out.bin", bytes(8 * COUNT * len(program.results)))
        outputs = self.results(program, "ir"), self.results(program, "c")
        wrong = {}
        for slot, (expected, actual) in enumerate(zip(*outputs)):
            result = program.results[slot // COUNT]
            if not agree(*result, expected, actual):
                wrong.setdefault(result[:2], f"invocation {slot % COUNT}: {actual:#x} for {expected:#x}")
        self.assertEqual(wrong, {})
        self.assertGreater(len(set(outputs[0])), len(program.results))

    def test_arithmetic(self):
        program = Program("")
        program.add_arithmetic(lambda signature, bits: True)
        self.compare(program)

    def test_flushed_denormals(self):
        program = Program("denormals16=flush denormals32=flush denormals64=flush")
        program.add_arithmetic(lambda signature, bits: "f" in signature.lower())
        self.compare(program)

    def test_halves_rounded_toward_zero(self):
        program = Program("rounding16=zero")
        program.add_arithmetic(lambda signature, bits: signature[0] in "fF" and bits == 16)
        self.compare(program)

    def test_vectors_lanes_and_memory(self):
        program = Program("wave_size=32 shared_bytes=512 scratch_bytes=16")
        program.lines.insert(3, 'local "few" length=4 bits=32\ndata 0102030405060708')
        program.lines += [
            "%pair:2x16 = collect %f16_0, %f16_1\n%sum:2x16 = imul %pair, %pair\n%one:32 = collect %f32_0",
            "%a:16, %b:16 = split %sum\n%c:16, %d:32 = copy %b, %one\n%bytes:8x8 = bitcast %i64_0",
            "%small:32 = and %i32_0, 3\n%word:32 = shl %small, 2\n%mine:32 = shl %index, 3",
            "store undef:32, %word, %i32_1 [scratch align=4]\nstore undef:32, %mine, %i64_1 [shared align=8]",
            "store_local %small, %i32_1 [local local=0]\n%votes:4x32 = ballot %i1_0",
            "%v0:32, %v1:32, %v2:32, %v3:32 = split %votes\n%other:32 = xor %mine, 504",
            "barrier [execution=workgroup scope=device]",
        ]
        for text, bits in [
            ("pack %a, %c", 32),
            ("iadd %d, %v0", 32),
            ("bitcast %bytes", 64),
            ("load undef:32, %word [scratch align=4]", 32),
            ("load undef:32, %word [constant align=4]", 32),
            ("load undef:32, %other [shared align=8]", 64),
            ("load %in, %i32_0 [storage align=1]", 16),
            ("load_local %small [local local=0]", 32),
            ("buffer_size %in", 32),
            ("vote_any %i1_1", 1),
            ("vote_all %i1_1", 1),
            ("elect", 1),
            ("read_first %i64_1", 64),
            ("read_lane %i16_0, 5", 16),
            ("shuffle %i32_0, %small", 32),
            ("shuffle_xor %i8_0, %small", 8),
            ("quad_swizzle %i32_0 [lanes=27]", 32),
            ("reduce %i16_0 [op=smin cluster=4]", 16),
            ("reduce %i1_0 [op=xor]", 1),
            ("scan %i64_0 [op=imul]", 64),
            ("scan %i8_0 [op=iadd exclusive=1]", 8),
        ]:
            program.add(text, bits)
        program.add("fmul %f64_0, 3.0:64", 64, True)
        program.add("reduce %f32_0 [op=fmax cluster=8]", 32, True)
        for which in "local_id", "workgroup_count", "lane", "wave_index", "wave_size":
            program.add(f"system_value [which={which}]", 32)
        slot = f"storage align=8 offset={8 * COUNT * len(program.results)}"
        mine = f"%out, %at, %i64_0, undef:64 [{slot}"
        program.lines += [f"%old_{op}:64 = atomic {mine} op={op}]" for op in ("exchange", "iadd", "smax")]
        swap = f"%out, %at, %i32_2, %i32_1 [{slot} op=compare_exchange]"
        program.lines.append(f"%old:32 = atomic {swap}")
        program.add(f"load %out, %at [{slot} coherent]", 64)
        self.compare(program)

    def test_wild_addresses_and_descriptors_reach_nothing(self):
        program = Program("")
        program.lines.insert(3, 'resource "some" kind=storage_buffer set=0 binding=2 count=2 written=1')
        program.lines += [
            "%far:32 = umax %i32_0, 2\n%wild:32 = descriptor %far [resource=2]",
            "store %wild, 0, 5 [storage align=4]\nstore %i64_0, 0, 5 [global align=4]",
            "%a:32 = load %wild, 0 [storage align=4]\n%b:32 = load %i64_0, 0 [global align=4]",
        ]
        program.add("or %a, %b", 32)
        self.write("out.bin", b"\xff" * 8 * COUNT)
        results = self.results(program, "c", "--buffer", "0:2=out.bin")
        self.assertEqual(set(results), {0xFFFFFFFF_00000000})

    def test_other_floats_rounded_toward_zero_are_refused(self):
        program = Program("rounding32=zero")
        program.add("fadd %f32_0, %f32_1", 32)
        self.write("bad.ir", "\n".join([*program.lines, "end\n"]))
        self.refuses(1, "no RoundingModeRTZ for 32-bit", "compile", "bad.ir", "--emit", "c", "-o", "bad.c")


if __name__ == "__main__":
    unittest.main()
