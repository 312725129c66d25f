"""shoal report, as headless Chromium shows it."""
import html
import json
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, CommandTest

MARKUP = "</script><img src=x id=injected> <!-- & @DATA@"
# Runs after the page's own script, acts as a reader would, and leaves what it saw in the document.
PROBE = """<script>
const all = selector => [...document.querySelectorAll(selector)];
const texts = selector => all(selector).map(element => element.textContent);
const seen = {name: texts("#name")[0], source: texts("#source .text"), injected: all("img").length,
              costliest: texts("#costliest .text")[0], occupancy: texts("#occupancy")[0],
              steps: all("#chart .step").length, divergent: all("#graph rect.divergent").length};
all("#costliest .row")[0].click();
seen.chosen = texts("#assembly .chosen .text");
seen.cost = texts("#source .chosen .cost")[0];
all("#assembly .row").find(row => row.textContent.includes("v_fract"))
  .dispatchEvent(new MouseEvent("mouseover", {bubbles: true}));
seen.hovered = texts("#source .hover .text");
all("#targets button")[1].click();
seen.other = texts("#assembly-title")[0];
seen.otherChosen = texts("#assembly .chosen .text");
document.body.replaceChildren(`SEEN ${JSON.stringify(seen)} SEEN`);
</script>"""


class ReportTest(CommandTest):
    def test_page(self):
        source = (ROOT / "examples/spheres.frag").read_text() + f"// {MARKUP}\n"
        name = self.write("<img src=x>.frag", source)
        self.shoal("report", name, "-t", "gfx1030,a660", "-o", "page.html")
        page = Path("page.html").read_text()
        self.assertNotRegex(page, r"<\w+ [^>]*(src|href)=")
        self.write("probed.html", page + PROBE)
        browser = subprocess.run(
            [
                "chromium",
                "--headless",
                "--no-sandbox",
                "--disable-gpu",
                "--disable-background-networking",
                "--host-resolver-rules=MAP * ~NOTFOUND",
                f"--user-data-dir={Path.cwd()}/profile",
                "--dump-dom",
                Path("probed.html").absolute().as_uri(),
            ],
            capture_output=True,
            text=True,
            timeout=120,
            check=True,
        )
        seen = json.loads(html.unescape(re.search(r"SEEN (\{.*\}) SEEN", browser.stdout)[1]))

        self.assertEqual((seen["name"], seen["source"], seen["injected"]), (name, source.splitlines(), 0))
        self.assertRegex(seen["costliest"], "^float ripple")
        self.assertEqual(sum("v_sin" in text for text in seen["chosen"]), 3)
        self.assertEqual(seen["cost"], str(len(seen["chosen"])))
        self.assertEqual(seen["hovered"], ["    vec3 cell = fract(p) - 0.5;"])
        self.assertRegex(seen["occupancy"], "^16 waves of 64 .*the most")
        self.assertTrue(seen["steps"] and seen["divergent"])
        self.assertEqual(seen["other"], "Assembly for a660")
        self.assertEqual(sum("sin " in text for text in seen["otherChosen"]), 3)


if not shutil.which("chromium"):
    print("skipped: chromium is not installed")
    sys.exit(77)
unittest.main()
