"""shoal diff: totals, gates, and CSV as spreadsheets save it."""
import unittest

from harness import CommandTest

HEADER = "file,stage,target,wave,instructions,spills,waves,error\n"
BEFORE = (
    HEADER
    + """a.spv,compute,gfx1030,64,1200,0,16,
"b, c.spv",compute,gfx1030,64,800,0,8,
d.spv,compute,gfx1030,,,,,word 5: unsupported
"""
)
AFTER = (
    HEADER
    + """d.spv,compute,gfx1030,64,5000,0,4,
"b, c.spv",compute,gfx1030,64,1000,2,4,
a.spv,compute,gfx1030,64,1100,0,16,
new.spv,compute,gfx1030,64,9,0,16,
"""
)


class DiffTest(CommandTest):
    def arguments(self, before=BEFORE, after=AFTER):
        return "diff", self.write("before.csv", before), self.write("after.csv", after)

    def test_totals_cover_what_compiled_on_both_sides(self):
        lines = [" ".join(line.split()) for line in self.shoal(*self.arguments()).splitlines() if line]
        self.assertEqual(
            lines,
            [
                "2 compiled both before and after",
                "before after change helped hurt",
                "instructions 2000 2100 +5.00% 1 1",
                "spills 0 2 new 0 1",
                "waves 24 20 -16.67% 0 1",
                "Worst regressions in instructions:",
                "800 1000 +25.00% b, c.spv (gfx1030)",
                "Worst regressions in spills:",
                "0 2 new b, c.spv (gfx1030)",
                "Worst regressions in waves:",
                "8 4 -50.00% b, c.spv (gfx1030)",
                "Now compile: 1",
                "d.spv (gfx1030)",
                "Only after: 1",
                "new.spv (gfx1030)",
            ],
        )

    def test_gates(self):
        command = *self.arguments(), "--fail-above"
        self.shoal(*command, "instructions=5")
        self.shoal(*command, "waves=17%")
        self.refuses(1, "instructions went from 2000 to 2100", *command, "instructions=4.9")
        self.refuses(1, "waves went from 24 to 20", *command, "waves=16")
        self.refuses(1, "spills went from 0 to 2", *command, "spills=1000")
        self.refuses(1, "need the column vgprs", *command, "vgprs=1")
        self.refuses(2, "'speed' is not one of", *command, "speed=1")
        self.refuses(2, "COLUMN=PERCENT", *command, "instructions=nan")

    def test_a_new_failure_fails_any_gate(self):
        command = self.arguments(AFTER, BEFORE)
        self.assertIn("d.spv (gfx1030): word 5: unsupported", self.shoal(*command))
        self.refuses(1, "1 no longer compiles", *command, "--fail-above", "instructions=50")

    def test_folders_with_other_names_are_paired(self):
        rows = "{0}/a.spv,compute,a660,64,{1},0,1,\n{0}/x/a.spv,compute,a660,64,7,0,1,\n"
        output = self.shoal(
            *self.arguments(HEADER + rows.format("old", 13), HEADER + rows.format("new/er", 3))
        )
        self.assertRegex(output, r"different paths(.|\n)*instructions +20 +10 +-50.00% +1 +0")

    def test_saved_again(self):
        expected = self.shoal(*self.arguments())
        semicolons = BEFORE.replace(",", ";").replace("b; c", "b, c")
        for name, text in {
            "Excel": "\ufeff" + BEFORE.replace("\n", "\r\n"),
            "old Mac": BEFORE.replace("\n", "\r"),
            "semicolons": "sep=;\n" + semicolons.replace("1200", "1.200").replace("800", "800,00"),
            "tabs": semicolons.replace(";", "\t").replace("1200", "1\u202f200"),
            "separators": BEFORE.replace("1200", '"1,200.00"').replace(",16,", ",16.000,"),
            "title and total": "Run 7,,,\n,,,\n" + BEFORE + ",,,,,,,\nTotal,,,,2000,0,24,\n",
            "retyped header": BEFORE.replace(HEADER, HEADER.title().replace(",", ", ")),
            "joined files": BEFORE.replace("d.spv", HEADER + "d.spv"),
            "trailing cells cut": BEFORE.replace(",\n", "\n").rstrip(),
        }.items():
            with self.subTest(name):
                self.assertEqual(self.shoal(*self.arguments(text)), expected)

    def test_what_cannot_be_read_is_named(self):
        for message, text in {
            "no header": "a,b\n1,2\n",
            "no rows": HEADER,
            "UTF-16": BEFORE.encode("utf-16"),
            "row 2: instructions '1.2E.03' has been rounded": BEFORE.replace("1200", "1.2E+03"),
            "row 2: instructions '12.5' is not a whole": BEFORE.replace("1200", "12.5"),
            "row 2: instructions '' is not a whole": BEFORE.replace("1200", ""),
            "row 2: instructions '1.000' could have": BEFORE.replace(",", ";").replace("1200", "1.000"),
            "row 2 has more cells": BEFORE.replace("1200,0,16,", "1,200,0,16,x"),
            "rows 2 and 5 are both a.spv": BEFORE + "a.spv,compute,gfx1030,64,1,0,16,\n",
            "row 2: no target": BEFORE.replace("gfx1030", "", 1),
        }.items():
            with self.subTest(message):
                self.refuses(1, f"before.csv: .*{message}", *self.arguments(text))
        self.refuses(1, "no shader and target in common", *self.arguments(BEFORE.replace("gfx1030", "a660")))


unittest.main()
