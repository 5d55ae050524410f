"""Input past the limits of docs/command.md is refused by name, within a cap on memory and on CPU time."""

import os
import resource
import struct
import subprocess
import unittest
import zlib
from typing import Any

import numpy as np

import samples as s
from support import CommandTest, heddle

ADDRESS_SPACE, CPU_SECONDS = 1 << 30, 20
# Otherwise the address space that a run reserves grows with the machine's cores.
SETTINGS = {"HEDDLE_DEVICES": "host:1", "MALLOC_ARENA_MAX": "1", "OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1"}


def cap() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])


def npy_header(*shape: int, descr: str = "<f8") -> bytes:
    text = str({"descr": descr, "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(text)) + text


def names(letter: str, count: int, after: str = "") -> str:
    return " ".join(f"{letter}{number}{after}" for number in range(count))


class Limits(CommandTest):
    def capped(self, code: int, words: str, **options: Any) -> str:
        return self.expect(code, *words.split(), env=SETTINGS, cwd=self.root, preexec_fn=cap, **options).stderr

    def write(self, name: str, content: bytes, size: int = 0) -> None:
        """A larger `size` adds zeros that take no room on the disk."""
        with open(self.root / name, "wb") as file:
            file.write(content)
            file.truncate(max(size, len(content)))

    def piped(self, producer: list[str], words: str, code: int = 1) -> str:
        with subprocess.Popen(producer, stdout=subprocess.PIPE, cwd=self.root) as source:
            return self.capped(code, words, stdin=source.stdout)

    def skip_without(self, part: str, words: str) -> None:
        if part in heddle(*words.split(), env=SETTINGS, cwd=self.root).stderr:
            self.skipTest(f"this build is without {part}")

    def test_arrays(self) -> None:
        for shape, in_file, in_pipe in [((2**20 + 1, 2**20), r"2\^40 values", r"2\^40 values"),
                                        ((10**17, 0), "empty array", "empty array"),
                                        ((0, 2**26 + 1), "empty array", "empty array"),
                                        ((2**20, 2**20), "cut off", "this machine has"),
                                        ((2**14, 2**14), "cut off", "too large")]:
            self.write("x.npy", npy_header(*shape))
            for words in ("reduce {}", "jacobi {}", "cholesky {}", "matmul {} x.npy"):
                with self.subTest(shape=shape, words=words):
                    self.assertRegex(self.capped(1, "run " + words.format("x.npy")), f"x.npy: .*{in_file}")
                    self.assertRegex(self.piped(["cat", "x.npy"], "run " + words.format("/dev/stdin")),
                                     f"/dev/stdin: .*{in_pipe}")

    def test_arrays_that_grow(self) -> None:
        self.write("bytes.npy", npy_header(2**29, descr="|u1"), 2**29 + 200)
        self.assertIn("bytes.npy: too large", self.capped(1, "run reduce bytes.npy"))
        self.write("column.npy", npy_header(2**20, 1), 2**23 + 200)
        self.write("row.npy", npy_header(1, 2**20), 2**23 + 200)
        self.assertIn("the product of column.npy and row.npy: too large", self.capped(1, "run matmul column.npy row.npy"))

    def test_the_largest_empty_array_is_read(self) -> None:
        self.write("x.npy", npy_header(2**26, 0))
        self.capped(0, "run jacobi x.npy -o y.npy")
        self.assertEqual(np.load(self.root / "y.npy").shape, (2**26, 0))

    def test_sizes_given_as_options(self) -> None:
        for words in (f"reduce --size {2**40}", "jacobi --size 1000000", "matmul --size 1000000",
                      "cholesky --size 1000000", "align --size 2000000000"):
            self.assertIn("--size: too large", self.capped(1, "run " + words))
        for words in (f"reduce --size {2**40 + 1}", "jacobi --size 1000001", f"matmul --size {2**20 + 1}",
                      "align --size 2000000001", "align --tile 1 --size 5000000", "tasks --size 30000",
                      "tasks --tile 1 --size 2000", "image --size 30000x30000", "image --frames 1000001",
                      f"signal --chunk {2**28 + 1}", f"signal --size {2**64}", "reduce --memory 99999999T"):
            self.assertIn(words.split()[1], self.capped(2, "run " + words))
        self.assertIn("more than 64 devices", self.capped(2, f"devices --devices host:{2**64 + 1}"))

    def test_sequences(self) -> None:
        self.write("a.fasta", b">a\nACGT\n")
        self.assertIn("/dev/zero: line 1: byte 0x00", self.capped(1, "run align /dev/zero a.fasta"))
        self.write("long.fasta", b"A" * 2**23)
        self.assertIn("raise --tile", self.capped(2, "run align long.fasta a.fasta --tile 1"))

    def test_raw_samples_need_no_limit(self) -> None:
        self.write("cut.f32", b"", 2**36 + 1)
        self.assertIn("cut.f32: it ends with 1 of a sample's 4 bytes", self.capped(1, "run signal cut.f32"))

    def test_machine_files(self) -> None:
        self.skip_without("not installed", "devices --devices host:@absent.xml")
        self.skip_without("without hwloc", "devices --devices host:@absent.xml")
        self.write("large.xml", b"<topology>", 2**36)
        self.assertIn("large.xml is too large", self.capped(2, "devices --devices host:@large.xml"))
        self.assertIn("/dev/stdin is too large", self.piped(["yes"], "devices --devices host:@/dev/stdin", 2))

    def test_graphs(self) -> None:
        self.skip_without("Graphviz", "plan absent.dot")
        self.write("g.dot", b"digraph {", 2**36)
        self.assertIn("g.dot: too large: the limit is 64 MiB", self.capped(1, "plan g.dot"))
        self.assertIn("standard input: too large: the limit is 64 MiB", self.piped(["yes"], "plan -"))
        nodes = names("a", 30000)
        for body, limit in [(f"{{{nodes}}} -> {{{nodes}}}", "1000000 edges"),
                            (f"{nodes}; z [{names('k', 30000, '=1')}]", "256 different attributes"),
                            ("{" * 2000 + nodes + "}" * 2000, "100 levels"),
                            (f'edge [tailport="{"p" * 16000}"]; z -> {{{nodes}}}', "134217728 bytes"),
                            ("x" * 16000 + ' [label="' + '" + "'.join(["\\N" * 4000] * 100) + '"]', "134217728 bytes")]:
            with self.subTest(limit):
                self.write("g.dot", f"digraph {{ {body} }}".encode())
                self.assertIn(f"g.dot: too large: the limit is {limit}", self.capped(1, "plan g.dot"))

    def test_only_a_graphs_own_braces_and_attributes_count(self) -> None:
        self.skip_without("Graphviz", "plan absent.dot")
        text = names("k", 300, "=1 {")
        self.write("g.dot", f'# {text}\ndigraph {{ a [label="\\" {text}"] /* {text} */ b [label=<<b>{text}</b>>] '
                            f'// {text}\n {"{ c [cost=1] }" * 300} }}'.encode())
        self.capped(0, "plan g.dot")

    def test_images(self) -> None:
        self.skip_without("libpng", "run image in out")
        packer = zlib.compressobj(9)
        first, later = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))

        def of_zeros(header: bytes, mebibytes: int) -> bytes:
            return header + s.chunk(b"IDAT", first + later * mebibytes) + s.chunk(b"IEND")

        plain = s.jpeg(s.noise(48, 64))
        progressive = s.jpeg(np.zeros((64, 64, 1)), progressive=True)
        start = progressive.index(b"\xff\xc4", progressive.index(b"\xff\xda"))  # the tables of its second scan
        scan = progressive[start:progressive.index(b"\xff\xc4", start + 2)]
        scan = s.patched(scan, scan.index(b"\xff\xda") + 9, b"\0")  # with all bits at once, it may be repeated
        cases = {
            "enormous.png": (of_zeros(s.png_header(60000, 60000, 1, s.GREY), 430), "is too large"),
            "over the cap.png": (of_zeros(s.png_header(22000, 22000, 1, s.GREY), 60), "out of memory"),
            "claims much.png": (of_zeros(s.png_header(22000, 22000), 1), "cannot hold 22000x22000"),
            "one pixel.png": (of_zeros(s.png_header(1, 1), 2000), "far more pixel data"),
            "claims more.jpg": (s.patched(plain, s.find_segment(plain, s.SOF0)[0] + 5, struct.pack(">HH", 22000, 22000)),
                                "cannot hold 22000x22000"),
            "scans.jpg": (progressive[:start] + scan * 300 + progressive[-2:], "too many scans"),
        }
        self.add({name: content for name, (content, _) in cases.items()})
        self.add({"segments.jpg": plain[:2] + b"\xff\xe1\0\2" * 10**6 + plain[2:],
                  "black.png": s.png_header(4000, 4000, 1, s.GREY) + s.chunk(b"IDAT", zlib.compress(bytes(501 * 4000), 9)) +
                  s.chunk(b"IEND"),
                  "black too.jpg": s.jpeg(np.zeros((1024, 1024, 1)), progressive=True, optimize=True)})
        messages = self.capped(1, "run image in out --stages none --depth 1")
        for name, (_, cause) in cases.items():
            self.assertRegex(messages, f"in/{name}: .*{cause}")
        self.assertEqual(self.written(), ["black too.png", "black.png", "segments.png"])


if __name__ == "__main__":
    unittest.main()
