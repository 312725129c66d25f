"""bench/suite.py samples, survives crashes, resumes and judges. A script stands in for ggml's program."""
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# A case's op says what it does on shoal. Lavapipe passes all but NEITHER.
STAND_IN = r"""
import os, re, sys, time
here = os.path.dirname(__file__)
if sys.argv[1] == "support":
    print("op_name,op_params,supported")
    for case in open(here + "/cases").read().split():
        print('%s,"%s",1' % re.fullmatch(r"(\w+)\((.*)\)", case).groups())
    sys.exit()
driver = "lavapipe" if "lvp" in os.environ["VK_DRIVER_FILES"] else "shoal"
status = 0
for case, op in re.findall(r"((\w+)\(.*?\))", sys.argv[-1]):
    with open(here + "/ran", "a") as ran:
        print(driver, case, file=ran)
    op = op if driver == "shoal" or op == "NEITHER" else "GOOD"
    if op == "CRASH":
        os.kill(os.getpid(), 9)
    if op == "HANG":
        time.sleep(600)
    if op == "SILENT":
        sys.exit()
    if op == "LOST":
        print("shoal: the simulator stopped", flush=True)
    status |= op == "LATE"
    words = {"WRONG": "\33[1;31mFAIL\33[0m", "ABSENT": "not supported", "NEITHER": "not supported"}
    print(f"  {case}:", words.get(op, "\33[1;32mOK\33[0m"), flush=True)
sys.exit(status)
"""


def cases(op, count):
    return [f"{op}(ne=[{size},2])" for size in range(1, count + 1)]


class SuiteTest(unittest.TestCase):
    def setUp(self):
        self.peers = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.write("clients/trixie/VERSIONS", "1")
        self.write("icd/lvp.json", '{"ICD": {"library_path": "lvp.json"}}')
        self.write("clients/bin/test-backend-ops", f"#!{sys.executable} -S\n{STAND_IN}").chmod(0o755)
        self.expected = self.write("expected.toml", "")

    def write(self, name, text):
        path = self.peers / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def offer(self, *names):
        self.write("clients/bin/cases", "\n".join(names))

    def suite(self, *words, status=0, suite="ggml"):
        self.ran = self.write("clients/bin/ran", "")
        command = [sys.executable, "-B", ROOT / "bench/suite.py", suite, "--expected", self.expected, *words]
        environment = os.environ | {"SHOAL_PEERS": str(self.peers)}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        self.errors = done.stderr
        return done.stdout

    def counts(self, output):
        names, _, values = ([c.strip() for c in r.split("|")] for r in output.splitlines() if "|" in r)
        return dict(zip(names, values))

    def test_a_smaller_sample_is_part_of_a_larger(self):
        self.offer(*cases("GOOD", 300), *cases("OTHER", 2))
        few, tenth, half, reseeded = (
            set(self.suite("--list", *words.split()).split())
            for words in ("-f 0.5 -n 3", "-f 0.1 -n 999", "-f 0.5 -n 999", "-f 0.5 -n 999 -s 2")
        )
        self.assertLess(tenth, half)
        self.assertLess(few, half)
        self.assertEqual(sum("GOOD" in case for case in few), 3)
        self.assertAlmostEqual(len(half), 151, delta=30)
        self.assertNotEqual(half, reseeded)
        self.assertEqual(len(self.suite("--list").split()), 32)

    def test_size_rules_cases_out_and_says_so(self):
        small, large = (f"MUL_MAT(m=8,n=8,k=8,bs=[{batches},1],nr=[1,1])" for batches in (1, 2))
        self.offer(small, large, "BIG(ne=[513,1])")
        self.assertEqual(self.suite("--list", "--max-size", "512").split(), [small])
        self.assertIn("2 of 3 cases are larger than 512, among them all of BIG", self.errors)

    def test_a_failure_of_any_kind_costs_only_its_case(self):
        bad = ["CRASH", "WRONG", "SILENT", "LOST", "LATE"]
        self.offer(*(f"{name}(n={n})" for n, op in enumerate(bad) for name in ("GOOD", op)))
        output = self.suite(status=1)
        failed = [line for line in output.splitlines() if line.startswith("fail")]
        self.assertEqual(failed, [f"fail: {op}(n={n}) (lavapipe: pass)" for n, op in enumerate(bad)])
        self.assertEqual(self.counts(output)["Pass"], "5")

    def test_a_timeout_is_tried_again(self):
        self.offer("HANG(n=1)")
        for _ in range(2):
            self.assertIn("no result in 0.2 seconds", self.suite("--timeout", "0.2", status=1))
            self.assertIn("gfx1030: 1 of 1 to run", self.errors)

    def test_results_are_kept_for_each_target(self):
        self.offer(*cases("GOOD", 4))
        self.suite("-k", r"\[[12],")
        self.assertEqual(self.counts(self.suite("-j", "2"))["Pass"], "4")
        rest = [f"{driver} {case}" for driver in ("lavapipe", "shoal") for case in cases("GOOD", 4)[2:]]
        self.assertEqual(sorted(self.ran.read_text().splitlines()), rest)
        self.suite("-t", "a660")
        self.assertEqual(self.ran.read_text().split()[::2], ["shoal"] * 4)

    def test_another_builds_results_stand_only_on_request(self):
        self.offer("GOOD(n=1)", "WRONG(n=1)")
        self.suite(status=1)
        journal = next(self.peers.glob("suites/*/gfx1030.jsonl"))
        older = journal.read_text().replace('"build": "', '"build": "old')
        for reuse, runs in ("build", 2), ("passes", 1):
            journal.write_text(older)
            self.suite("--reuse", reuse, status=1)
            self.assertEqual(self.ran.read_text().count("shoal"), runs)

    def test_running_nothing_fails(self):
        self.offer("NEITHER(n=1)")
        self.suite(status=1)
        self.assertIn("no case passed", self.errors)
        self.suite("-k", "nothing", status=1)
        self.suite(suite="webgpu", status=77)

    def test_skips_count_against_the_share_unless_the_chip_lacks_a_feature(self):
        self.offer(*cases("GOOD", 18), "ABSENT(n=1)", "NEITHER(n=1)")
        counts = self.counts(self.suite("--lavapipe", "rest", status=1))
        self.assertEqual((counts["Lavapipe passes"], counts["Of those, run"]), ("19", "94.7%"))
        self.assertEqual(self.ran.read_text().count("lavapipe"), 2)
        self.expected.write_text('[[lacks]]\nsuite = "ggml"\ncause = "none"\nlog = "not supported"')
        counts = self.counts(self.suite())
        self.assertEqual((counts["Chip lacks"], counts["Other skips"]), ("1", "1"))

    def test_expected_failures(self):
        self.offer(*cases("GOOD", 2), "WRONG(n=1)")
        rule = '[[failure]]\nsuite = "ggml"\ncause = "why"\ntargets = "gfx10"\ncases = "%s"\n'
        self.expected.write_text(rule % "WRONG")
        self.assertEqual(self.counts(self.suite())["Expected to fail"], "1")
        self.suite("-t", "a660", status=1)
        self.expected.write_text(rule % "WRONG|2,2")
        self.assertIn("unexpected pass: GOOD(ne=[2,2])", self.suite(status=1))


if __name__ == "__main__":
    unittest.main()
