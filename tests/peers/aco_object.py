#!/usr/bin/env python3
"""Wraps the code of Mesa's ACO in an object that shoal's AMD simulator launches.

    tests/peers/aco_object.py [--mesa 25|26] TARGET X.spv X.o [--entry NAME] [--wave N] [--spec ID=VALUE]...

A compute shader's launch state is in the peer's .abi file. That of the other stages is read off Mesa's IR.
Exits 77 for a shader whose launch state cannot be told.
"""
import argparse
import ast
import hashlib
import os
import pathlib
import re
import subprocess
import sys
import tempfile

import peer_object as po

PEER = po.ROOT / "bench/peers/peer"
AMDGPU = 224
MACHINES = {"gfx803": 0x2A, "gfx900": 0x2C, "gfx1010": 0x33, "gfx1030": 0x36, "gfx1100": 0x41}

# The numbers of AmdArgKind and of the special slots in src/amd/isa/launch.h.
ARGUMENTS = {
    "scratch_base": 0,
    "set": 1,
    "set_table": 2,
    "push_pointer": 3,
    "push_dword": 4,
    "grid_size": 5,
    "grid_size_pointer": 6,
}
RING_TABLE, VERTEX_BUFFERS, BASE_VERTEX = 14, 15, 16
SLOTS = {
    "PRIMITIVE_ID": 64,
    "PNTC": 65,
    "LAYER": po.LAYER,
    "CLIP_DIST0": po.DISTANCE_0,
    "CLIP_DIST1": po.DISTANCE_1,
}
PERSP_CENTER, PERSPECTIVE, BARYCENTRICS, POS_W = 1 << 1, 0xF, 0x7F, 1 << 11
DISCARDS, INPUT = 4, 1


class Unknown(Exception):
    """There is no code, or its launch state cannot be told from what the peer saves."""


