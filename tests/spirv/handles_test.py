"""Images and samplers that HLSL stores, selects, returns and carries round loops, as glslang leaves them
with and without its legalization. Expected values are plain calculations."""
import subprocess
import sys
import unittest
from pathlib import Path

import kernel

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import CommandTest  # noqa: E402

COMPUTE = """
[[vk::binding(0)]] Texture2D<float> day;
[[vk::binding(1)]] Texture2D<float> night;
[[vk::binding(2)]] Texture2D<float> more[2];
[[vk::binding(3)]] SamplerState clamps;
[[vk::binding(4)]] SamplerState repeats;
[[vk::binding(5)]] RWStructuredBuffer<float> o;
[[vk::binding(6)]] RWTexture2D<uint> left;
[[vk::binding(7)]] RWTexture2D<uint> right;
struct Material { Texture2D<float> image; float gain; };
Texture2D<float> choose(uint k) { if (k == 0) return day; if (k == 1) return night; return more[k - 2]; }
float first(Texture2D<float> t) { return t.Load(int3(0, 0, 0)); }
float second_of(Texture2D<float> all[2], uint k) { return all[k & 1].Load(int3(1, 0, 0)); }
[numthreads(4, 1, 1)]
void main(uint k : SV_GroupIndex) {
    o[k] = first(choose(k));
    Texture2D<float> t = day;
    float sum = 0;
    [loop] for (uint i = 0; i <= k; i++) { sum += first(t); if (i == 0) t = night; else t = more[i & 1]; }
    o[4 + k] = sum;
    Material m;
    m.gain = 2;
    m.image = night;
    if (k & 2) m.image = day;
    SamplerState s = clamps;
    if (k & 1) s = repeats;
    o[8 + k] = m.image.SampleLevel(s, float2(1.25, 0.5), 0) * m.gain;
    o[12 + k] = second_of(more, k);
    RWTexture2D<uint> target = left;
    if (k & 1) target = right;
    target[uint2(k >> 1, 0)] = 10 + k;
}
"""
COMPUTE_SCRIPT = """
IMAGE day DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 1 2 END
IMAGE night DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 END
IMAGE a DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 100 200 END
IMAGE b DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 1000 2000 END
IMAGE left DATA_TYPE uint32 DIM_2D WIDTH 2 HEIGHT 1 FILL 0
IMAGE right DATA_TYPE uint32 DIM_2D WIDTH 2 HEIGHT 1 FILL 0
SAMPLER clamps ADDRESS_MODE_U clamp_to_edge
SAMPLER repeats ADDRESS_MODE_U repeat
BUFFER o DATA_TYPE float SIZE 16 FILL 0
PIPELINE compute p
ATTACH s
BIND BUFFER day AS sampled_image DESCRIPTOR_SET 0 BINDING 0
BIND BUFFER night AS sampled_image DESCRIPTOR_SET 0 BINDING 1
BIND BUFFER_ARRAY a b AS sampled_image DESCRIPTOR_SET 0 BINDING 2
BIND SAMPLER clamps DESCRIPTOR_SET 0 BINDING 3
BIND SAMPLER repeats DESCRIPTOR_SET 0 BINDING 4
BIND BUFFER o AS storage DESCRIPTOR_SET 0 BINDING 5
BIND BUFFER left AS storage_image DESCRIPTOR_SET 0 BINDING 6
BIND BUFFER right AS storage_image DESCRIPTOR_SET 0 BINDING 7
END
RUN p 1 1 1
EXPECT o IDX 0 EQ 1 10 100 1000  1 11 1011 1111  40 20 4 2  200 2000 200 2000
EXPECT left IDX 0 EQ 10 12
EXPECT right IDX 0 EQ 11 13
"""

