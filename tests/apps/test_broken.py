"""A broken image is named and gives no output, and the others are finished."""

import random
import struct
import unittest
import zlib
from pathlib import Path

import samples as s
from reference import apply
from samples import chunk, find_segment, jpeg, noise, patched, png, png_header
from support import CommandTest, causes

PIXELS = noise(48, 64)
PNG, JPEG, PROGRESSIVE = png(PIXELS), jpeg(PIXELS), jpeg(PIXELS, progressive=True)


class Broken(CommandTest):
    def assert_broken(self, files: dict[str, bytes], cause: str = "") -> None:
        self.add({**files, "0 first.png": PNG, "~ last.png": PNG})
        summary = self.convert("--check", "--depth", 3, code=1, stages="blur,invert")
        self.assertEqual(sorted(causes(summary)), sorted(files))
        for name, error in causes(summary).items():
            self.assertIn(cause, error, name)
        self.assertEqual((summary["images"], summary["check"]), (2, "passed"))
        self.assertEqual(self.written(), ["0 first.png", "~ last.png"])
        for name in self.written():
            self.assert_output(Path(name).stem, apply("blur,invert", PIXELS))

    def test_empty_files(self) -> None:
        self.assert_broken({"a.png": b"", "b.JPG": b"", "c.jpeg": b""}, "empty")

    def test_other_content_under_an_image_name(self) -> None:
        self.assert_broken({"a.jpg": b"<html>404</html>", "b.png": b"GIF89a", "._c.jpg": b"no side file"}, "not a PNG")

    def test_files_cut_anywhere(self) -> None:
        files = {"unnamed.dat": PNG[:100], "between scans.jpg": PROGRESSIVE[:PROGRESSIVE.rindex(b"\xff\xda")],
                 "zero filled.jpg": JPEG[:1000] + bytes(len(JPEG))}
        for name, content in {"a.png": PNG, "b.jpg": JPEG, "c.jpg": PROGRESSIVE}.items():
            for length in [4, 20, *range(33, len(content), 211), len(content) - 12, len(content) - 1]:
                files[f"{length}{name}"] = content[:length]
        self.assert_broken(files, "truncated")

    def test_pixels_missing_from_a_file_that_ends_properly(self) -> None:
        frame, frame_end = find_segment(JPEG, s.SOF0)
        grey = jpeg(PIXELS[..., :1])
        start, end = find_segment(grey, s.SOF0)
        self.assert_broken({
            "short scan.jpg": JPEG[:len(JPEG) // 2] + JPEG[-2:],
            "short progressive.jpg": PROGRESSIVE[:-40] + PROGRESSIVE[-2:],
            "repeated block.jpg": JPEG[:-2] + JPEG[-600:],
            "taller.jpg": patched(JPEG, frame + 5, struct.pack(">H", 480)),
            "luma only.jpg": grey[:start] + patched(JPEG[frame:frame_end], 11, b"\x11") + grey[end:],
            "few rows.png": png_header(4, 4) + chunk(b"IDAT", zlib.compress(bytes(13))) + chunk(b"IEND"),
            "no pixels.png": png_header(4, 4) + chunk(b"IEND"),
            "no palette.png": png(PIXELS[..., :1], colour=s.PALETTE),
            "no width.png": png_header(0, 48) + PNG[33:],
            "flipped bit.png": patched(PNG, 500, bytes([PNG[500] ^ 1])),
        })

    def test_huge_claimed_sizes(self) -> None:
        sizes = [(2**31 - 1, 2**31 - 1), (65536, 65536), (1_000_001, 1), (1, 1_000_001), (25000, 20001)]
        files = {f"{size}.png": png_header(*size) + PNG[33:] for size in sizes}
        files["huge.jpg"] = patched(JPEG, find_segment(JPEG, s.SOF0)[0] + 5, struct.pack(">HH", 65000, 65000))
        self.assert_broken(files, "too large")

    def test_random_damage_gives_an_image_or_an_error(self) -> None:
        generator = random.Random(1)
        turned = s.with_app1(JPEG, b"Exif\0\0" + s.exif(6))
        for number in range(200):
            content = generator.choice([png(PIXELS[:8], before=chunk(b"eXIf", s.exif(8))), turned, PROGRESSIVE])
            at = generator.randrange(generator.choice([80, len(content)]))
            self.add({f"{number}.jpg": patched(content, at, generator.randbytes(1))})
        summary = self.convert(code=1)
        self.assertGreater(summary["images"], 0)
        stems = [Path(name).stem for name in self.written() + list(causes(summary))]
        self.assertEqual(sorted(map(int, stems)), list(range(200)))

    def test_an_earlier_output_survives(self) -> None:
        self.add({"a.png": PNG})
        self.convert()
        self.add({"a.png": PNG[:-100]})
        self.convert(code=1)
        self.assert_output("a", PIXELS)


if __name__ == "__main__":
    unittest.main()
