"""What is installed and packaged works away from the checkout, and outside programs link with it."""
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from harness import ROOT, SHOAL, CommandTest

BUILD = SHOAL.parent
LIBRARY_BYTES = 2_000_000


class InstallTest(CommandTest):
    def check_driver(self, prefix):
        """The loader would find a manifest in a folder named icd.d."""
        [manifest] = prefix.glob("**/*icd*")
        self.assertEqual(manifest.parts[-2:], ("shoal", "shoal_icd.json"))
        execute = prefix / "bin/shoal", "exec", "-t", "a660", "--"
        self.assertEqual(self.tool(*execute, "printenv", "VK_DRIVER_FILES"), f"{manifest.resolve()}\n")
        shader = "layout(binding = 0) buffer B { uvec4 words; }; void main() { words = uvec4(1, 2, 3, 4); }"
        said = self.tool(*execute, BUILD / "tests/vulkan_application", self.write("a.comp", shader), "1")
        self.assertEqual(said, "shoal a660 (simulated): 1 2 3 4\n")
        exported = self.tool("nm", "-D", "--defined-only", manifest.with_name("libvulkan_shoal.so"))
        self.assertRegex(exported, r"\A(\w+ T vk_icd\w+\n)+\Z")

    def check_prefix(self, prefix):
        self.check_driver(prefix)
        [library] = prefix.glob("lib*/**/libshoal.so.0")
        examples = prefix / "share/doc/shoal/examples"
        env = {
            **os.environ,
            "PKG_CONFIG_PATH": f"{library.parent}/pkgconfig",
            "LD_LIBRARY_PATH": library.parent,
        }
        self.assertIn("s_endpgm", self.tool(prefix / "bin/shoal", "compile", examples / "saxpy.comp"))
        self.tool(prefix / "bin/shoal", "run", examples / "saxpy.amber")
        for path in "share/man/man1/shoal.1", "share/bash-completion/completions/shoal":
            self.assertTrue((prefix / path).is_file(), path)

        self.tool("glslangValidator", "-V", examples / "saxpy.comp", "-o", "a.spv")
        flags = self.tool("pkg-config", "--cflags", "--libs", "shoal", env=env).split()
        strict = "-Wall", "-Wextra", "-pedantic", "-Werror", examples / "embed/reflect.c"
        self.tool("cc", "-std=c99", *strict, *flags, "-o", "from_c")
        self.tool("c++", "-std=c++11", "-x", "c++", *strict, *flags, "-o", "from_cxx")
        self.tool(
            "cmake", "-S", examples / "embed", "-B", "outside", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"
        )
        self.tool("cmake", "--build", "outside")
        for program in "./from_c", "./from_cxx", "outside/reflect", "outside/reflect_static":
            self.assertIn(
                "set 0 binding 1: descriptor at byte 16", self.tool(program, "a.spv", "gfx1030", env=env)
            )
        self.assertRegex(
            self.tool(sys.executable, examples / "embed/assembly.py", "a.spv", "a660", env=env),
            r"(?s)stib.*; instructions = \d+",
        )
        return library

    def test_install(self):
        self.tool("cmake", "--install", BUILD, "--strip", "--prefix", "first")
        library = self.check_prefix(Path("first").rename("moved").absolute())
        declared = set(re.findall(r"\b(shoal_\w+)\(", (ROOT / "include/shoal.h").read_text()))
        for listing in ("-D", library), ("-g", library.with_name("libshoal.a")):
            self.assertEqual(
                set(re.findall(r"(?m)^\w+ \w (\S+)", self.tool("nm", "--defined-only", *listing))), declared
            )
        needed = self.tool("nm", "-D", "--undefined-only", library)
        self.assertNotRegex(
            needed, r"\b(abort|_?exit|__assert_fail|f?printf|f?puts|fwrite|getenv|qsort|strto[df])\b"
        )
        self.assertLess(library.stat().st_size, LIBRARY_BYTES)

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "needs dpkg-dev")
    def test_package(self):
        command = "cpack", "--config", BUILD / "CPackConfig.cmake", "-B", os.getcwd()
        subprocess.run(command, check=True)
        [package] = Path().glob("shoal_*.deb")
        self.assertIn("libcjson", self.tool("dpkg-deb", "--field", package, "Depends"))
        self.tool("dpkg-deb", "--extract", package, "root")
        self.check_prefix(Path("root/usr").absolute())


unittest.main()
