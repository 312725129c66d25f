"""ggml's test-backend-ops, which compares each op with its CPU back end. A case is OP(PARAMETERS)."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from math import prod

from suites.cases import CLIENTS, Batch, Status, Suite
from suites.drivers import lavapipe
from tools import output_of

PROGRAM = str(CLIENTS / "bin/test-backend-ops")
VERDICTS: dict[str, Status] = {"OK": "pass", "FAIL": "fail", "not supported": "skip"}
VERDICT = re.compile(r"\): (?:.*\x1b\[1;3\dm)?(OK|FAIL|not supported)\b")

# Where an op's largest tensor does not tell its work: the parameters whose product does.
FACTORS = {
    "MUL_MAT_ID": "m n k n_used",
    "MUL_MAT": "m n k bs nr",
    "OUT_PROD": "m n k bs nr",
    "FLASH_ATTN_EXT": "hsk nh nr23 kv nb",
    "LIGHTNING_INDEXER": "hsk nh kv nb ns",
    "CONV_3D": "N IC ID IH IW OC KD KH KW",
    "GET_ROWS": "n m be1 be2",
    "SSM_SCAN": "d_state head_dim n_head n_seq_tokens n_seqs",
    "RWKV": "head_count head_size head_size n_seq_tokens",
    "GATED_LINEAR_ATTN": "head_count head_size head_size n_seq_tokens",
    "GATED_DELTA_NET": "head_count head_size head_size n_seq_tokens n_seqs v_repeat",
    "DSV4": "n_embd n_hc n_tokens",
    "COL2IM_1D": "K OC T_in",
}
TOP_K_TILE = 1024  # each of its passes keeps k of so many elements


def numbers_of(case: str) -> dict[str, list[int]]:
    pairs = re.findall(r"(\w+)=(\d+(?=[,)])|\[[\d,]+\])", case)
    return {name: [int(number) for number in re.findall(r"\d+", value)] for name, value in pairs}


def supported_by(backend: str) -> list[str]:
    text = output_of(PROGRAM, "support", "-b", backend, "--output", "csv", **lavapipe().environment)
    rows = csv.DictReader(io.StringIO(text))
    return [f"{row['op_name']}({row['op_params']})" for row in rows if row["supported"] == "1"]


class Ggml(Suite):
    name = "ggml"
    part = "trixie"
    version_file = "trixie/VERSIONS"
    default_per_group = 30

    def list_cases(self) -> list[str]:
        """Those that ggml's Vulkan back end takes on lavapipe, and its CPU back end has a reference for."""
        with_reference = set(supported_by("CPU"))
        return [case for case in supported_by("Vulkan0") if case in with_reference]

    def group(self, case: str) -> str:
        return case.partition("(")[0]

    def size(self, case: str) -> int:
        """About the multiply-adds of a product or convolution; else the elements of the largest tensor."""
        op, numbers = self.group(case), numbers_of(case)

        def product(names: str) -> int:
            return prod(prod(numbers.get(name, [1])) for name in names.split())

        for prefix, names in FACTORS.items():
            if op.startswith(prefix):
                return product(names)
        largest = max((prod(shape) for name, shape in numbers.items() if name.startswith("ne")), default=1)
        if op == "TOP_K" and numbers["k"][0] < TOP_K_TILE:
            return largest * TOP_K_TILE // (TOP_K_TILE - numbers["k"][0])
        if "ne_kernel" not in numbers:
            return largest * product("nr nr23")
        width, height, depth, outputs = numbers["ne_kernel"]
        if op.startswith("CONV_TRANSPOSE"):
            outputs = depth if op.endswith("2D") else 1
        elif op.startswith("IM2COL") or op.endswith("_DW"):
            outputs = depth if op.endswith("3D") else 1
        is_1d = op == "CONV_1D_DW" or numbers.get("is_2D") == [0]
        taps = width * (1 if is_1d else height) * outputs
        return product("ne_input") * taps // max(1, product("stride0 stride1 s0 s2"))

    def batch(self, cases: Sequence[str]) -> Batch:
        return Batch(["stdbuf", "-oL", PROGRAM, "-b", "Vulkan0", "-o", ",".join(cases)], len(cases))

    def status_in(self, line: str, case: str) -> Status | None:
        """A few cases stand twice in the suite. A repeat may come in any later case's turn, and if it fails,
        so does that case."""
        verdict = VERDICT.search(line)
        if not verdict or (case not in line and verdict[1] != "FAIL"):
            return None
        return VERDICTS[verdict[1]]
