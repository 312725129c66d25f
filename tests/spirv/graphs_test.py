"""Random control-flow graphs, in shapes that SPIR-V allows and GLSL cannot say, against a walk of each graph.

Some are of shapes that only older validators let through: a switch that leads straight out of a loop, or a
header that is the continue target of a longer loop.

    tests/spirv/graphs_test.py [FIRST_SEED COUNT]
"""
import random
import struct
import subprocess
import sys
import tempfile
from collections import namedtuple
from pathlib import Path

import kernel

LANES, MOST_STEPS, FUNCTIONS, WORD = 32, 2000, 3, 2**32 - 1
HEAD = """OpCapability Shader; OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %id; OpExecutionMode %main LocalSize 32 1 1
OpDecorate %id BuiltIn LocalInvocationIndex; OpDecorate %List ArrayStride 4; OpDecorate %Out BufferBlock
OpMemberDecorate %Out 0 Offset 0; OpDecorate %out DescriptorSet 0; OpDecorate %out Binding 0
%void = OpTypeVoid; %action = OpTypeFunction %void; %bool = OpTypeBool; %uint = OpTypeInt 32 0
%gives = OpTypeFunction %uint; %True = OpConstantTrue %bool; %False = OpConstantFalse %bool
%List = OpTypeRuntimeArray %uint; %Out = OpTypeStruct %List; %to_out = OpTypePointer Uniform %Out
%to_word = OpTypePointer Uniform %uint; %input = OpTypePointer Input %uint
%private = OpTypePointer Private %uint; %own = OpTypePointer Function %uint
%mix = OpConstant %uint 2654435761
%out = OpVariable %to_out Uniform; %id = OpVariable %input Input; %trace = OpVariable %private Private"""
MAIN = """%main = OpFunction %void None %action; %start = OpLabel; %lane = OpLoad %uint %id
OpStore %trace %lane; %result = OpFunctionCall %uint %f0; %final = OpLoad %uint %trace
%both = OpBitwiseXor %uint %result %final; %word = OpAccessChain %to_word %out %k0 %lane
OpStore %word %both; OpReturn; OpFunctionEnd"""

# Where a branch may lead without a merge instruction: from any depth of selections, and from none.
Exits = namedtuple("Exits", "deep shallow returns")


class Block:
    """One that works mixes its number, its phi, its call's result and a variable into the lane's trace."""

    def __init__(self, graph):
        self.number = len(graph.blocks)
        graph.blocks.append(self)
        self.works, self.has_phi = graph.random.random() < 0.6, graph.random.random() < 0.3
        self.saves = self.works and graph.random.random() < 0.1
        calls = self.works and graph.function + 1 < FUNCTIONS and graph.random.random() < 0.05
        self.callee = graph.function + 1 if calls else None
        self.merge, self.declared, self.targets, self.test, self.is_switch = "", [], [], None, False