# The pixels of one quad choose different images. The coordinate moves two texels a pixel, which is level 1.
FRAGMENT = """
[[vk::binding(0)]] Texture2D<float> day;
[[vk::binding(1)]] Texture2D<float> more[2];
[[vk::binding(2)]] SamplerState s;
float4 main(float4 at : SV_Position) : SV_Target {
    Texture2D<float> t = day;
    if (at.x > 1) t = more[uint(at.y)];
    return t.Sample(s, at.xy);
}
"""
FRAGMENT_SCRIPT = """
SHADER vertex v PASSTHROUGH
IMAGE day FORMAT R32_SFLOAT DIM_2D WIDTH 2 HEIGHT 2 MIP_LEVELS 2 DATA 1 1 1 1 2 END
IMAGE a FORMAT R32_SFLOAT DIM_2D WIDTH 2 HEIGHT 2 MIP_LEVELS 2 DATA 3 3 3 3 4 END
IMAGE b FORMAT R32_SFLOAT DIM_2D WIDTH 2 HEIGHT 2 MIP_LEVELS 2 DATA 5 5 5 5 6 END
SAMPLER nearest MAX_LOD 4.0
BUFFER color FORMAT R32_SFLOAT
PIPELINE graphics p
ATTACH v
ATTACH s
FRAMEBUFFER_SIZE 2 2
BIND BUFFER color AS color LOCATION 0
BIND BUFFER day AS sampled_image DESCRIPTOR_SET 0 BINDING 0
BIND BUFFER_ARRAY a b AS sampled_image DESCRIPTOR_SET 0 BINDING 1
BIND SAMPLER nearest DESCRIPTOR_SET 0 BINDING 2
END
RUN p DRAW_RECT POS 0 0 SIZE 2 2
EXPECT color IDX 0 EQ 2 4 2 6
"""

# Combined descriptors, and pointers to them, which HLSL cannot say.
SELECTS = """OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize 2 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %floats ArrayStride 4
OpDecorate %Out BufferBlock
OpMemberDecorate %Out 0 Offset 0
OpDecorate %day Binding 0
OpDecorate %night Binding 1
OpDecorate %out Binding 2
OpDecorate %bare Binding 3
OpDecorate %repeats Binding 4
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%vec2 = OpTypeVector %float 2
%vec4 = OpTypeVector %float 4
%zero = OpConstant %uint 0
%two = OpConstant %uint 2
%level = OpConstant %float 0
%x = OpConstant %float 1.25
%at = OpConstantComposite %vec2 %x %level
%floats = OpTypeRuntimeArray %float
%Out = OpTypeStruct %floats
%Image = OpTypeImage %float 2D 0 0 0 1 Unknown
%Both = OpTypeSampledImage %Image
%Sampler = OpTypeSampler
%to_both = OpTypePointer UniformConstant %Both
%to_image = OpTypePointer UniformConstant %Image
%to_sampler = OpTypePointer UniformConstant %Sampler
%to_out = OpTypePointer Uniform %Out
%to_float = OpTypePointer Uniform %float
%to_index = OpTypePointer Input %uint
%day = OpVariable %to_both UniformConstant
%night = OpVariable %to_both UniformConstant
%bare = OpVariable %to_image UniformConstant
%repeats = OpVariable %to_sampler UniformConstant
%out = OpVariable %to_out Uniform
%index = OpVariable %to_index Input
%main = OpFunction %void None %action
%entry = OpLabel
%k = OpLoad %uint %index
%is_0 = OpIEqual %bool %k %zero
%pointer = OpSelect %to_both %is_0 %day %night
%chosen = OpLoad %Both %pointer
%a = OpImageSampleExplicitLod %vec4 %chosen %at Lod %level
%image = OpLoad %Image %bare
%sampler = OpLoad %Sampler %repeats
%made = OpSampledImage %Both %image %sampler
%either = OpSelect %Both %is_0 %made %chosen
%b = OpImageSampleExplicitLod %vec4 %either %at Lod %level
%a0 = OpCompositeExtract %float %a 0
%b0 = OpCompositeExtract %float %b 0
%k2 = OpIAdd %uint %k %two
%to_a = OpAccessChain %to_float %out %zero %k
%to_b = OpAccessChain %to_float %out %zero %k2
OpStore %to_a %a0
OpStore %to_b %b0
OpReturn
OpFunctionEnd
"""
SELECTS_SCRIPT = """
IMAGE day DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 1 2 END
IMAGE night DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 10 20 END
IMAGE bare DATA_TYPE float DIM_2D WIDTH 2 HEIGHT 1 DATA 100 200 END
SAMPLER clamps ADDRESS_MODE_U clamp_to_edge
SAMPLER repeats ADDRESS_MODE_U repeat
BUFFER o DATA_TYPE float SIZE 4 FILL 0
PIPELINE compute p
ATTACH s
BIND BUFFER day AS combined_image_sampler SAMPLER repeats DESCRIPTOR_SET 0 BINDING 0
BIND BUFFER night AS combined_image_sampler SAMPLER clamps DESCRIPTOR_SET 0 BINDING 1
BIND BUFFER o AS storage DESCRIPTOR_SET 0 BINDING 2
BIND BUFFER bare AS sampled_image DESCRIPTOR_SET 0 BINDING 3
BIND SAMPLER repeats DESCRIPTOR_SET 0 BINDING 4
END
RUN p 1 1 1
EXPECT o IDX 0 EQ 1 20 100 20
"""


