"""Every kind of PNG and JPEG becomes upright 8-bit RGB with its stored values."""

import itertools
import struct
import unittest
import zlib

import numpy as np

import samples as s
from samples import chunk, decoded, exif, find_segment, jpeg, noise, patched, png, with_app1
from support import CommandTest

XMP = b"http://ns.adobe.com/xap/1.0/\0<x:xmpmeta/>"
EXIF = b"Exif\0\0"


def upright(stored: np.ndarray, orientation: int) -> np.ndarray:
    mirrored = np.fliplr(stored) if orientation in (2, 4, 5, 7) else stored
    return np.rot90(mirrored, {1: 0, 2: 0, 3: 2, 4: 2, 5: 1, 6: 3, 7: 3, 8: 1}[orientation])


def blocks(channels: int) -> np.ndarray:
    """Flat 16x16 squares, which JPEG keeps almost exactly."""
    return noise(3, 4, channels).repeat(16, axis=0).repeat(16, axis=1)


class Png(CommandTest):
    def test_every_colour_type_and_depth(self) -> None:
        kinds = [(s.GREY, 1, (1, 2, 4, 8, 16)), (s.RGB, 3, (8, 16)), (s.PALETTE, 1, (1, 2, 4, 8)),
                 (s.GREY_ALPHA, 2, (8, 16)), (s.RGBA, 4, (8, 16))]
        cases = {}
        for colour, channels, depths in kinds:
            for depth, interlaced, size in itertools.product(depths, (False, True), ((1, 1), (3, 2), (19, 37))):
                samples, palette = noise(*size, channels, 2**depth), b""
                if colour == s.PALETTE:
                    colours = noise(1, 2**depth)[0].astype(np.uint8)
                    expected, palette = colours[samples[..., 0]], chunk(b"PLTE", colours.tobytes())
                else:
                    scaled = samples >> 8 if depth == 16 else samples * 255 // (2**depth - 1)
                    expected = scaled[..., [0, 1, 2] if channels > 2 else [0, 0, 0]]
                content = png(samples, depth, colour, interlaced, palette)
                cases[f"{colour} {depth} {interlaced} {size}.png"] = content, expected
        self.assert_converts(cases)

    def test_transparency_is_dropped_without_compositing(self) -> None:
        bits = noise(9, 9, limit=2)
        grey = bits[..., :1]
        colours = np.array([[10, 20, 30], [200, 100, 50]], np.uint8)
        palette = chunk(b"PLTE", colours.tobytes()) + chunk(b"tRNS", b"\x00\x80") + chunk(b"bKGD", b"\x01")
        self.assert_converts({
            "palette.png": (png(grey, 1, s.PALETTE, before=palette), colours[grey[..., 0]]),
            "grey.png": (png(grey, 2, s.GREY, before=chunk(b"tRNS", b"\0\1")), np.dstack([85 * grey] * 3)),
            "rgb.png": (png(bits, before=chunk(b"tRNS", b"\0\1" * 3)), bits),
        })

    def test_other_chunks_change_nothing(self) -> None:
        pixels = noise(9, 9)
        chunks = {"gamma": chunk(b"gAMA", struct.pack(">I", 100000)), "significant": chunk(b"sBIT", b"\4\4\4"),
                  "profile": chunk(b"iCCP", b"bad\0\0" + zlib.compress(b"not a profile")),
                  "damaged text": chunk(b"tEXt", b"a\0b")[:-4] + b"\0\0\0\0",
                  "huge": chunk(b"prVt", bytes(9_000_000)), "empty exif": chunk(b"eXIf")}
        cases = {f"{name}.png": (png(pixels, before=extra), pixels) for name, extra in chunks.items()}
        self.assert_converts({**cases, "trailer.png": (png(pixels) + b"trailing bytes", pixels)})

    def test_orientations_before_and_after_the_pixels(self) -> None:
        cases = {}
        for orientation, size in itertools.product(range(1, 9), ((70, 131), (1, 5))):
            pixels = noise(*size)
            for name, where, block in [("early", "before", exif(orientation)), ("late", "after", exif(orientation, ">")),
                                       ("signed", "before", EXIF + exif(orientation))]:
                content = png(pixels, **{where: chunk(b"eXIf", block)})
                cases[f"{orientation} {name} {size}.png"] = content, upright(pixels, orientation)
        self.assert_converts(cases)