class Graph:
    def __init__(self, seed):
        self.random, self.blocks, self.entries = random.Random(seed), [], []
        for self.function in range(FUNCTIONS):
            self.entries.append(Block(self))
            self.fill(self.entries[-1], None, Exits([], [], True), 3 if self.function else 4)

    def fork(self, block, targets, is_switch=False):
        """The test is a constant, or else bits of the trace or of the lane's number."""
        block.targets, block.is_switch = targets, is_switch
        if not is_switch:
            self.random.shuffle(targets)
        block.test = self.random.choice((True, False, *["trace" if block.works else "lane"] * 10))

    def fill(self, block, end, exits, depth):
        """Makes `block` the first of a row of constructs that ends at `end`, or that leaves early."""
        choose = self.random.choice
        ways = exits.deep + exits.shallow
        for _ in range(self.random.randint(0, depth)):
            block = choose((self.selection, self.switch, self.loop, self.leave))(block, exits, depth - 1)
        kind = self.random.random()
        if end and ways and kind < 0.15:
            self.fork(block, [end, choose(ways)])
        elif ways and kind < 0.3:
            block.targets = [choose(ways)]
        elif end and (kind < 0.93 or not exits.returns):
            block.targets = [end]

    def leave(self, block, exits, depth):
        after, ways = Block(self), exits.deep + exits.shallow
        if ways:
            self.fork(block, [after, self.random.choice(ways)])
        else:
            block.targets = [after]
        return after

    def head(self, block):
        merge = Block(self)
        block.merge, block.declared = f"OpSelectionMerge %b{merge.number} None", [merge]
        return merge

    def selection(self, block, exits, depth):
        merge, arm, other = self.head(block), Block(self), Block(self)
        meeting = Block(self) if self.random.random() < 0.25 else merge
        self.fork(block, [arm, self.random.choice((other, other, meeting, *exits.deep))])
        for first, end in (arm, meeting), (other, meeting), (meeting, merge):
            if first is not merge:
                self.fill(first, end, exits._replace(shallow=[merge]), depth)
        return merge

    def switch(self, block, exits, depth):
        merge, cases = self.head(block), [Block(self) for _ in range(self.random.randint(1, 4))]
        outer = [way for way in exits.deep if hasattr(way, "of_loop")]
        for case, following in zip(cases, cases[1:] + [merge]):
            end = self.random.choice((merge, following))
            self.fill(case, end, exits._replace(deep=outer + [merge], shallow=[end]), depth)
        targets = [case for case in cases for _ in range(self.random.choice((1, 1, 2)))]
        targets += self.random.sample(outer + [merge], self.random.randint(0, 1))
        if self.random.random() < 0.5:
            targets.insert(0, targets.pop(self.random.randrange(len(targets))))
        else:
            targets.insert(0, self.random.choice(outer + [merge]))
        self.fork(block, targets, is_switch=True)
        return merge

    def loop(self, block, exits, depth):
        header, merge, latch = block, Block(self), Block(self)
        if block in self.entries or self.random.random() < 0.5:
            header = Block(self)
            block.targets = [header]
        kind = self.random.random()
        again = header if kind < 0.2 else latch if kind < 0.6 else Block(self)
        header.merge = f"OpLoopMerge %b{merge.number} %b{again.number} None"
        header.declared = [merge, again]
        merge.of_loop = True
        if kind < 0.1:
            header.works = True
            self.fork(header, [header, merge])
            return merge
        body = Block(self)
        if again is header:
            header.targets = [body]
            self.fill(body, latch, Exits([], [], False), depth)
        else:
            again.of_loop = True
            self.fork(header, [body, self.random.choice((body, merge, merge, again))])
            self.fill(body, again, Exits([merge, again], [], exits.returns), depth)
            if again is not latch:
                self.fill(again, latch, Exits([], [], False), min(depth, 1))
        latch.works |= self.random.random() < 0.8
        self.fork(latch, [header, self.random.choice((merge, merge, merge, header))])
        return merge

    def walk(self, function, lane, state):
        """Returns what the function does. `state` holds the trace and the count of steps."""
        block, carried, saved = self.entries[function], None, 1
        while state[1] < MOST_STEPS:
            state[1] += 1
            value = block.number
            if block.works:
                value += carried if block.has_phi and carried is not None else 0
                value += self.walk(block.callee, lane, state) if block.callee else 0
                value = state[0] = (state[0] + value + saved) * 2654435761 & WORD
                saved = value if block.saves else saved
            if not block.targets:
                return value
            bits = {"trace": value >> 16, "lane": lane >> block.number % 3}.get(block.test, block.test or 0)
            choice = bits % 7 + 1 if block.is_switch else 1 - bits % 2
            block, carried = block.targets[choice if choice < len(block.targets) else 0], value
        return 0

    def block_text(self, block, function, predecessors):
        n = block.number
        yield f"%b{n} = OpLabel"
        value = f"%k{n}"
        if block.has_phi and predecessors:
            ways = " ".join(f"%{'v' if b.works else 'k'}{b.number} %b{b.number}" for b in predecessors)
            yield f"%p{n} = OpPhi %uint {ways}"
            yield f"%q{n} = OpIAdd %uint {value} %p{n}" if block.works else ""
            value = f"%q{n}" if block.works else value
        if block is self.entries[function]:
            yield f"%saved{function} = OpVariable %own Function %k1"
            yield f"%lane{function} = OpLoad %uint %id"
            for shift in range(3):
                yield from tests(f"{function}_{shift}", f"%lane{function}", shift)
        if block.callee:
            yield f"%c{n} = OpFunctionCall %uint %f{block.callee}; %d{n} = OpIAdd %uint {value} %c{n}"
            value = f"%d{n}"
        if block.works:
            yield f"%t{n} = OpLoad %uint %trace; %u{n} = OpIAdd %uint %t{n} {value}"
            yield f"%s{n} = OpLoad %uint %saved{function}; %w{n} = OpIAdd %uint %u{n} %s{n}"
            yield f"%v{n} = OpIMul %uint %w{n} %mix; OpStore %trace %v{n}"
            yield f"OpStore %saved{function} %v{n}" if block.saves else ""
            value = f"%v{n}"
        if block.test == "trace":
            yield from tests(n, value, 16)
        yield block.merge
        name = n if block.test == "trace" else f"{function}_{n % 3}"
        known = isinstance(block.test, bool)
        labels = [f"%b{target.number}" for target in block.targets]
        if block.is_switch:
            cases = " ".join(f"{i} {label}" for i, label in enumerate(labels[1:]))
            yield f"OpSwitch {f'%k{block.test:d}' if known else f'%which{name}'} {labels[0]} {cases}"
        elif len(labels) == 2:
            yield f"OpBranchConditional {f'%{block.test}' if known else f'%odd{name}'} {' '.join(labels)}"
        else:
            yield f"OpBranch {labels[0]}" if labels else f"OpReturnValue {value}"

    def text(self):
        yield HEAD
        yield from (f"%k{i} = OpConstant %uint {i}" for i in range(max(len(self.blocks), 17)))
        yield MAIN
        for function, entry in enumerate(self.entries):
            # Any order will do in which a block follows one that leads to it.
            order, waiting, unreached = [], [entry], []
            while waiting or unreached:
                block = waiting.pop(self.random.choice((-1, -1, 0))) if waiting else unreached.pop(0)
                if block not in order:
                    order.append(block)
                    waiting += block.targets
                    unreached += block.declared
            yield f"%f{function} = OpFunction %uint None %gives"
            for block in order:
                yield from self.block_text(block, function, [b for b in order if block in b.targets])
            yield "OpFunctionEnd"


