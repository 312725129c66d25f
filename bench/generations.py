#!/usr/bin/env python3
"""Prints one row for each target: shoal's code beside Mesa's, as compare.py --quick has it."""

from __future__ import annotations

import sys

from compare import HEADLINE, measure, summary
from tools import corpus_parser, corpus_shaders, print_table, stop


def main() -> int:
    parser = corpus_parser(__doc__)
    parser.set_defaults(target="gfx803,gfx900,gfx1010,gfx1100,a630,a750")
    arguments = parser.parse_args()
    shaders = corpus_shaders(arguments.only, arguments.no_images, arguments.step)
    table = []
    for target in arguments.target.split(","):
        rows = {row[target]: row for row in summary(measure(target, shaders, 0))}
        if HEADLINE not in rows or "vertex" not in rows:
            stop(f"{target}: no fragment shader or no vertex shader was compared", 1)
        figures = {column: rows[HEADLINE][column] for column in ("shaders", "ratio", "occupancy", "spills")}
        table.append({"Target": target, **figures, "vertex ratio": rows["vertex"]["ratio"]})
    print_table(table)
    return 0


if __name__ == "__main__":
    sys.exit(main())
