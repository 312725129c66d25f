"""The two Vulkan drivers that a suite runs on."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools import PEERS, SHOAL, output_of, stop

LAVAPIPE_MANIFEST = PEERS / "icd/lvp.json"


@dataclass(frozen=True)
class Driver:
    name: str
    prefix: list[str]  # of each command
    environment: dict[str, str]
    library: Path

    def build(self) -> str:
        return hashlib.sha256(self.library.read_bytes()).hexdigest()[:12]


def library_of(manifest: Path) -> Path:
    return manifest.parent / str(json.loads(manifest.read_text())["ICD"]["library_path"])


def shoal(target: str, options: Sequence[str]) -> Driver:
    prefix = [str(SHOAL), "exec", "-t", target, *options, "--"]
    manifest = output_of(*prefix, "printenv", "VK_DRIVER_FILES").strip()
    return Driver("".join([target, *options]), prefix, {}, library_of(Path(manifest)))


def lavapipe() -> Driver:
    if not LAVAPIPE_MANIFEST.exists():
        stop(f"no lavapipe in {PEERS}; `bench/peers/setup-radv lavapipe` unpacks it")
    environment = {"VK_DRIVER_FILES": str(LAVAPIPE_MANIFEST), "LD_LIBRARY_PATH": str(PEERS / "mesa-lib")}
    environment["LIBGL_ALWAYS_SOFTWARE"] = "1"  # or Zink passes over a device of the CPU type
    return Driver("lavapipe", [], environment, library_of(LAVAPIPE_MANIFEST))
