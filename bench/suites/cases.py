"""What the runner knows of any suite, and the seeded choice of its cases."""

from __future__ import annotations

import hashlib
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from tools import PEERS

CLIENTS = PEERS / "clients"
Status = Literal["pass", "fail", "skip"]


@dataclass(frozen=True)
class Result:
    status: Status
    log: str = ""
    timed_out: bool = False


@dataclass(frozen=True)
class Batch:
    """A process that runs its cases in the order given, and reports on each before it starts the next."""

    command: list[str]
    count: int  # how many of the cases that were offered it takes


class Suite(ABC):
    name: str
    part: str  # of bench/clients/setup-clients
    version_file: str  # under CLIENTS; lists and results are kept for as long as its text stays the same
    default_per_group: int | None = None
    leaks_state = False  # from one case to the next, so a wrong result counts only at the start of a process

    @abstractmethod
    def list_cases(self) -> list[str]:
        """In the suite's own order."""

    @abstractmethod
    def group(self, case: str) -> str:
        """The op, test file or folder."""

    @abstractmethod
    def batch(self, cases: Sequence[str]) -> Batch:
        """For as many of the first cases as one process can take."""

    @abstractmethod
    def status_in(self, line: str, case: str) -> Status | None:
        """The running case's result, if this line of output gives it."""

    def ends_process(self, result: Result) -> bool:
        """Whether the next case needs a new process. After a failure the device may be lost."""
        return result.status == "fail"

    def size(self, case: str) -> int:
        return 0


def rank(case: str, seed: int) -> float:
    """In [0, 1). It depends on no other case, so that a smaller sample is part of every larger one."""
    return int.from_bytes(hashlib.sha256(f"{seed} {case}".encode()).digest()[:6], "big") / 2**48


def sample(suite: Suite, cases: list[str], fraction: float, per_group: int | None, seed: int) -> list[str]:
    ranks = {case: rank(case, seed) for case in cases}
    taken: Counter[str] = Counter()
    chosen = set()
    for case in sorted((case for case in cases if ranks[case] < fraction), key=ranks.__getitem__):
        taken[suite.group(case)] += 1
        if per_group is None or taken[suite.group(case)] <= per_group:
            chosen.add(case)
    return [case for case in cases if case in chosen]
