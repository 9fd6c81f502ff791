"""Writes one good safetensors file and several damaged ones into a folder."""

import json
import struct
import sys
from pathlib import Path


def pack(header: bytes, data: bytes = b"") -> bytes:
    return struct.pack("<Q", len(header)) + header + data


def entry(dtype, shape, start, end):
    return {"dtype": dtype, "shape": shape, "data_offsets": [start, end]}


header = {
    "__metadata__": {"note": '\\"' + "[" * 100},
    "half": entry("F16", [3], 0, 6),
    "conv.weight": entry("F32", [2, 1], 6, 14),
    "brain": entry("BF16", [2], 14, 18),
    "short": entry("F32", [2], 0, 4),
    "shapeless": {"dtype": "F32"},
}
good = pack(
    json.dumps(header).encode(),
    struct.pack("<3e2f2H", 1, 2, -3, 0.5, 4, 0x3F80, 0xC040),
)
files = {
    "my wéights": good,
    "cut-data": good[:-1],
    "cut-header": good[:20],
    "empty": b"",
    "text": pack(b"hello"),
    "array": pack(b"[]"),
    "deep": pack(b"[" * 100_000),
}
for name, contents in files.items():
    Path(sys.argv[1], f"{name}.safetensors").write_bytes(contents)
