#!/usr/bin/env python3
"""usage: assembly.py SHADER.spv TARGET [LIBRARY]

Prints a module's assembly and statistics, calling libshoal through ctypes."""
import itertools
import sys
from ctypes import CDLL, POINTER, Structure, byref, c_char_p, c_int, c_size_t, c_uint64, c_void_p
from pathlib import Path

OUTPUT_TEXT = 3
VALUES_STATISTICS = 0


class Value(Structure):
    _fields_ = [("name", c_char_p), ("value", c_uint64)]


def load(path):
    shoal = CDLL(path)
    for name, result, *arguments in [
        ("shoal_options_create", c_void_p, c_void_p),
        ("shoal_options_destroy", None, c_void_p),
        ("shoal_options_message", c_char_p, c_void_p),
        ("shoal_options_set_target", c_int, c_void_p, c_char_p),
        ("shoal_compile", c_int, c_void_p, c_char_p, c_size_t, POINTER(c_void_p)),
        ("shoal_result_destroy", None, c_void_p),
        ("shoal_result_message", c_char_p, c_void_p),
        ("shoal_result_bytes", c_int, c_void_p, c_int, POINTER(c_char_p), POINTER(c_size_t)),
        ("shoal_result_value", POINTER(Value), c_void_p, c_int, c_size_t),
    ]:
        getattr(shoal, name).restype = result
        getattr(shoal, name).argtypes = arguments
    return shoal


def main(path, target, library="libshoal.so.0"):
    shoal, spirv = load(library), Path(path).read_bytes()
    options, result, text = shoal.shoal_options_create(None), c_void_p(), c_char_p()
    try:
        if shoal.shoal_options_set_target(options, target.encode()):
            sys.exit(shoal.shoal_options_message(options).decode())
        if (shoal.shoal_compile(options, spirv, len(spirv), byref(result))
                or shoal.shoal_result_bytes(result, OUTPUT_TEXT, byref(text), byref(c_size_t()))):
            sys.exit(f"{path}: {shoal.shoal_result_message(result).decode(errors='replace')}")
        print(text.value.decode(), end="")
        for index in itertools.count():
            figure = shoal.shoal_result_value(result, VALUES_STATISTICS, index)
            if not figure:
                break
            print(f"; {figure.contents.name.decode()} = {figure.contents.value}")
    finally:
        shoal.shoal_result_destroy(result)
        shoal.shoal_options_destroy(options)


if __name__ == "__main__":
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    main(*sys.argv[1:])