def run_peer(target, module, flags):
    # On gfx1010 RADV's unlinked primitive shaders do not use the passthrough mode, which alone is simulated.
    environment = dict(os.environ, RADV_DEBUG="nongg" if target == "gfx1010" else "")
    with tempfile.TemporaryDirectory() as name:
        done = subprocess.run(
            [PEER, target, "--no-header", "--repeat", "0", "--asm", name, *flags, module.name],
            cwd=module.parent,
            env=environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise Unknown(f"the peer refused it: {done.stdout.split(',')[-1].strip()}{done.stderr.strip()}")
        files = {path.suffix: path.read_bytes() for path in pathlib.Path(name).iterdir()}
    start = re.search(rb".*p_startpgm", files[".ir"])
    return {
        "code": files[".bin"],
        "abi": files[".abi"].decode(),
        "nir": files[".nir"].decode(),
        "listing": files[".s"].decode(),
        "start": start[0].decode() if start else "",
    }


def compile_shader(target, module, flags):
    """What the peer saves, which is kept beside the peers."""
    key = hashlib.sha256(repr((target, flags)).encode() + module.read_bytes()).hexdigest()
    kept = po.PEERS / "aco-objects" / key
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        output = run_peer(target, module.absolute(), flags)
        with tempfile.NamedTemporaryFile("w", dir=kept.parent, delete=False) as file:
            file.write(repr(output))
        os.replace(file.name, kept)
    return ast.literal_eval(kept.read_text())


def lay_out_descriptors(interface, abi, has_fmask):
    strides = {
        po.STORAGE_IMAGE: 32,
        po.SAMPLED_IMAGE: 64 if has_fmask else 32,
        po.COMBINED: 96 if has_fmask else 64,
    }
    strides[po.INPUT_ATTACHMENT] = strides[po.SAMPLED_IMAGE]
    offsets = {
        (int(s), int(b)): int(at) for s, b, at in re.findall(r"^binding (\d+) (\d+) offset (\d+)", abi, re.M)
    }
    for resource in interface.resources:
        resource.offset = offsets.get((resource.set, resource.binding), 0)
        resource.stride = strides.get(resource.kind, 16)


def slot_of(name):
    return int(name[3:]) if name.startswith("VAR") else SLOTS[name]


def fragment_state(interface, shader, user_sgprs):
    """The arguments, then the launch fields from `parameters` on."""
    nir, sets = shader["nir"], sorted({r.set for r in interface.resources if r.used})
    arguments = [(RING_TABLE, 0, 0)] + [(ARGUMENTS["set"], 2 + i, number) for i, number in enumerate(sets)]
    if user_sgprs > 2 + len(sets):
        raise Unknown("the fragment shader has user SGPRs beside its sets")
    # Mesa numbers its arguments: the scalar ones, then one for each bit of SPI_PS_INPUT_ENA.
    scalars = len(re.findall(r"\bs\d+: ", shader["start"]))
    enabled = sum({1 << int(base) - scalars for base in re.findall(r"load_vector_arg_amd \(base=(\d+)", nir)})
    if not enabled & BARYCENTRICS or (enabled & POS_W and not enabled & PERSPECTIVE):
        enabled |= PERSP_CENTER
    if bin(enabled).count("1") != len(re.findall(r"\bv\d+: ", shader["start"])):
        raise Unknown("the fragment shader has inputs that its IR does not name")
    loads = re.findall(r"@load_(\w*)input \(.*base=(\d+).*dest_type=[a-z]+(\d+).*VARYING_SLOT_(\w+)", nir)
    inputs = {int(base): (slot_of(name), not how, bits == "16") for how, base, bits, name in loads}
    parameters = [inputs.get(i, (0, 1, 0)) for i in range(max(inputs, default=-1) + 1)]
    channels = 0
    exports = {}
    for output in interface.outputs:
        width = output.mask.bit_length()
        export = (4, 8, 7)[output.number] if output.bits == 16 else width if width <= 2 else 9
        target = output.location + output.index
        exports[target] = exports.get(target, 0) | export
        channels |= (1 << width) - 1 << 4 * target
        interface.slots_written |= 1 << (po.SECOND_COLOR if output.index else output.location)
    interface.flags |= DISCARDS if "uses_discard" in nir else 0
    depth = "exp mrtz" in shader["listing"]
    interface.slots_written |= depth << po.DEPTH
    formats = sum(exports[target] << 4 * i for i, target in enumerate(sorted(exports))) or int(not depth)
    return arguments, (parameters, 0, enabled, formats, int(depth), channels)


def attribute_formats(path):
    """The format that the peer gives each attribute, or None where that is not a vector of floats."""
    module = po.Module(path.read_bytes())
    for opcode, operands in module.instructions:
        if (
            opcode == po.OP_VARIABLE
            and operands[2] == INPUT
            and (operands[1], po.LOCATION) in module.decorations
        ):
            kind = module.types[module.types[operands[0]][2]]
            floats = kind[0] == po.OP_VECTOR and module.types[kind[1]] == (po.OP_FLOAT, 32)
            location = module.decorations[operands[1], po.LOCATION]
            yield f"{location}={'R32G32B32A32'[:3 * kind[2]]}_SFLOAT" if floats else None


def vertex_state(interface, shader, user_sgprs, attributes, bound):
    """The peer assumes one interleaved buffer, which is shoal's layout only for a lone attribute 0."""
    ngg = "exp prim" in shader["listing"]
    if len(attributes) > 1 or any(name not in bound or name[0] != "0" for name in attributes):
        raise Unknown("the vertex buffers are not as the peer assumes")
    kinds = [VERTEX_BUFFERS] * len(attributes) + [BASE_VERTEX]
    if user_sgprs != len(kinds) + (0 if ngg else 2) or re.search(r"exp pos[1-3]", shader["listing"]):
        raise Unknown("the vertex shader has other inputs, or built-in outputs beside the position")
    arguments = [(RING_TABLE, 0, 0)] + [(kind, (8 if ngg else 2) + i, 0) for i, kind in enumerate(kinds)]
    slots = sorted({output.location for output in interface.outputs})
    interface.slots_written = sum(1 << slot for slot in slots) | 1 << po.POSITION
    return arguments, ([(slot, 0, 0) for slot in slots + [SLOTS["PRIMITIVE_ID"]]], int(ngg))


def translate(target, module, arguments, mesa="25"):
    """What make_object() needs for a module and shoal's flags for it, and ACO's listing."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--entry", default="main")
    parser.add_argument("--spec", action="append", default=[])
    parser.add_argument("--vertex-format", action="append", default=[])
    parser.add_argument("--wave")
    options, _ = parser.parse_known_args(arguments)
    flags = ["--mesa", mesa, "--entry", options.entry] + [f"--spec={spec}" for spec in options.spec]
    shader = compile_shader(target, module, flags + (["--wave", options.wave] if options.wave else []))
    interface = po.reflect(module, options.entry)
    lay_out_descriptors(interface, shader["abi"], mesa == "25" or target != "gfx1100")
    facts = {name: int(value, 0) for name, value in re.findall(r"^(\w+) (\w+)$", shader["abi"], re.M)}
    user_sgprs, rest = facts["rsrc2"] >> 1 & 31, ()
    if interface.stage == po.COMPUTE:
        size = re.search(r"^workgroup[_-]size: (\d+), (\d+), (\d+)", shader["nir"], re.M)
        interface.workgroup_size = tuple(map(int, size.groups()))
        inputs = [
            (ARGUMENTS[name], int(sgpr), int(index or 0))
            for sgpr, name, index in re.findall(r"^sgpr (\d+) \d+ (\w+) ?(\d*)", shader["abi"], re.M)
        ]
    elif interface.stage == po.FRAGMENT:
        inputs, rest = fragment_state(interface, shader, user_sgprs)
    else:
        inputs, rest = vertex_state(
            interface, shader, user_sgprs, list(attribute_formats(module)), options.vertex_format
        )
    launch = po.record(
        0,
        facts["wave"],
        facts["exec_bytes"],
        facts["lds_bytes"],
        facts["scratch_bytes_per_wave"] // facts["wave"],
        inputs,
        facts["rsrc1"],
        facts["rsrc2"],
        facts["rsrc3"],
        *rest,
    )
    return interface, launch, shader["code"], shader["listing"]


def make_object(target, interface, launch, code):
    return po.elf_object(target, interface, launch, code, machine=AMDGPU, flags=MACHINES[target])


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--mesa", default="25")
    parser.add_argument("target", choices=MACHINES)
    parser.add_argument("module", type=pathlib.Path)
    parser.add_argument("output", type=pathlib.Path)
    options, flags = parser.parse_known_args()
    try:
        *parts, _ = translate(options.target, options.module, flags, options.mesa)
    except Unknown as reason:
        print(f"skipped: {reason}")
        return po.SKIPPED
    options.output.write_bytes(make_object(options.target, *parts))
    return 0


if __name__ == "__main__":
    sys.exit(main())