class Jpeg(CommandTest):
    def test_baseline_progressive_grey_and_subsampled(self) -> None:
        cases = {}
        for progressive, (channels, subsampling), size in itertools.product(
                (False, True), ((1, 0), (3, 0), (3, 1), (3, 2)), ((1, 1), (37, 51))):
            content = jpeg(noise(*size, channels), progressive=progressive, subsampling=subsampling)
            cases[f"{progressive} {channels} {subsampling} {size}.jpg"] = content, decoded(content)
        cases["source.jpg"] = jpeg(blocks(3), quality=100, subsampling=0), blocks(3)
        self.assert_converts(cases, tolerance=2)

    def test_cmyk_and_ycck(self) -> None:
        inks = blocks(4)
        expected = (255 - inks[..., :3]) * (255 - inks[..., 3:]) / 255
        inverted = jpeg(255 - inks, quality=100)  # stores `inks`, which is what a file without the marker means
        start, end = find_segment(inverted, s.APP14)
        # YCCK holds the first three inks as JPEG would hold red, green and blue.
        weights = np.array([[.299, .587, .114], [-.168736, -.331264, .5], [.5, -.418688, -.081312]])
        ycc = np.rint(inks[..., :3] @ weights.T + [0, 128, 128]).clip(0, 255)
        ycck = patched(jpeg(np.dstack([255 - ycc, inks[..., 3]]), quality=100), end - 1, b"\2")
        self.assert_converts({"adobe.jpg": (jpeg(inks, quality=100), expected),
                              "progressive.jpg": (jpeg(inks, quality=100, progressive=True), expected),
                              "plain.jpg": (inverted[:start] + inverted[end:], expected),
                              "ycck.jpg": (ycck, expected)}, tolerance=2)

    def test_orientations_in_either_byte_order_and_behind_xmp(self) -> None:
        content = jpeg(noise(70, 131), subsampling=0)
        cases = {}
        for orientation, order, others in itertools.product(range(1, 9), "<>", ([], [XMP])):
            tagged = with_app1(content, *others, EXIF + exif(orientation, order))
            cases[f"{orientation} {ord(order)} {len(others)}.jpg"] = tagged, upright(decoded(content), orientation)
        self.assert_converts(cases, tolerance=2)

    def test_meaningless_orientations_leave_the_picture_as_stored(self) -> None:
        content = jpeg(noise(9, 14), subsampling=0)
        tiffs = {"zero": exif(0), "nine": exif(9), "cut": exif(6)[:12], "none": b"", "garbage": b"II*\0" + b"\xff" * 40,
                 "thumbnail": exif(6, of_thumbnail=True)}
        self.assert_converts({f"{name}.jpg": (with_app1(content, EXIF + tiff), decoded(content))
                              for name, tiff in tiffs.items()}, tolerance=2)

    def test_quirks_that_leave_the_picture_whole(self) -> None:
        content = jpeg(noise(24, 24), subsampling=0)
        scan, scan_end = find_segment(content, s.SOS)
        quirks = {"padded header": content[:scan] + b"\1\2\3" + content[scan:],
                  "padded end": content[:-2] + bytes(40) + content[-2:],
                  "jfif version": patched(content, find_segment(content, s.APP0)[0] + 9, b"\3"),
                  "scan parameters": patched(content, scan_end - 2, b"\0"),
                  "second picture": content + jpeg(noise(8, 8))}
        self.assert_converts({f"{name}.jpg": (quirk, decoded(content)) for name, quirk in quirks.items()}, tolerance=2)


if __name__ == "__main__":
    unittest.main()
