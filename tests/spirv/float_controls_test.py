"""Float controls and NoContraction: results that a careless rewrite or instruction choice would change."""
import math
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

import kernel

# `body` makes %result from the floats %a, %b and %c, which differ between lanes as far as shoal can tell.
MODULE = """OpCapability Shader; OpCapability Float16; OpCapability DenormPreserve
OpCapability DenormFlushToZero; OpCapability GroupNonUniformVote; OpCapability GroupNonUniformClustered
OpCapability SignedZeroInfNanPreserve; OpCapability RoundingModeRTZ; OpCapability !6029
OpCapability Float64
%glsl = OpExtInstImport "GLSL.std.450"; OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %lane %block; OpExecutionMode %main LocalSize 2 1 1
{modes}
OpDecorate %lane BuiltIn LocalInvocationIndex; OpDecorate %List ArrayStride 16; OpDecorate %Block Block
OpMemberDecorate %Block 0 Offset 0; OpDecorate %block DescriptorSet 0; OpDecorate %block Binding 0
%void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 0
%half = OpTypeFloat 16; %float = OpTypeFloat 32; %double = OpTypeFloat 64; %vec4 = OpTypeVector %float 4
%first = OpConstant %uint 0; %zero = OpConstant %float 0; %one = OpConstant %float 1
%single = OpConstant %uint 1; %subgroup = OpConstant %uint 3
%List = OpTypeRuntimeArray %vec4; %Block = OpTypeStruct %List; %to_uint = OpTypePointer Input %uint
%Parts = OpTypeStruct %float %uint
%to_block = OpTypePointer StorageBuffer %Block; %to_vec4 = OpTypePointer StorageBuffer %vec4
%block = OpVariable %to_block StorageBuffer; %lane = OpVariable %to_uint Input
%main = OpFunction %void None %action; %start = OpLabel; %index = OpLoad %uint %lane
%place = OpAccessChain %to_vec4 %block %first %index; %all = OpLoad %vec4 %place
%a = OpCompositeExtract %float %all 0; %b = OpCompositeExtract %float %all 1
%c = OpCompositeExtract %float %all 2
{body}
%changed = OpCompositeInsert %vec4 %result %all 3; OpStore %place %changed; OpReturn; OpFunctionEnd"""

NAN, INF, TINY = math.nan, math.inf, 2.0**-140
SPECIAL = "OpExecutionMode %main SignedZeroInfNanPreserve 32"
NO_FAST_MATH = "!0x0005014b %main !6028 %float %first"  # OpExecutionModeId FPFastMathDefault
HALF_HAS_DEFAULT = NO_FAST_MATH.replace("%float", "%half")
ALL_FAST = "; OpDecorate %result !40 !0x7000f"  # FPFastMathMode
FLUSH = "OpExecutionMode %main DenormFlushToZero 32"
EXTENDED = "%result = OpExtInst %float %glsl "
CHOOSE = "%result = OpSelect %float %t %b %c"
KEEP = "OpExecutionMode %main DenormPreserve "
MULTIPLY_ADD = "%p = OpFMul %float %a %b; %result = OpFAdd %float %p %c"
MIXED = "%h = OpFConvert %half %a; %w = OpFConvert %float %h;" + MULTIPLY_ADD.replace("%a", "%w")
SATURATE = "%m = OpExtInst %float %glsl NMin %a %one; %result = OpExtInst %float %glsl NMax %m %zero"
NOT_LESS = "%t = OpFOrdLessThan %bool %a %b; %n = OpLogicalNot %bool %t; %result = OpSelect %float %n %b %c"
IN_THOUSANDTHS = f"%t = OpExtInst %float %glsl Atan2 %a %b; %p = OpFMul %float %t %c; {EXTENDED}Round %p"
FIRST_PART = "%result = OpCompositeExtract %float %s 0"
UNFUSED = (1 + 2**-12, 1 + 2**-12, -1 - 2**-11)