class Handles(CommandTest):
    def run_assembly(self, stage, assembly, script):
        self.write("s.amber", f"#!amber\nSHADER {stage} s SPIRV-ASM\n{assembly}END\n{script}")
        for flags in kernel.setups() + [["-t", "gfx1030", "-O0"], ["-t", "a660", "-O0"]]:
            with self.subTest(flags=flags):
                self.shoal("run", "s.amber", "--validate", "--spirv-cache", "cache", *flags)

    def run_hlsl(self, stage, source, script, *flags):
        for legalization in [], ["-Od"]:
            with self.subTest(legalization=legalization):
                self.spirv("s.spv", source, "-D", "-e", "main", *legalization, *flags, stage=stage[:4])
                assembly = subprocess.check_output(["spirv-dis", "s.spv"], text=True)
                self.run_assembly(stage, assembly, script)

    def test_compute(self):
        self.run_hlsl("compute", COMPUTE, COMPUTE_SCRIPT)

    def test_derivatives(self):
        self.run_hlsl("fragment", FRAGMENT, FRAGMENT_SCRIPT)

    def test_an_image_that_only_discarded_lanes_choose(self):
        source = FRAGMENT.replace("return t.", "if (at.x > 1) discard; return ddx_fine(t.")
        source = source.replace("at.xy);", "at.xy));")
        script = FRAGMENT_SCRIPT.replace("EQ 2 4 2 6", "EQ 2 0 4 0")
        self.run_hlsl("fragment", source, script, "--target-env", "vulkan1.3")  # where a discard demotes

    def test_combined_descriptors(self):
        self.run_assembly("compute", SELECTS, SELECTS_SCRIPT)
        for target in "gfx1030", "a660":
            self.shoal("run", "s.amber", "-t", target, "--binding", "0:1=0,192")

    def test_a_copy_costs_nothing(self):
        source = """Texture2D a, b; RWStructuredBuffer<float4> o : register(u5);
            float4 first(Texture2D t) { Texture2D copy = t; return copy.Load(0); }
            [numthreads(1, 1, 1)] void main() { o[0] = first(a) + first(b); }"""
        modules = [self.spirv(f"{i}.spv", source, "-D", "-e", "main", "--amb", *flags)
                   for i, flags in enumerate([[], ["-Od"]])]
        self.assertEqual(*(self.shoal("compile", module) for module in modules))


if __name__ == "__main__":
    unittest.main()
