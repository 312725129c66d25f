"""The project's own AmberScript tests pass on the interpreter and on every target."""
import sys
import tempfile

import run_amber

with tempfile.TemporaryDirectory() as cache:
    common = [str(run_amber.ROOT / "tests/amber"), "--cache", cache]
    sys.exit(
        run_amber.main([*common, "-t", "all", "--", "--validate"])
        | run_amber.main([*common, "-t", "ir", "--", "--validate", "-O0"])
        | run_amber.main([*common, "-t", "ir", "--without-run"])
    )
