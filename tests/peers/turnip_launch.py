"""What Turnip programs for a shader, read from the command stream that it submits to the no-op kernel driver.

Packet formats and register offsets are facts from Mesa's adreno_pm4.xml and a6xx.xml.
"""
import csv
import functools
import gzip
import pathlib
import re
import struct
import subprocess
import tempfile
from dataclasses import dataclass, field

import peer_object as po

PEER = po.ROOT / "bench/peers/peer-adreno"
# The registers that a shader decides: NAME[ELEMENTS]=OFFSET, or =A6XX/A7XX, with - where one lacks it.
REGISTERS = {
    po.COMPUTE: """
        SP_CS_CNTL_0=a9b0 SP_CS_CONFIG=a9bb SP_CS_CONST_CONFIG=b987/a9cd SP_CS_INSTR_SIZE=a9bc
        SP_CS_PROGRAM_COUNTER_OFFSET=a9b3 SP_CS_PVT_MEM_PARAM=a9b6 SP_CS_PVT_MEM_SIZE=a9b9
        SP_CS_PVT_MEM_STACK_OFFSET=a9bd SP_MODE_CNTL=ab00 HLSQ_SHARED_CONSTS=bb11/- SP_CS_CNTL_1=a9b1
        HLSQ_CS_CTRL_REG1=b9d0/- SP_CS_CONST_CONFIG_0=b997/- SP_CS_WGE_CNTL=b998/a9db SP_CS_WIE_CNTL_0=a9c2
        SP_CS_WIE_CNTL_1=a9c3 SP_CS_NDRANGE_0=b990/a9d4 SP_CS_NDRANGE_7=-/a9df SP_PS_WAVE_CNTL=-/a9c6
    """,
    po.VERTEX: """
        SP_VS_CNTL_0=a800 SP_VS_CONFIG=a823 SP_VS_CONST_CONFIG=b800/a827 SP_VS_INSTR_SIZE=a824
        SP_VS_PROGRAM_COUNTER_OFFSET=a81b SP_VS_PVT_MEM_PARAM=a81e SP_VS_PVT_MEM_SIZE=a821
        SP_VS_PVT_MEM_STACK_OFFSET=a825 SP_MODE_CNTL=ab00 HLSQ_SHARED_CONSTS=bb11/- VFD_CNTL_0=a000
        VFD_CNTL_1=a001 VFD_MODE_CNTL=a009 VFD_DEST_CNTL[32]=a0d0 GRAS_CL_VS_CLIP_CULL_DISTANCE=8001
        VPC_VS_CLIP_CULL_CNTL=9101 VPC_VS_CLIP_CULL_CNTL_V2=9311 GRAS_SU_VS_SIV_CNTL=809b PC_VS_CNTL=9b01
        VPC_SO_CNTL=9305 PC_DGEN_SO_CNTL=9808
    """,
    po.FRAGMENT: """
        SP_PS_CNTL_0=a980 SP_PS_CONFIG=ab04 SP_PS_CONST_CONFIG=bb10/ab03 SP_PS_INSTR_SIZE=ab05
        SP_PS_PROGRAM_COUNTER_OFFSET=a982 SP_PS_PVT_MEM_PARAM=a985 SP_PS_PVT_MEM_SIZE=a988
        SP_PS_PVT_MEM_STACK_OFFSET=a9a9 SP_MODE_CNTL=ab00 HLSQ_SHARED_CONSTS=bb11/-
        SP_PS_WAVE_CNTL=b980/a9c6 SP_REG_PROG_ID_0=b983/a9c8 SP_REG_PROG_ID_1=b984/a9c9
        SP_REG_PROG_ID_2=b985/a9ca SP_REG_PROG_ID_3=b986/a9cb SP_PS_CNTL_1=-/a9ae GRAS_CL_INTERP_CNTL=8005
        RB_INTERP_CNTL=8809 RB_PS_INPUT_CNTL=880a GRAS_LRZ_PS_INPUT_CNTL=8101 RB_PS_SAMPLEFREQ_CNTL=8810
        GRAS_LRZ_PS_SAMPLEFREQ_CNTL=8109 VPC_PS_CNTL=9304 VFD_CNTL_6=a006 PC_PS_CNTL=9806
        VPC_VARYING_LM_TRANSFER_CNTL[4]=9212 VPC_VARYING_INTERP_MODE[8]=9200
        VPC_VARYING_REPLACE_MODE[8]=9208 SP_PS_INITIAL_TEX_LOAD_CNTL=a99e SP_PS_INITIAL_TEX_LOAD[4]=a99f
        SP_PS_INITIAL_TEX_INDEX[4]=a9a3 SP_PS_OUTPUT[8]=a98e SP_PS_OUTPUT_MASK=a98b RB_PS_OUTPUT_MASK=880d
        SP_PS_OUTPUT_CONST_CNTL=-/aa02 SP_PS_OUTPUT_CONST_MASK=-/aa03 SP_PS_OUTPUT_CNTL=a98c
        RB_PS_OUTPUT_CNTL=880b RB_DEPTH_PLANE_CNTL=8870 GRAS_SU_DEPTH_PLANE_CNTL=8094
    """,
}
LINK_BITS = {"VPC_VS_CLIP_CULL_CNTL": 0xFFFF00, "VPC_VS_CLIP_CULL_CNTL_V2": 0xFFFF00, "PC_VS_CNTL": 0xFF}
BASES = {po.COMPUTE: 0xA9B4, po.VERTEX: 0xA81C, po.FRAGMENT: 0xA983}
STAGE_NAMES = {po.COMPUTE: "CS", po.VERTEX: "VS", po.FRAGMENT: "PS"}
STATE_BLOCKS = {po.COMPUTE: 13, po.VERTEX: 8, po.FRAGMENT: 12}
VPC_SO_BUFFER_STRIDE, VPC_SO_WORDS = 0x921D, 7
VPC_SO_MAPPING_WPTR, VPC_SO_MAPPING_PORT, SP_VS_OUTPUT_CNTL = 0x9216, 0x9217, 0xA802
SP_VS_OUTPUT, SP_VS_VPC_DEST = 0xA803, 0xA813

