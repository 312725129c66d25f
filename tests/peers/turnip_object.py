#!/usr/bin/env python3
"""Compiles a shader with Turnip and writes an object that shoal's Adreno simulator can launch.

    tests/peers/turnip_object.py a660 IN.spv OUT.o [--entry NAME] [--spec ID=VALUE]... [--wave 64]

This is a --peer command for run_amber.py. It turns Turnip's listing into launch state as "Running Turnip's
compute code" in bench/peers/ADRENO.md describes, and as docs/adreno-abi.md does for the other stages.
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

PEER = po.ROOT / "bench/peers/peer-adreno"
NO_REGISTER = 252
IMMEDIATES, PUSH, PARAMETERS, DATA = range(4)
DRAW_PARAMETERS = 12  # where a vertex shader's start, in dwords
R8_UINT, R16_UINT = 13, 74
SYSTEM_VALUES = {
    "VERTEX_ID": 2,
    "INSTANCE_ID": 3,
    "VIEW_INDEX": 4,
    "BARYCENTRIC_PERSP_PIXEL": 5,
    "BARYCENTRIC_PERSP_CENTROID": 6,
    "BARYCENTRIC_PERSP_SAMPLE": 7,
    "BARYCENTRIC_LINEAR_PIXEL": 8,
    "BARYCENTRIC_LINEAR_CENTROID": 9,
    "BARYCENTRIC_LINEAR_SAMPLE": 10,
    "BARYCENTRIC_PERSP_CENTER_RHW": 11,
    "FRAG_COORD": 12,
    "FRONT_FACE": 13,
    "SAMPLE_ID": 14,
    "SAMPLE_MASK_IN": 15,
}
SLOTS = {  # and the components of those that are outputs
    "POS": (po.POSITION, 15),
    "PSIZ": (po.POINT_SIZE, 1),
    "LAYER": (po.LAYER, 1),
    "VIEWPORT": (po.VIEWPORT, 1),
    "CLIP_DIST0": (po.DISTANCE_0, 15),
    "CLIP_DIST1": (po.DISTANCE_1, 15),
    "DEPTH": (po.DEPTH, 1),
    "STENCIL": (po.STENCIL, 1),
    "SAMPLE_MASK": (po.SAMPLE_MASK, 1),
    "PNTC": (64, 0),
    "PRIMITIVE_ID": (65, 0),
    "VIEW_INDEX": (66, 0),
}
REGISTER = r"(h?)r(\d+\.[xyzw])"


def register(name):
    return 4 * int(name[:-2]) + "xyzw".index(name[-1])


def slot(name):
    name = re.sub("^(VARYING_SLOT|FRAG_RESULT)_", "", name)
    return SLOTS.get(name) or (int(re.fullmatch(r"(?:VAR|DATA)(\d+)", name)[1]), 0)


def lay_out_descriptors(target, interface, listing):
    ends = {}
    for resource in interface.resources:
        doubled = resource.kind == po.COMBINED or (resource.kind == po.STORAGE_BUFFER and target == "a750")
        resource.offset, resource.stride = ends.get(resource.set, 0), 128 if doubled else 64
        ends[resource.set] = resource.offset + resource.count * resource.stride
        if resource.kind != po.STORAGE_BUFFER or target == "a750":
            continue
        # Turnip compiles narrow accesses that it does not advertise, as if the descriptor were that narrow.
        place = rf"base{resource.set}\b.*[ #]{resource.offset // 64}$"
        if re.search(rf"(ib\.b\.typed\.1d\.u16.*|isam\.(?=.*\(u8\)).*){place}", listing, re.M):
            resource.format = R8_UINT
        elif re.search(rf"(\.untyped\.1d\.u16.*|isam\.(?=.*\(u16\)).*){place}", listing, re.M):
            resource.format = R16_UINT


def constants(target, stage, listing, facts):
    """The immediates, the uploads and the buffers outside the sets."""
    areas = {
        name: (4 * int(first), 4 * int(size))
        for name, first, size in re.findall(r"^;   (\w+) +c(\d+)\.x \((\d+) vec4\)", listing, re.M)
    }
    literals = re.findall(r"^@const\(c(\d+)\.x\)\t(.*)", listing, re.M)
    immediates = tuple(int(word, 16) for _, words in literals for word in words.split(","))
    parameters = DRAW_PARAMETERS if stage == po.VERTEX else 0
    uploads = [(IMMEDIATES, 0, len(immediates), 4 * int(literals[0][0]))] if literals else []
    if "driver_params" in areas and (target != "a750" or stage == po.VERTEX):
        uploads.append((PARAMETERS, parameters, *reversed(areas["driver_params"])))
    if facts["push_constants"] == "per_stage" and "push_consts" in areas:
        uploads.append((PUSH, 0, *reversed(areas["push_consts"])))
    ranges = r"block: +(\d+)\n; +offset: +c(\d+)\.x\n; +size: +(\d+) vec4 \((\d+)b"
    for block, first, size, start in re.findall(ranges, listing):
        if block == facts["constant_data_ubo"] and target != "a750":
            uploads.append((DATA, int(start) // 4, 4 * int(size), 4 * int(first)))
    end = 4 * int(facts["constlen"])
    uploads = [
        (block, start, min(count, end - first), first)
        for block, start, count, first in uploads
        if first < end
    ]
    if facts["push_constants"] == "shared":
        uploads.append((PUSH, 0, 32, 4 * 504))
    buffers = [
        (DATA, 0, int(facts["constant_data_ubo"])),
        (PARAMETERS, parameters, int(facts["driver_params_ubo"])),
    ]
    return immediates, uploads, [buffer for buffer in buffers if buffer[2] >= 0]


def graphics_inputs(listing):
    """The system values, the attributes and the varyings."""
    flat = {
        int(position) + i
        for repeat, position in re.findall(r"(?:\(rpt(\d)\))?flat\.b \S+ (?:\(r\))?(\d+)", listing)
        for i in range(int(repeat or 0) + 1)
    }
    inputs, attributes, varyings = [], [], []
    line = re.search(r": inputs:(.*)", listing)[1]
    for _, reg, name, mask, position in re.findall(REGISTER + r" \((\w+) slot=\d+ cm=(\w+),il=(\d+)", line):
        mask, position = int(mask, 16), int(position)
        if name.startswith("VARYING"):
            varyings += [
                (position + i, slot(name)[0], i, position + i in flat) for i in range(mask.bit_length())
            ]
        elif register(reg) != NO_REGISTER and name.startswith("SYSTEM"):
            inputs.append((SYSTEM_VALUES[name[len("SYSTEM_VALUE_") :]], register(reg)))
        elif register(reg) != NO_REGISTER:
            attributes.append((int(name[len("VERT_ATTRIB_GENERIC") :]), register(reg), mask))
    return inputs, attributes, varyings


def graphics_outputs(interface, listing):
    outputs = []
    for half, reg, name in re.findall(REGISTER + r" \((\w+)\)", re.search(r": outputs:(.*)", listing)[1]):
        number, mask = slot(name)
        for output in interface.outputs:
            mask |= output.mask if output.location + output.index == number else 0
        aliased = sum(1 << "xyzw".index(c) for c in re.findall(rf"alias\.rt\S+ rt{number}\.(.)", listing))
        if number == 1 and any(output.index for output in interface.outputs):
            number = po.SECOND_COLOR
        if register(reg) != NO_REGISTER or aliased:
            outputs.append((number, register(reg), mask or 15, bool(half), aliased))
            interface.slots_written |= 1 << number
    return outputs


def make_object(target, interface, listing, code, data):
    facts = dict(re.findall(r"^; shoal (\w+) (.*)$", listing, re.M))
    lay_out_descriptors(target, interface, listing)
    # A driver allots whole KiB, and Turnip counts on that when it clears the memory.
    interface.shared_bytes = -(-int(facts["shared_bytes"]) // 1024) * 1024
    attributes, outputs, varyings = [], [], []
    if interface.stage == po.COMPUTE:
        interface.workgroup_size = tuple(map(int, facts["local_size"].split()))
        inputs = [
            (value, int(facts[name]))
            for value, name in enumerate(["local_id_reg", "workgroup_id_reg"])
            if int(facts[name]) != NO_REGISTER
        ]
    else:
        inputs, attributes, varyings = graphics_inputs(listing)
        outputs = graphics_outputs(interface, listing)
    # The listing leaves out a prefetch's descriptor set, so take the first with an image in that slot.
    prefetches = [
        (
            int(position),
            int(texture),
            int(sampler),
            next(
                r.set
                for r in interface.resources
                if r.used
                and r.kind in (po.COMBINED, po.SAMPLED_IMAGE)
                and 0 <= 64 * int(texture) - r.offset < r.count * r.stride
            ),
            register(reg),
            int(mask, 16),
            bool(half),
        )
        for half, reg, position, sampler, texture, mask in re.findall(
            rf"^@tex\({REGISTER}\)\tsrc=(\d+), bindless=1, samp=(\d+), tex=(\d+), wrmask=(\w+)", listing, re.M
        )
    ]
    launch = po.record(
        int(facts["wave_size"]),
        int(re.search(r"(\d+) full, ", listing)[1]),
        int(facts["branchstack"]),
        int(facts["private_bytes"]),
        interface.shared_bytes,
        int(facts["constlen"]),
        "1 early-preamble" in listing,
        interface.stage == po.FRAGMENT,
        inputs,
        *constants(target, interface.stage, listing, facts),
        attributes,
        outputs,
        varyings,
        prefetches,
    )
    return po.elf_object(target, interface, launch, code, data)


def compile_shader(target, module, flags):
    """Turnip's listing, code and constant data, which are kept beside the peers."""
    key = hashlib.sha256(repr((target, flags)).encode() + module.read_bytes()).hexdigest()
    kept = po.PEERS / "turnip-objects" / key
    if not kept.exists():
        compiled = run_turnip(target, module.absolute(), flags)
        kept.parent.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=kept.parent, delete=False) as file:
            file.write(repr(compiled))
        os.replace(file.name, kept)
    return ast.literal_eval(kept.read_text())


