"""The AMD simulator goes by the registers that an object lists, and one that is slightly wrong stops it.

amd_fields_test.c zeroes every field; this has the values in between, and lists that no chip could take.
"""
import struct
import unittest
from pathlib import Path

from harness import CommandTest

SHADER = """#version 450
layout(local_size_x = 128) in;
layout(binding = 0) buffer Data { uint data[]; };
shared uint table[1024];
void main()
{
    uint id = gl_LocalInvocationIndex, own[512];
    for (uint i = 0; i < 512 + data[0]; i++)
        own[i] = i * id;
    table[1023 - id] = own[511 - data[id]];
    barrier();
    data[128 + id] = table[896 + id] + data[1] * data[id + 2] + data[id ^ 3];
}
"""
RUN = "run", "a.o", "--groups", "1,1,1", "--buffer", "0:0=data", "--out", "out"


class RegistersTest(CommandTest):
    def make_object(self, target, name, change=0, new_name=None):
        self.write("data", bytes(1024))
        self.shoal("compile", self.write("a.comp", SHADER), "-t", target, "-o", "a.o")
        content = Path("a.o").read_bytes()
        at = content.index(name.encode()) - 4
        (value,) = struct.unpack_from("<I", content, at)
        entry = struct.pack("<I", value + change) + (new_name or name).encode()
        self.write("a.o", content[:at] + entry + content[at + len(entry) :])

    def test_one_granule_too_few(self):
        for target in "gfx803", "gfx900", "gfx1030", "gfx1100":
            self.make_object(target, "COMPUTE_PGM_RSRC1")
            self.shoal(*RUN)
            for name, first_bit, message in (
                ("COMPUTE_PGM_RSRC1", 0, "beyond the declared"),
                ("COMPUTE_PGM_RSRC2", 15, "LDS"),
                ("COMPUTE_TMPRING_SIZE", 12, "scratch"),
            ):
                with self.subTest(target=target, register=name):
                    self.make_object(target, name, -1 << first_bit)
                    done = self.call(*RUN)
                    self.assertIn(message, done.stderr.decode())
                    self.assertNotEqual(done.returncode, 0)

    def test_a_bit_in_no_field(self):
        self.make_object("gfx900", "COMPUTE_DISPATCH_INITIATOR", 1 << 15)
        self.refuses(3, "bits 0x8000 of COMPUTE_DISPATCH_INITIATOR are not simulated", *RUN)

    def test_a_register_left_out(self):
        self.make_object("gfx900", "COMPUTE_NUM_THREAD_Z", new_name="COMPUTE_USER_DATA_15")
        self.refuses(3, "COMPUTE_NUM_THREAD_Z was not programmed", *RUN)

    def test_an_unknown_register(self):
        self.make_object("gfx900", "COMPUTE_NUM_THREAD_Z", new_name="COMPUTE_USER_DATA_16")
        self.refuses(1, "COMPUTE_USER_DATA_16, which is not simulated", *RUN)


if __name__ == "__main__":
    unittest.main()