RD_GPUADDR, RD_CMDSTREAM_ADDR, RD_BUFFER_CONTENTS = 3, 6, 12
INDIRECT_BUFFER, SET_DRAW_STATE, CONTEXT_REG_BUNCH, DRAW_INDX_OFFSET, EXEC_CS = 0x3F, 0x43, 0x5C, 0x38, 0x33
LOAD_STATE = (0x32, 0x34, 0x36)
GROUP_DISABLE, GROUP_DISABLE_ALL, GROUP_SYSMEM = 1 << 17, 1 << 18, 1 << 22
ST6_CONSTANTS, ST6_UBO, SB6_UAV, SS6_DIRECT, SS6_INDIRECT = 1, 2, 14, 0, 2
SHARED_FIRST = 4 * 504
FRAGMENT_ENTRY = re.compile(rb"\x0f\0..\x04\0\0\0", re.S)  # OpEntryPoint Fragment

# What bench/peers/vkstats-turnip.c launches with.
PUSH_MARK, FIRST_VERTEX, FIRST_INSTANCE, GROUPS = 0x7A500000, 0x7A510001, 0x7A510002, (65521, 65519, 65497)


@dataclass
class Launch:
    listing: str
    code: bytes
    registers: dict
    consts: dict = field(default_factory=dict)  # by dword
    buffers: dict = field(default_factory=dict)  # the bytes of each uniform buffer outside the sets
    captures: list = field(default_factory=list)  # (the shader's register, buffer, offset)


class Stream:
    """The state of the command processor at the one draw or dispatch of a submission."""

    def __init__(self, dump):
        self.memory, self.values, self.groups, self.loads, self.mapping = {}, {}, {}, [], {}
        data, at, address, starts = gzip.decompress(dump), 0, None, []
        while at < len(data):
            kind, size = struct.unpack_from("<II", data, at)
            at += 8
            if kind in (RD_GPUADDR, RD_CMDSTREAM_ADDR):
                low, length, high = struct.unpack_from("<III", data, at)
                address = high << 32 | low
                starts += [(address, length)] if kind == RD_CMDSTREAM_ADDR else []
            elif kind == RD_BUFFER_CONTENTS:
                self.memory[address] = memoryview(data)[at : at + size]
            at += size
        if not any(self.execute(*start) for start in starts):
            raise ValueError("the command stream has no launch")

    def read(self, address, size):
        start = max(start for start in self.memory if start <= address)
        return bytes(self.memory[start][address - start : address - start + size])

    def dwords(self, address, count):
        return struct.unpack(f"<{count}I", self.read(address, 4 * count))

    def write(self, offset, value):
        self.values[offset] = value
        if offset == VPC_SO_MAPPING_PORT:
            self.mapping[self.values[VPC_SO_MAPPING_WPTR] & 0xFF] = value
            self.values[VPC_SO_MAPPING_WPTR] += 1

    def execute(self, address, count):
        """Returns whether it has come to the launch."""
        words, at = self.dwords(address, count), 0
        while at < count:
            header = words[at]
            is_write = header >> 28 == 4
            body = words[at + 1 : at + 1 + (header & (0x7F if is_write else 0x3FFF))]
            at += 1 + len(body)
            if is_write:
                for offset, value in enumerate(body, header >> 8 & 0x7FFFF):
                    self.write(offset, value)
            elif self.execute_packet(header >> 16 & 0x7F, body):
                return True
        return False

    def execute_packet(self, opcode, body):
        if opcode == INDIRECT_BUFFER:
            return self.execute(body[1] << 32 | body[0], body[2])
        if opcode == CONTEXT_REG_BUNCH:
            for offset, value in zip(body[::2], body[1::2]):
                self.write(offset, value)
        elif opcode in LOAD_STATE:
            self.loads.append(body)
        elif opcode == SET_DRAW_STATE:
            for control, low, high in zip(body[::3], body[1::3], body[2::3]):
                if control & GROUP_DISABLE_ALL:
                    self.groups.clear()
                is_on = control & GROUP_SYSMEM and not control & GROUP_DISABLE
                self.groups[control >> 24 & 0x3F] = (high << 32 | low, control & 0xFFFF if is_on else 0)
        elif opcode == DRAW_INDX_OFFSET:
            for _, (address, count) in sorted(self.groups.items()):
                if count:
                    self.execute(address, count)
        return opcode in (DRAW_INDX_OFFSET, EXEC_CS)


