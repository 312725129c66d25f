"""The code that the census counts: its shaders, what shoal and the peers make of them, and its disassembly.

All that is slow to make is kept under the peers' prefix, by a hash of what decides it.
"""

from __future__ import annotations

import gzip
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from tools import BENCH, CORPUS, PEERS, SHOAL, Peer, is_adreno, peers_of, stop

KEPT = PEERS / "census"
IR3_DISASM = PEERS / "bin/ir3-disasm"
REFUSED = (1, 2)  # shoal's exit statuses for an input and for flags that it does not take
PEER_FLAGS = ("--repeat", "0", "--timeout", "5")  # the peers hang on a few random programs
# Each shader is compiled as it is, and once more with the next of these.
VARIANTS = (
    "-O0",
    "--max-regs 24 --max-scalar-regs 32",
    "--robust",
    "--exact",
    "--max-regs 32 --max-scalar-regs 28 -O0",
    "--robust --max-regs 20 --max-scalar-regs 48",
)
AMD_VARIANTS = (*VARIANTS, "--abi hsa")


@dataclass(frozen=True)
class Shader:
    name: str
    module: Path
    flags: tuple[str, ...] = ()


def digest(*parts: str | bytes) -> str:
    hashes = (hashlib.sha256(part.encode() if isinstance(part, str) else part).digest() for part in parts)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:32]


def kept(key: str, make: Callable[[], list[str]]) -> list[str]:
    path = KEPT / f"{key}.json.gz"
    if not path.exists():
        content = gzip.compress(json.dumps(make()).encode(), 1)
        KEPT.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=KEPT, delete=False) as file:
            file.write(content)
        os.replace(file.name, path)
    lines: list[str] = json.loads(gzip.decompress(path.read_bytes()))
    return lines


def without(flags: Sequence[str], *names: str) -> tuple[str, ...]:
    """Leaves out some flags that take a value."""
    dropped = {at + step for at, flag in enumerate(flags) if flag in names for step in (0, 1)}
    return tuple(flag for at, flag in enumerate(flags) if at not in dropped)


