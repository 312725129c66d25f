#!/usr/bin/env python3
"""usage: COMMAND | record.py NAME

Copies its input to its output, and into the part of docs/benchmarks.md that is marked with NAME.
"""

import re
import sys

from tools import BENCH, stop

PAGE = BENCH.parent / "docs/benchmarks.md"


def main(name: str) -> None:
    text = sys.stdin.read()
    print(text, end="")
    body = text.strip("\n") if text.startswith("|") else "\n".join(("```text", text.strip("\n"), "```"))
    marked = re.compile(rf"(?s)(<!-- {name} -->\n).*?(<!-- end -->)")
    page, count = marked.subn(lambda part: f"{part[1]}\n{body}\n\n{part[2]}", PAGE.read_text())
    if not count or not text:
        stop(f"nothing to record as {name}")
    PAGE.write_text(page)


if __name__ == "__main__":
    main(sys.argv[1])