def run_turnip(target, module, flags):
    with tempfile.TemporaryDirectory() as name:
        done = subprocess.run(
            [PEER, target, "--no-header", "--asm", name, *flags, module.name],
            cwd=module.parent,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(
                f"Turnip did not compile {module}: {done.stdout.split(',')[-1].strip()} {done.stderr.strip()}"
            )
        listing = next(pathlib.Path(name).glob("*.s"))
        data = listing.with_suffix(".data")
        return (
            listing.read_text(),
            listing.with_suffix(".bin").read_bytes(),
            data.read_bytes() if data.exists() else b"",
        )


def translate(target, module, arguments):
    """The interface, listing, code and data for a module and shoal's flags for it."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--entry")
    parser.add_argument("--spec", action="append", default=[])
    parser.add_argument("--wave")
    # Formats and the stage follow from the launch and the module.
    options, _ = parser.parse_known_args(arguments)
    flags = ["--entry", options.entry] if options.entry else []
    flags += [f"--spec={spec}" for spec in options.spec]
    flags += ["--wave", "64"] if options.wave == "64" else []
    return po.reflect(module, options.entry), *compile_shader(target, module, flags)


def main(argv):
    if len(argv) < 3:
        sys.exit(__doc__)
    target, module, output, *arguments = argv
    pathlib.Path(output).write_bytes(make_object(target, *translate(target, pathlib.Path(module), arguments)))


if __name__ == "__main__":
    main(sys.argv[1:])
