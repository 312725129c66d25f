#!/usr/bin/env python3
"""usage: COMMAND | record.py NAME [PAGE]

Copies its input to its output, and into the part that is marked with NAME, of docs/benchmarks.md by default.
"""

import re
import sys
from pathlib import Path

from tools import BENCH, stop

PAGE = BENCH.parent / "docs/benchmarks.md"


def replace_part(page: Path, name: str, body: str) -> None:
    marked = re.compile(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)")
    text, count = marked.subn(lambda part: f"{part[1]}\n{body}\n\n{part[2]}", page.read_text())
    if not count:
        stop(f"{page.name} has no part marked {name}")
    page.write_text(text)


def main(name: str, page: Path) -> None:
    text = sys.stdin.read()
    print(text, end="")
    if not text:
        stop(f"nothing to record as {name}")
    body = text.strip("\n")
    replace_part(page, name, body if text.startswith("|") else f"```text\n{body}\n```")


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]) if sys.argv[2:] else PAGE)
