"""The drivers of tests/ and bench/ fail when they have checked nothing."""
import os
import subprocess
import sys
import unittest
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "cli"))
from harness import ROOT, SHOAL, CommandTest  # noqa: E402

SCRIPT = (ROOT / "examples/saxpy.amber").read_text()


class DriversTest(CommandTest):
    def ends(self, status, pattern, driver, *arguments, **variables):
        runner = ["bash"] if driver.endswith(".sh") else [sys.executable, "-B"]
        done = subprocess.run(
            [*runner, ROOT / driver, *arguments],
            env={**os.environ, "SHOAL": str(SHOAL), **variables},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        self.assertRegex(done.stdout, pattern)
        self.assertEqual(done.returncode, status, done.stdout)

    def stand_in(self, text):
        Path(self.write("stand-in", f"#!/bin/sh\n{text}\n")).chmod(0o755)
        return os.path.abspath("stand-in")

    def test_run_amber(self):
        self.write("scripts/a.amber", SCRIPT + "\n# SKIP a6: for this test\n")
        os.mkdir("empty")
        run = "tests/run_amber.py", "scripts"
        self.ends(0, "1 passed", *run, "--shoal", self.stand_in("exit 0"))
        self.ends(1, "no script in absent", *run, "absent")
        self.ends(1, "no script in empty", *run, "empty")
        self.ends(1, "no script ran on ir", *run, "-k", "nothing")
        self.ends(1, "no script ran on a660", *run, "-t", "ir,a660", "--shoal", self.stand_in("exit 0"))
        self.ends(1, "timed out", *run, "--timeout", "0", "--shoal", self.stand_in("exec sleep 9"))
        self.ends(1, "1 failed", *run, "--without-run", "--shoal", self.stand_in("echo refused; exit 1"))

    def test_run_lines(self):
        self.ends(0, "^ran", "tests/run_lines.sh", self.write("a.test", "RUN: echo ran\n"))
        for text in "", "RUN:\n", "RUN: false | true\n", "RUN: false; true\n":
            with self.subTest(text):
                self.ends(1, "failed|no RUN line", "tests/run_lines.sh", self.write("a.test", text))

    def test_formats(self):
        run = "tests/formats_test.py", "-t", "gfx1030", "--reference", SHOAL, "-k"
        self.ends(1, "0 passed", *run, "nothing")
        refuses = self.stand_in("echo R8_UNORM is not supported >&2; exit 1")
        self.ends(1, "5 failed", *run, "^R8_UNORM", SHOAL=refuses)

    def test_peers(self):
        self.write("peers/radv-26", "")
        self.write("peers/icd/turnip-26.json", "")
        os.mkdir("empty")
        for driver in "tests/peers/run_aco.py", "tests/peers/run_turnip.py":
            self.ends(1, "no folder absent", driver, "absent")
            said = "nothing passed on .*\n.*--damage made no"
            self.ends(1, said, driver, "empty", "--damage", SHOAL_PEERS="peers")

    def test_patterns_that_match_nothing(self):
        self.ends(1, "no mistake matches", "tests/plant_mistakes.py", "no such mistake")
        self.ends(2, "no family matches", "bench/scaling.py", "nothing")

    def test_a_refusal_is_no_measurement(self):
        refuses = self.stand_in(f'exec "{SHOAL}" "$@" --wave 128')
        self.ends(1, "deep_nest on gfx1030", "bench/scaling.py", "deep_nest", "-t", "gfx1030", SHOAL=refuses)


unittest.main()