def tests(name, value, shift):
    yield f"%bits{name} = OpShiftRightLogical %uint {value} %k{shift}"
    yield f"%which{name} = OpUMod %uint %bits{name} %k7; %low{name} = OpBitwiseAnd %uint %bits{name} %k1"
    yield f"%odd{name} = OpIEqual %bool %low{name} %k1"


def check(seed, folder):
    """Returns whether the graph was fit to try: it ends."""
    graph, expected = Graph(seed), []
    for lane in range(LANES):
        state = [lane, 0]
        expected.append(graph.walk(0, lane, state) ^ state[0])
        if state[1] >= MOST_STEPS:
            return False
    source = "\n".join(graph.text()).replace(";", "\n")
    subprocess.run(["spirv-as", "--target-env", "spv1.3"], input=source.encode(), cwd=folder, check=True)
    (folder / "zeros").write_bytes(bytes(4 * LANES))
    run = [kernel.SHOAL, "run", "out.spv", "--validate", "--groups", "1,1,1", "--buffer", "0:0=zeros"]
    for flags in ["-t", "ir", "-O0"], ["-t", ("gfx1030", "a660")[seed % 2]]:
        failed = subprocess.run([*run, "--out", ".", *flags], cwd=folder, check=False).returncode
        if failed or (folder / "0_0.bin").read_bytes() != struct.pack(f"<{LANES}I", *expected):
            sys.exit(f"seed {seed} is wrong with {' '.join(flags)}")
    return True


def main(first=0, count=60):
    with tempfile.TemporaryDirectory() as name:
        tried = sum(check(seed, Path(name)) for seed in range(first, first + count))
    print(f"{tried} graphs are right; {count - tried} were skipped as endless")
    return tried < count / 4


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
