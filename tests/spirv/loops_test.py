"""Variables in loops: those that die at their last read, and very many of them with very many breaks."""
import sys
import unittest
from pathlib import Path

import kernel

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "cli"))
from harness import CommandTest  # noqa: E402

LANES, ROUNDS, MASK = 64, 3, 0xFFFFFFFF
EXITS = ["break", "break", "continue", "break", "return"]


def exit_at(step):
    return EXITS[step % len(EXITS)]


def many_exits(steps, variables):
    """Each step changes a variable, and lets the lanes that it picks out leave."""
    declarations = "".join(f"uint v{i} = {i}u;" for i in range(variables))
    body = "".join(
        f"x = x * 5u + v{i % variables}; v{i % variables} = x; if ((x >> 9) % 199u == 0u) {exit_at(i)};"
        for i in range(steps)
    )
    total = "".join(f"x = x * 3u + v{i};" for i in range(variables))
    return f"""uint x = lane; {declarations}
        for (uint n = 0u; n < uint(given[0]); n++) {{ {body} }}
        {total} answers[lane] = x + 1ul;"""


def many_exits_answer(lane, steps, variables):
    x, v = lane, list(range(variables))
    for _ in range(ROUNDS):
        taken = None
        for i in range(steps):
            x = v[i % variables] = (x * 5 + v[i % variables]) & MASK
            if (x >> 9) % 199 == 0:
                taken = exit_at(i)
                break
        if taken == "return":
            return 0
        if taken == "break":
            break
    for value in v:
        x = (x * 3 + value) & MASK
    return x + 1


class Loops(CommandTest):
    def check(self, body, expected):
        for flags, answers in kernel.run(LANES, body, [ROUNDS], 1, kernel.setups()):
            self.assertEqual([answer for answer, in answers], expected, flags)

    def read(self, body):
        source = f"""{kernel.HEAD}layout(local_size_x = 64) in;
            void main() {{ uint lane = gl_LocalInvocationIndex; {body} }}"""
        self.write("k.comp", source)
        self.tool("glslangValidator", "--target-env", "vulkan1.2", "--quiet", "k.comp", "-o", "k.spv")
        return self.shoal("compile", "k.spv", "--emit", "ir")

    def test_lanes_leave_a_loop_that_funnels_its_breaks(self):
        self.check(many_exits(120, 100), [many_exits_answer(lane, 120, 100) for lane in range(LANES)])

    def test_only_a_loop_with_many_breaks_and_variables_funnels_them(self):
        def breaks(variables):
            tests = "".join(
                f"x = x * 5u + v{i % variables}; v{i % variables} = x; if (x == {i}u) break;"
                for i in range(100)
            )
            declarations = "".join(f"uint v{i} = lane;" for i in range(variables))
            body = f"uint x = lane; {declarations} while (x != 999u) {{ {tests} }} answers[lane] = x;"
            return self.read(body).count("break_if")

        self.assertGreaterEqual(breaks(4), 101)
        self.assertLess(breaks(300), 20)

    def test_a_variable_goes_round_a_loop_after_its_last_read(self):
        body = """uint carried = 1u, sum = 0u;
            for (uint i = 0u; i < uint(given[0]); i++) {
                for (uint k = 0u; k < uint(given[0]); k++) {
                    sum += carried;
                    if (k == lane % 4u) carried = sum;
                }
                if (i == lane % 3u) carried = 7u;
            }
            answers[lane] = sum;"""

        def answer(lane):
            carried, total = 1, 0
            for i in range(ROUNDS):
                for k in range(ROUNDS):
                    total += carried
                    carried = total if k == lane % 4 else carried
                carried = 7 if i == lane % 3 else carried
            return total

        self.check(body, [answer(lane) for lane in range(LANES)])


if __name__ == "__main__":
    unittest.main()
