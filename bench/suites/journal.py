"""Case lists and results, kept under the peers' prefix so that neither is worked out twice."""

from __future__ import annotations

import hashlib
import json
import os
from pathlib import Path

from suites.cases import CLIENTS, Result, Suite
from tools import PEERS, SKIPPED, stop

FORMAT = 1  # part of the folder's name: a new format starts afresh


def folder_of(suite: Suite) -> Path:
    version = CLIENTS / suite.version_file
    if not version.exists():
        stop(f"skipped: no {suite.name} in {CLIENTS}; run bench/clients/setup-clients {suite.part}", SKIPPED)
    digest = hashlib.sha256(version.read_bytes()).hexdigest()[:12]
    folder = PEERS / "suites" / f"{suite.name}-{FORMAT}-{digest}"
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cases_of(suite: Suite) -> list[str]:
    kept = folder_of(suite) / "cases"
    if not kept.exists():
        cases = dict.fromkeys(suite.list_cases()) or stop(f"{suite.name} lists no cases", 1)
        new = kept.with_suffix(f".{os.getpid()}")
        new.write_text("".join(f"{case}\n" for case in cases))
        new.replace(kept)
    return kept.read_text().split("\n")[:-1]


class Journal:
    """One driver's results in one suite, a line of JSON each. Several runs may append at once."""

    def __init__(self, suite: Suite, driver: str):
        self.path = folder_of(suite) / f"{driver}.jsonl"

    def add(self, build: str, case: str, result: Result) -> None:
        entry = {"case": case, "build": build, "status": result.status, "timed_out": result.timed_out}
        with self.path.open("ab", buffering=0) as file:
            file.write(json.dumps(entry | {"log": result.log}).encode() + b"\n")

    def results(self, build: str | None) -> dict[str, Result]:
        """The latest of each case, from one build or any. Timeouts are left out: a busy machine has them."""
        results = {}
        for line in self.path.read_text().splitlines() if self.path.exists() else ():
            try:
                entry = json.loads(line)
            except json.JSONDecodeError:  # cut short by a full disk
                continue
            if build in (None, entry["build"]):
                results[entry["case"]] = Result(entry["status"], entry["log"], entry["timed_out"])
        return {case: result for case, result in results.items() if not result.timed_out}
