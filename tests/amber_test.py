"""The project's own AmberScript tests pass on the interpreter and on every generation of chip."""
import sys
import tempfile

import run_amber

# One chip of each generation.
TARGETS = "ir,gfx803,gfx900,gfx1010,gfx1030,gfx1100,a630,a660,a750"

with tempfile.TemporaryDirectory() as cache:
    common = [str(run_amber.ROOT / "tests/amber"), "--cache", cache]
    sys.exit(
        run_amber.main([*common, "-t", TARGETS, "--", "--validate"])
        | run_amber.main([*common, "-t", "ir", "--", "--validate", "-O0"])
        | run_amber.main([*common, "-t", "ir", "--", "--validate", "--check"])
        | run_amber.main([*common, "-t", "ir", "--without-run"])
    )
