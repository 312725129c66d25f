"""piglit's shader tests, which reach Vulkan through Zink. A case is a file's path within piglit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from pathlib import PurePath

from suites.cases import CLIENTS, Batch, Result, Status, Suite

PIGLIT = CLIENTS / "piglit"
OTHER_STAGE = re.compile(r"^\[(geometry|tessellation)", re.M)
LASTING = re.compile(r"^(SPIRV|rlimit) ", re.M)
GL_ES = re.compile(r"^GL ES\s*[<>=]+\s*(\d)", re.M)
# Zink stops at OpenGL 3.3 for want of geometry and tessellation shaders, which no case here has.
# Told of 4.0, shader_runner resets the patch parameters between cases: an error without the extension.
VERSIONS = [
    "MESA_GL_VERSION_OVERRIDE=4.6",
    "MESA_GLSL_VERSION_OVERRIDE=460",
    "MESA_EXTENSION_OVERRIDE=+GL_ARB_tessellation_shader",
]
# A case warns where the specification only recommends.
VERDICTS: dict[str, Status] = {"pass": "pass", "warn": "pass", "fail": "fail", "skip": "skip"}
VERDICT = re.compile(r'PIGLIT: \{"(?:result": |subtest": \{".*" : )"(\w+)"')


def text_of(case: str) -> str:
    return (PIGLIT / case).read_text(errors="replace")


def program_for(case: str) -> str:
    version = GL_ES.search(text_of(case))
    return f"shader_runner_gles{version[1]}" if version else "shader_runner"


def runs_alone(case: str) -> bool:
    """shader_runner keeps SPIR-V mode and a limit on memory for the cases that follow."""
    return bool(LASTING.search(text_of(case)))


class Piglit(Suite):
    name = "piglit"
    part = "trixie"
    version_file = "trixie/VERSIONS"
    leaks_state = True

    def list_cases(self) -> list[str]:
        """Those with compute, vertex and fragment shaders alone."""
        paths = PIGLIT.glob("*tests/**/*.shader_test")
        cases = sorted(str(path.relative_to(PIGLIT)) for path in paths)
        return [case for case in cases if not OTHER_STAGE.search(text_of(case))]

    def group(self, case: str) -> str:
        return str(PurePath(case).parent)

    def batch(self, cases: Sequence[str]) -> Batch:
        program = program_for(cases[0])
        alike = takewhile(lambda case: program_for(case) == program and not runs_alone(case), cases)
        files = [str(PIGLIT / case) for case in list(alike) or cases[:1]]
        options = ["-auto", "-fbo", "-report-subtests"]
        runner = ["env", *VERSIONS, "stdbuf", "-oL", str(PIGLIT / "bin" / program)]
        return Batch([*runner, *files, *options], len(files))

    def status_in(self, line: str, case: str) -> Status | None:
        verdict = VERDICT.search(line)
        return VERDICTS[verdict[1]] if verdict else None

    def ends_process(self, result: Result) -> bool:
        """A "result" is the whole process's, and its last word."""
        return result.status == "fail" or 'PIGLIT: {"result"' in result.log
