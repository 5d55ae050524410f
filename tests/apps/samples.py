"""Makes image files. PNG is written here, since Pillow cannot write every kind."""

import io
import struct
import zlib
from typing import Any

import numpy as np
from PIL import Image

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
# The first row and column, and the steps, of each pass.
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]
APP0, APP1, APP14, SOF0, SOS = 0xE0, 0xE1, 0xEE, 0xC0, 0xDA


def noise(height: int, width: int, channels: int = 3, limit: int = 256) -> np.ndarray:
    return np.random.default_rng([height, width, channels, limit]).integers(0, limit, (height, width, channels))


def chunk(kind: bytes, content: bytes = b"") -> bytes:
    return struct.pack(">I", len(content)) + kind + content + struct.pack(">I", zlib.crc32(kind + content))


def png_header(width: int, height: int, depth: int = 8, colour: int = RGB, interlaced: bool = False) -> bytes:
    return PNG_SIGNATURE + chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, depth, colour, 0, 0, interlaced))


def scanlines(samples: np.ndarray, depth: int) -> bytes:
    if samples.size == 0:
        return b""
    bits = np.unpackbits(samples.astype(">u2").reshape(-1, 1).view(np.uint8), axis=1)[:, 16 - depth:]
    rows = np.packbits(bits.reshape(len(samples), -1), axis=1)
    return np.pad(rows, ((0, 0), (1, 0))).tobytes()


def png(samples: np.ndarray, depth: int = 8, colour: int = RGB, interlaced: bool = False, before: bytes = b"",
        after: bytes = b"") -> bytes:
    """`before` and `after` are chunks to put around the pixels."""
    passes = ADAM7 if interlaced else [(0, 0, 1, 1)]
    data = zlib.compress(b"".join(scanlines(samples[y::down, x::across], depth) for y, x, down, across in passes), 1)
    pixels = b"".join(chunk(b"IDAT", data[at:at + 1000]) for at in range(0, len(data), 1000))
    header = png_header(samples.shape[1], samples.shape[0], depth, colour, interlaced)
    return header + before + pixels + after + chunk(b"IEND")


def jpeg(samples: np.ndarray, **options: Any) -> bytes:
    """Pillow stores four channels inverted, with Adobe's marker."""
    height, width, channels = samples.shape
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[channels]
    file = io.BytesIO()
    Image.frombytes(mode, (width, height), samples.astype(np.uint8).tobytes()).save(file, "JPEG", **options)
    return file.getvalue()


def decoded(content: bytes) -> np.ndarray:
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def find_segment(content: bytes, marker: int) -> tuple[int, int]:
    """Where the first such segment starts and ends."""
    start = 2
    while True:
        end = start + 2 + int.from_bytes(content[start + 2:start + 4], "big")
        if content[start + 1] == marker:
            return start, end
        start = end


def patched(content: bytes, at: int, replacement: bytes) -> bytes:
    return content[:at] + replacement + content[at + len(replacement):]


def with_app1(content: bytes, *payloads: bytes) -> bytes:
    _, at = find_segment(content, APP0)
    segments = b"".join(struct.pack(">BBH", 0xFF, APP1, len(payload) + 2) + payload for payload in payloads)
    return content[:at] + segments + content[at:]


def exif(orientation: int, order: str = "<", of_thumbnail: bool = False) -> bytes:
    """A TIFF structure in struct's byte `order`, with the orientation in its first or second directory."""

    def directory(tag: int, value: int, following: int) -> bytes:
        return struct.pack(order + "HHHIHHI", 1, tag, 3, 1, value, 0, following)

    header = (b"II" if order == "<" else b"MM") + struct.pack(order + "HI", 42, 8)
    resolution_unit = directory(0x128, 2, 26) if of_thumbnail else b""
    return header + resolution_unit + directory(0x112, orientation, 0)