def dump_spirv(script: Path, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        partial = Path(scratch) / "modules"
        partial.mkdir()
        command: list[str | Path] = [SHOAL, "run", script, "-t", "ir", "--dump-spirv", partial]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            print(f"left out: {done.stderr.strip()}", file=sys.stderr)
        else:
            os.replace(partial, folder)


def amber_shaders(folders: Sequence[Path]) -> list[Shader]:
    shaders: dict[str, Shader] = {}
    for script in sorted(script for folder in folders for script in folder.rglob("*.amber")):
        dumped = KEPT / "amber" / digest(script.read_bytes())
        if not dumped.exists():
            dump_spirv(script, dumped)
        for module in sorted(dumped.glob("*.spv")):
            flags = module.with_suffix(".args").read_text()
            shader = Shader(f"{script}:{module.stem}", module, tuple(shlex.split(flags)))
            shaders.setdefault(digest(module.read_bytes(), flags), shader)
    return list(shaders.values())


def random_shaders(target: str, count: int, folder: Path) -> list[Shader]:
    if not count:
        return []
    command: list[str | Path] = [SHOAL.with_name("shoal_random"), "--save", folder, "-t", target]
    subprocess.run([*command, "--count", str(count)], stdout=subprocess.DEVNULL, check=True)
    shaders = []
    for seed in range(1, count + 1):
        saved = folder / f"{seed}-{target}"
        flags = without((saved / "flags").read_text().split(), "-t", "--wave")
        optimized = tuple(flag for flag in flags if flag != "-O0")
        shaders.append(Shader(f"random program {seed}", saved / "shader.spv", optimized))
    return shaders


def wave_sizes(target: str) -> tuple[int, ...]:
    """0 leaves the choice to shoal, as not every Adreno shader can have 128."""
    if is_adreno(target):
        return 64, 0
    return (32, 64) if int(target[3:], 16) >= 0x1000 else (64,)


@dataclass(frozen=True)
class Code:
    origin: str
    wave: int
    content: bytes


def settings_of(target: str, index: int, shader: Shader) -> Iterator[tuple[int, list[str]]]:
    """The wave size and the flags of each compile. The two compiles take different wave sizes."""
    waves = wave_sizes(target)
    variants = VARIANTS if is_adreno(target) else AMD_VARIANTS
    for turn, added in enumerate(("", variants[index // len(waves) % len(variants)])):
        flags = [*shader.flags, *added.split()]
        wave = waves[(index + turn) % len(waves)]
        if "--wave" in flags:
            wave = int(flags[flags.index("--wave") + 1])
        yield wave, [*without(flags, "--wave"), *(["--wave", str(wave)] if wave else [])]


def shoal_code(target: str, shaders: Sequence[Shader]) -> tuple[list[Code], int]:
    """Also counts the compiles that shoal refuses, as it does a fragment shader under hsa."""
    code, refused = [], 0
    for index, shader in enumerate(shaders):
        for wave, flags in settings_of(target, index, shader):
            command: list[str | Path] = [SHOAL, "compile", shader.module, "-t", target, *flags]
            done = subprocess.run([*command, "--emit", "bin", "-o", "-"], capture_output=True, check=False)
            origin = f"{shader.name} {' '.join(flags)}"
            if done.returncode in REFUSED:
                refused += 1
            elif done.returncode:
                stop(f"{origin} -t {target}: status {done.returncode}: {done.stderr.decode().strip()}")
            else:
                code.append(Code(origin, wave, done.stdout))
    return code, refused


def disassemble(target: str, wave: int, content: bytes) -> tuple[list[str], str]:
    """Returns the distinct instructions, and the disassembler's complaints."""
    command: list[str | Path] = [IR3_DISASM, "--lax", target, "-"]
    if is_adreno(target):
        words = dict.fromkeys(content[at : at + 8] for at in range(0, len(content), 8))
        content = b"".join(words)
    else:
        command = ["llvm-mc-19", "-triple=amdgcn", f"-mcpu={target}", f"-mattr=+wavefrontsize{wave}"]
        command.append("--disassemble")
        content = ("0x" + content.hex(" ").replace(" ", "\n0x")).encode() if content else b""
    done = subprocess.run(command, input=content, capture_output=True, check=False)
    lines = (line.strip() for line in dict.fromkeys(done.stdout.decode().splitlines()))
    complaints = done.stderr.decode() or (f"status {done.returncode}" if done.returncode else "")
    return [line for line in lines if line and line != ".text" and not line.endswith(":")], complaints


def joined(code: Sequence[Code]) -> dict[int, bytes]:
    """By wave size, which decides how lane masks are printed."""
    waves = sorted({piece.wave for piece in code})
    return {w: b"".join(dict.fromkeys(piece.content for piece in code if piece.wave == w)) for w in waves}


def saved_instructions(target: str, listings: Sequence[Path]) -> list[str]:
    """Of the code that a peer saved. Turnip 26 saves no bytes, so its own listing stands in."""
    code, lines = [], []
    for listing in listings:
        binary = listing.with_suffix(".bin")
        if binary.exists() and is_adreno(target):
            code.append(Code(listing.name, 0, binary.read_bytes()))
        elif binary.exists():
            facts = dict(re.findall(r"^(\w+) (\d+)$", listing.with_suffix(".abi").read_text(), re.M))
            content = binary.read_bytes()[: int(facts["exec_bytes"])]
            code.append(Code(listing.name, int(facts["wave"]), content))
        elif is_adreno(target) and listing.exists() and listing.stem.endswith("mesa26"):
            lines += re.findall(r"^[(a-z].*[^:\n]$", listing.read_text(errors="replace"), re.M)
    for wave, content in joined(code).items():
        lines += disassemble(target, wave, content)[0]
    return list(dict.fromkeys(lines))


def run_peer(target: str, arguments: Sequence[str], shaders: Sequence[Shader]) -> list[str]:
    """A shader that the peer refuses, or crashes on, adds nothing."""
    script = BENCH / "peers" / ("peer-adreno" if is_adreno(target) else "peer")
    with tempfile.TemporaryDirectory() as name:
        folder, modules = Path(name), [f"{index}.spv" for index in range(len(shaders))]
        for module, shader in zip(modules, shaders):
            (folder / module).symlink_to(shader.module)
        command: list[str | Path] = [script, *arguments, *PEER_FLAGS, "--asm", "out", *modules]
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        if done.returncode > 1:
            stop(f"{script.name} {' '.join(arguments)}: {done.stderr.decode(errors='replace')[-500:]}")
        return saved_instructions(target, sorted(folder.glob("out/*.s")))


def peer_settings(target: str) -> list[list[str]]:
    """The arguments of each run of a peer. Between them they have both wave sizes and robustness."""
    if is_adreno(target):
        return [[target, "--mesa", "25", "--robust"], [target, "--mesa", "26"]]
    smallest = ["--wave", "32"] if 32 in wave_sizes(target) else []
    return [[target, "--mesa", "25", "--robust"], [target, "--mesa", "26", *smallest], [f"{target}-llvm"]]


# The key under which some instructions are kept, and what makes them.
Batch = tuple[str, Callable[[], list[str]]]


def peer_batch(target: str, arguments: Sequence[str], shaders: Sequence[Shader]) -> Batch:
    key = digest(*arguments, *(shader.module.read_bytes() for shader in shaders))
    return key, lambda: run_peer(target, arguments, shaders)


def corpus_batch(peer: Peer, paths: Sequence[str]) -> Batch:
    """From the listings that the benchmarks keep."""

    def make() -> list[str]:
        peer.figures()
        return saved_instructions(peer.target, [peer.listing(path) for path in paths])

    return digest(peer.name, peer.target, (CORPUS / "manifest.tsv").read_bytes(), *paths), make


def peer_batches(target: str, corpus: Sequence[str], groups: Sequence[Sequence[Shader]]) -> list[Batch]:
    batches = [corpus_batch(peer, corpus) for peer in peers_of(target) if corpus]
    for arguments in peer_settings(target):
        batches += [peer_batch(target, arguments, group) for group in groups if group]
    return batches
