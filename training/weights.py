"""Writes the safetensors files that plugins/support/model reads. It needs no other package."""

import json
import os
import struct
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

# A shape, and the numbers in row-major order.
Tensor = tuple[Sequence[int], Sequence[float]]


def replace_file(path: Path, content: bytes) -> None:
    """Leaves either the old file or the whole new one."""
    temporary = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        temporary.write_bytes(content)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def write_weights(
    path: Path,
    model: str,
    version: int,
    tensors: Mapping[str, Tensor],
    notes: Mapping[str, str] | None = None,
) -> None:
    header: dict[str, object] = {}
    data = b""
    for name, (shape, numbers) in tensors.items():
        begin = len(data)
        data += struct.pack(f"<{len(numbers)}f", *numbers)
        header[name] = {"dtype": "F32", "shape": list(shape), "data_offsets": [begin, len(data)]}
    identity = {"model": model, "version": str(version), "crc32": f"{zlib.crc32(data):08x}"}
    header["__metadata__"] = {**(notes or {}), **identity}
    text = json.dumps(header, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    replace_file(path, struct.pack("<Q", len(text)) + text + data)
