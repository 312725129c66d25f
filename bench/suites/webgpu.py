"""The WebGPU conformance suite's shader,execution tests, on Dawn. A case is a query."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from suites.cases import CLIENTS, Batch, Result, Status, Suite
from tools import output_of

COMMAND = ["node", str(Path(__file__).with_name("webgpu_cases.js")), str(CLIENTS / "webgpu")]
ROOT = "webgpu:shader,execution,"
TEXTURES = "expression/call/builtin/texture"
VERDICTS: dict[str, Status] = {"pass": "pass", "warn": "fail", "fail": "fail", "skip": "skip"}


class WebGpu(Suite):
    part = "webgpu"
    version_file = "webgpu/VERSION"

    def __init__(self, textures: bool):
        self.name = "webgpu-textures" if textures else "webgpu"
        self.textures = textures

    def list_cases(self) -> list[str]:
        folder = CLIENTS / "webgpu/src/webgpu/shader/execution"
        names = sorted(str(f.relative_to(folder)).removesuffix(".spec.ts") for f in folder.rglob("*.spec.ts"))
        chosen = [name for name in names if name.startswith(TEXTURES) == self.textures]
        text = output_of(*COMMAND, "list", *(f"{ROOT}{name.replace('/', ',')}:*" for name in chosen))
        return [line.removeprefix(ROOT) for line in text.split("\n") if line.startswith(ROOT)]

    def group(self, case: str) -> str:
        return case.partition(":")[0]

    def batch(self, cases: Sequence[str]) -> Batch:
        return Batch([*COMMAND, "run", *(ROOT + case for case in cases)], len(cases))

    def status_in(self, line: str, case: str) -> Status | None:
        words = line.rstrip("\n").split(" ", 2)
        return VERDICTS.get(words[1], "fail") if words[::2] == ["RESULT", ROOT + case] else None

    def ends_process(self, result: Result) -> bool:
        """The suite replaces a lost device by itself."""
        return False
