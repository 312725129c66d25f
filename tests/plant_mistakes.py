#!/usr/bin/env python3
"""Shows that the tests can fail: plants a known kind of compiler mistake in a copy of the tree, one at a
time, and requires the named test to pass without it and to fail with it.

    tests/plant_mistakes.py [PATTERN]

The copy and its build stay in build-mistakes/. CFLAGS and CMAKE_C_COMPILER_LAUNCHER are honoured.
"""
import filecmp
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COPY = ROOT / "build-mistakes"
RULES = ("rules_test", "build/tests/rules_test")
LOWERINGS = ("lowering_test", "build/tests/lowering_test")
ALLOCATION = ("allocate_test", "build/tests/allocate_test")
FLOAT_CONTROLS = ("shoal", "python3 -B tests/spirv/float_controls_test.py")


def random(target):
    return "shoal_random", f"build/shoal_random --count 150 --stop-after 1 --targets {target}"


# What goes wrong, the file, its right and its wrong text, and the build target and command that must notice.
MISTAKES = [
    (
        "an instruction is moved across a write of the lane mask",
        "src/codegen/schedule/dependences.h",
        "ir_op_info(shader, above->op)->flags & OP_FENCE",
        "!shader",
        random("gfx1030"),
    ),
    (
        "an instruction is merged with a twin under another lane mask",
        "src/ir/builder.c",
        "if (op_flags & OP_PURE)",
        "if (op_flags & OP_PURE || (op_flags & OP_CONVERGENT && tmpl->type.count))",
        ("shoal", "tests/run_amber.py tests/amber/compute -k reconvergence"),
    ),
    (
        "a loop runs with no lane active",
        "src/amd/emit.c",
        "if (plan->branch)\n",
        "if (plan->branch && !(op == AMD_S_CBRANCH_EXECNZ && plan->inverted))\n",
        random("gfx1030"),
    ),
    (
        "a need for helper lanes does not reach earlier code",
        "src/amd/select/fragment.c",
        "amd_write_exec(s, AMD_S_WQM_B32, OPERANDS(exec_operand(s->shader)));",
        "",
        random("gfx1030"),
    ),
    (
        "a fact about a counter outlives the back edge",
        "src/opt/known_bits.c",
        "(before_step ? step : 0)",
        "(before_step ? step : 0) * 0",
        random("ir"),
    ),
    (
        "a pending load is forgotten at the back edge",
        "src/amd/passes/insert_waits.c",
        "if (!header || header->index > block->index) {",
        "if (true) {",
        random("gfx1030"),
    ),
    (
        "more bits of a shift count are read than the IR means",
        "src/lower/arithmetic.c",
        "IR_AND, srcs[i], bits - 1)",
        "IR_AND, srcs[i], 31)",
        LOWERINGS,
    ),
    (
        "an offset is folded into an address although the sum can wrap",
        "src/opt/address.c",
        "return sum.no_wrap || facts_max",
        "return true || facts_max",
        random("gfx1030"),
    ),
    (
        "an offset is scaled twice",
        "src/opt/address.c",
        "sum.constant * factor, no_wrap",
        "sum.constant * factor * factor, no_wrap",
        random("ir"),
    ),
    (
        "a mixed-precision multiply-add flushes denormals that must survive",
        "src/amd/passes/combine_floats.c",
        "(flushes(c, 16) && flushes(c, 32))",
        "flushes(c, 32)",
        FLOAT_CONTROLS,
    ),
    (
        "a literal lands in a slot that takes only registers",
        "src/amd/legal.c",
        "encoding == ENCODING_LONG && chip->has_vop3_literal",
        "encoding == ENCODING_LONG",
        random("gfx900"),
    ),
    (
        "an early-clobber destination takes a killed source's register",
        "src/codegen/regalloc/operands.h",
        "def.is_early = dest->flags & VALUE_EARLY_CLOBBER;",
        "def.is_early = false;",
        ALLOCATION,
    ),
    (
        "a spill slot is counted in registers where bytes are meant",
        "src/amd/passes/lower_moves.c",
        "+ 4 * slot;",
        "+ slot;",
        random("gfx1030"),
    ),
    (
        "a saturation is formed as if NaN did not exist",
        "src/opt/rules.txt",
        "inexact fmax(fmin(a, 1.0), 0.0)",
        "fmax(fmin(a, 1.0), 0.0)",
        RULES,
    ),
    (
        "a comparison is inverted as if NaN did not exist",
        "src/opt/rules.txt",
        "not(not(a)) -> a\n",
        "not(not(a)) -> a\nnot(flt(a, b)) -> fge(a, b)\n",
        RULES,
    ),
    (
        "a counter's bound ignores an inverted exit condition",
        "src/opt/known_bits.c",
        "test->op != IR_UGE && test->op != IR_SGE",
        "test->op != IR_UGE && test->op != IR_SGE && test->op != IR_ULT",
        ("shoal", "tests/run_amber.py tests/amber/compute -k loop_counters"),
    ),
    (
        "a trip count ignores an inverted exit condition",
        "src/opt/unroll.c",
        "if (is_known && taken)",
        "if (is_known && !taken)",
        ("shoal", "bash tests/run_lines.sh tests/ir/opt/unroll.ir"),
    ),
]


def refresh_copy():
    listing = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    names = {name for name in listing.splitlines() if (ROOT / name).exists()}
    for path in [*COPY.glob("src/**/*.*"), *COPY.glob("tests/**/*.*")]:
        if str(path.relative_to(COPY)) not in names and path.is_file():
            path.unlink()
    for name in names:
        if not (COPY / name).exists() or not filecmp.cmp(ROOT / name, COPY / name, shallow=False):
            (COPY / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, COPY / name)
    subprocess.run(
        ["cmake", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=None"],
        cwd=COPY,
        check=True,
        stdout=subprocess.DEVNULL,
        env={"CFLAGS": "-O1", **os.environ},
    )


def passes(test):
    subprocess.run(["ninja", "-C", "build", test[0]], cwd=COPY, check=True, stdout=subprocess.DEVNULL)
    environment = {**os.environ, "SHOAL": str(COPY / "build/shoal")}
    return subprocess.run(test[1].split(), cwd=COPY, env=environment, capture_output=True).returncode == 0


def verdict(path, right, wrong, test):
    text = path.read_text()
    if text.count(right) != 1:
        return "NOT PLANTED, as the code has changed"
    try:
        path.write_text(text.replace(right, wrong))
        return "MISSED" if passes(test) else "caught"
    finally:
        path.write_text(text)


def main(pattern=""):
    chosen = [row for row in MISTAKES if re.search(pattern, row[0])]
    if not chosen:
        return f"no mistake matches {pattern}"
    refresh_copy()
    sound = {test: passes(test) for test in {row[4] for row in chosen}}
    caught = 0
    for mistake, name, right, wrong, test in chosen:
        outcome = (
            verdict(COPY / name, right, wrong, test) if sound[test] else "UNKNOWN, as the test fails anyway"
        )
        caught += outcome == "caught"
        print(f"{outcome}: {mistake} ({test[1]})", flush=True)
    print(f"{caught} of {len(chosen)} caught")
    return caught != len(chosen)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