def own_registers(stream, target, stage):
    registers = {}
    for name, elements, offsets in re.findall(r"(\w+)(?:\[(\d+)\])?=(\S+)", REGISTERS[stage]):
        offset = offsets.split("/")[-1 if target.startswith("a7") else 0]
        for i in range(int(elements or 1) if offset != "-" else 0):
            if int(offset, 16) + i in stream.values:
                value = stream.values[int(offset, 16) + i] & ~LINK_BITS.get(name, 0)
                registers[f"{name}[{i}]" if elements else name] = value
    for i in range(4 if registers.get("VPC_SO_CNTL") else 0):
        registers[f"VPC_SO_BUFFER_STRIDE[{i}]"] = stream.values[VPC_SO_BUFFER_STRIDE + VPC_SO_WORDS * i]
    return registers


def read_loads(stream, stage, launch):
    for control, low, high, *payload in stream.loads:
        first, kind, source = control & 0x3FFF, control >> 14 & 3, control >> 16 & 3
        block, units = control >> 18 & 15, control >> 22
        if block == SB6_UAV and source == SS6_DIRECT and launch.registers.get("HLSQ_SHARED_CONSTS"):
            launch.consts.update(enumerate(payload, SHARED_FIRST + first))
        elif block == STATE_BLOCKS[stage] and kind == ST6_CONSTANTS and source in (SS6_DIRECT, SS6_INDIRECT):
            values = payload if source == SS6_DIRECT else stream.dwords(high << 32 | low, 4 * units)
            launch.consts.update(enumerate(values, 4 * first))
        elif block == STATE_BLOCKS[stage] and kind == ST6_UBO and source == SS6_DIRECT:
            for index, (base, rest) in enumerate(zip(payload[::2], payload[1::2]), first):
                launch.buffers[index] = stream.read((rest & 0x1FFFF) << 32 | base, 16 * (rest >> 17))


def read_captures(stream):
    """Follows each captured VPC location back to a register."""
    for i in range(stream.values[SP_VS_OUTPUT_CNTL] & 0x3F):
        output = stream.values[SP_VS_OUTPUT + i // 2] >> 16 * (i % 2)
        first = stream.values[SP_VS_VPC_DEST + i // 4] >> 8 * (i % 4) & 0xFF
        for c in range((output >> 8 & 15).bit_length()):
            mapping = stream.mapping.get((first + c) // 2, 0) >> 12 * ((first + c) % 2)
            if mapping >> 11 & 1:
                yield (output & 0xFF) + c, mapping & 3, mapping & 0x7FC


def read_launch(target, stage, stem):
    stream = Stream(pathlib.Path(f"{stem}.rd").read_bytes())
    registers = own_registers(stream, target, stage)
    base = stream.values[BASES[stage] + 1] << 32 | stream.values[BASES[stage]]
    code = stream.read(base, 128 * registers[f"SP_{STAGE_NAMES[stage]}_INSTR_SIZE"])
    words = -(-len(code.rstrip(b"\0")) // 8)
    launch = Launch(pathlib.Path(f"{stem}.s").read_text(errors="replace"), code[: 8 * words], registers)
    read_loads(stream, stage, launch)
    launch.captures = list(read_captures(stream)) if registers.get("VPC_SO_CNTL") else []
    return launch


@functools.cache
def partner_module():
    """The vertex shader that a fragment shader is drawn with."""
    with tempfile.NamedTemporaryFile() as file:
        command = ["glslangValidator", "--quiet", "-V", "--stdin", "-S", "vert", "-o", file.name]
        source = "#version 450\nvoid main() { gl_Position = vec4(0); }\n"
        subprocess.run(command, input=source, text=True, check=True)
        return file.read()


def run_turnip(target, modules, flags, release):
    """For each module, its Launch, or why there is none."""
    with tempfile.TemporaryDirectory() as name:
        folder = pathlib.Path(name)
        for i, module in enumerate(modules):
            (folder / f"{i}.spv").symlink_to(module.absolute())
        if any(FRAGMENT_ENTRY.search(module.read_bytes()) for module in modules):
            (folder / "partner.spv").write_bytes(partner_module())
        command = [PEER, target, "--mesa", release, "--asm", ".", "--repeat", "0", "--submit", "--rgba8"]
        command += ["--partner", "partner.spv", *flags, *(f"{i}.spv" for i in range(len(modules)))]
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        rows = list(csv.DictReader(done.stdout.splitlines()))
        if len(rows) != len(modules):
            raise RuntimeError(f"peer-adreno failed: {done.stderr.strip()}")
        stages = {"comp": po.COMPUTE, "vert": po.VERTEX, "frag": po.FRAGMENT}
        return [
            row["error"]
            or read_launch(target, stages[row["stage"]], folder / f"{row['file']}.{row['target']}")
            for row in rows
        ]