# Modes, body, operands and result. Adreno refuses the modes in the second list.
EVERYWHERE = [
    (SPECIAL, "%result = OpFAdd %float %a %zero", (-0.0, 0, 0), 0.0),
    (SPECIAL, "%result = OpFMul %float %a %zero", (INF, 0, 0), NAN),
    (NO_FAST_MATH, "%result = OpFSub %float %a %a", (INF, 0, 0), NAN),
    (SPECIAL, "%t = OpFOrdLessThan %bool %a %b; %result = OpSelect %float %t %a %b", (1, NAN, 0), NAN),
    (SPECIAL, NOT_LESS, (NAN, 2, 3), 2),
    (SPECIAL, "%t = OpFOrdNotEqual %bool %a %b;" + CHOOSE, (NAN, 2, 3), 3),
    (SPECIAL, "%t = OpFUnordLessThanEqual %bool %a %b;" + CHOOSE, (NAN, 2, 3), 2),
    ("", SATURATE, (NAN, 0, 0), 1),
    ("", "%result = OpExtInst %float %glsl NClamp %a %zero %one", (NAN, 0, 0), 0),
    ("OpDecorate %p NoContraction; OpDecorate %result NoContraction", MULTIPLY_ADD, UNFUSED, 0),
    (NO_FAST_MATH, MULTIPLY_ADD, UNFUSED, 0),
    (HALF_HAS_DEFAULT, MULTIPLY_ADD, UNFUSED, 0),
    (SPECIAL, EXTENDED + "FMix %a %b %c", (INF, INF, 0.5), INF),
    (SPECIAL, "%t = OpGroupNonUniformAllEqual %bool %subgroup %a;" + CHOOSE, (NAN, 2, 3), 3),
    (NO_FAST_MATH, EXTENDED + "Acosh %a", (-2, 0, 0), NAN),
    (NO_FAST_MATH, EXTENDED + "Acosh %a", (-INF, 0, 0), NAN),
    (NO_FAST_MATH, EXTENDED + "Atan %a", (NAN, 0, 0), NAN),
    (NO_FAST_MATH, EXTENDED + "Atan2 %a %b", (1, NAN, 0), NAN),
    (NO_FAST_MATH, IN_THOUSANDTHS, (INF, -INF, 1000), round(750 * math.pi)),
    (FLUSH, "%result = OpFMul %float %a %one", (TINY, 0, 0), 0),
    (FLUSH + ALL_FAST, "%result = OpFMul %float %a %one", (TINY, 0, 0), 0),
    (FLUSH, "%s = OpExtInst %Parts %glsl FrexpStruct %a;" + FIRST_PART, (TINY, 0, 0), 0),
    (FLUSH, "%result = OpFNegate %float %a", (-TINY, 0, 0), 0),
    (FLUSH, "%result = OpGroupNonUniformFMax %float %subgroup ClusteredReduce %a %single", (TINY, 0, 0), 0),
    *(
        (FLUSH, EXTENDED + call, (TINY, 1, -1), 0)
        for call in ("FAbs %a", "Length %a", "Normalize %a", "Pow %a %one", "FaceForward %a %b %c")
    ),
]
ON_AMD = [
    (KEEP + "32", MULTIPLY_ADD, (TINY, 2, TINY), 3 * TINY),
    (KEEP + "16", MIXED, (2**-20, 4, 0), 2**-18),
    ("OpExecutionMode %main RoundingModeRTZ 32", "%result = OpFAdd %float %a %b", (1, 1.5 * 2**-24, 0), 1),
    (
        "; ".join(f"OpExecutionMode %main RoundingModeRTZ {bits}" for bits in (16, 32, 64)),
        "%x = OpFConvert %double %a; %y = OpFConvert %double %b; %s = OpFAdd %double %x %y;"
        "%h = OpFConvert %half %s; %result = OpFConvert %float %h",
        (1 + 2**-10, -(2**-40), 0),
        1,
    ),
]


class FloatControls(unittest.TestCase):
    def check(self, cases, setups):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        module, given = Path(folder.name, "m.spv"), Path(folder.name, "given")
        for modes, body, operands, expected in cases:
            source = MODULE.format(modes=modes, body=body).replace(";", "\n")
            subprocess.run(
                ["spirv-as", "--target-env", "spv1.4", "-o", module], input=source.encode(), check=True
            )
            given.write_bytes(struct.pack("<4f", *operands, 7) * 2)
            for flags in setups:
                with self.subTest(body, modes=modes, flags=flags):
                    subprocess.run(
                        [
                            kernel.SHOAL,
                            "run",
                            module,
                            "--validate",
                            "--groups",
                            "1,1,1",
                            "--buffer",
                            f"0:0={given}",
                            "--out",
                            folder.name,
                            *flags,
                        ],
                        check=True,
                    )
                    actual = struct.unpack("<8f", Path(folder.name, "0_0.bin").read_bytes())[7]
                    self.assertEqual(repr(actual), repr(float(expected)))

    def test_special_values_and_contraction(self):
        self.check(EVERYWHERE, kernel.setups())

    def test_denormals_and_rounding(self):
        self.check(ON_AMD, kernel.setups(amd_only=True))


if __name__ == "__main__":
    unittest.main()
