"""The README and the manual are true.

Each page's `sh` blocks run in order, in a folder with examples/, include/ and build/.
Each `ir` block must validate, and
each link must lead somewhere. A command that builds or installs shoal, or needs the corpus, stands in a
`console` block; its program, Make goal and flags are checked to exist.
"""
import itertools
import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, SHOAL, CommandTest

PAGES = [page for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))) if page.exists()]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text())


class DocsTest(CommandTest):
    def test_commands_run(self):
        env = {**os.environ, "PATH": f"{SHOAL.parent}:{os.environ['PATH']}"}
        for page in PAGES:
            with self.subTest(page.name):
                shutil.copytree(ROOT / "examples", f"{page.stem}/examples")
                Path(page.stem, "build").symlink_to(SHOAL.parent)
                Path(page.stem, "include").symlink_to(ROOT / "include")
                done = subprocess.run(
                    ["bash", "-euxo", "pipefail", "-c", "".join(blocks(page, "sh"))],
                    cwd=page.stem,
                    env=env,
                    capture_output=True,
                    text=True,
                    errors="replace",
                    check=False,
                )
                self.assertEqual(done.returncode, 0, done.stderr[-1000:])

    def test_other_commands_exist(self):
        for page in PAGES:
            for line in re.findall(r"(?m)^\$ (.*)", "".join(blocks(page, "console"))):
                program, *words = shlex.split(line, comments=True)
                with self.subTest(line):
                    if program == "make":
                        self.tool("make", "--dry-run", *words, cwd=ROOT, env={"PATH": os.environ["PATH"]})
                    elif program.startswith(("bench/", "tests/", "scripts/", ".ci/")):
                        own = itertools.takewhile(lambda word: word != "--", words)
                        for flag in (word.split("=")[0] for word in own if word.startswith("--")):
                            self.assertIn(flag, self.tool(sys.executable, "-B", ROOT / program, "--help"))
                        self.assertTrue(os.access(ROOT / program, os.X_OK))
                    else:
                        self.assertNotIn("shoal", program, "put it in a sh block, so that it is run")

    def test_ir_validates(self):
        for text in (text for page in PAGES for text in blocks(page, "ir")):
            self.shoal("opt", "-", input=text.encode())

    def test_links(self):
        for page in PAGES:
            prose = re.sub(r"(?ms)^```.*?^```|`[^`]*`", "", page.read_text())
            for link in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
                self.assertTrue((page.parent / link).exists(), f"{page.name} links to {link}")


unittest.main()
