"""Reading and writing .npy files. No iterations of jacobi give back the input as FP64."""

import io
import os
import resource
import subprocess
import unittest
from typing import Any

import numpy as np

from support import CommandTest


def saved(array: Any, version: Any = None) -> bytes:
    file = io.BytesIO()
    np.lib.format.write_array(file, np.asanyarray(array), version)
    return file.getvalue()


def with_header(header: str, data: bytes = b"") -> bytes:
    return b"\x93NUMPY\1\0" + len(header).to_bytes(2, "little") + header.encode() + data


def claiming(shape: str) -> bytes:
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}", bytes(64))


class Npy(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.source, self.result = self.inputs / "u.npy", self.inputs / "v.npy"

    def copy(self, code: int, source: Any, result: Any, **options: Any) -> str:
        words = ["run", "jacobi", source, "-o", result, "--iters", 0, "--devices", "host:1"]
        return self.expect(code, *words, **options).stderr

    def assert_reads(self, content: bytes, expected: np.ndarray) -> None:
        self.source.write_bytes(content)
        self.copy(0, self.source, self.result)
        np.testing.assert_array_equal(np.load(self.result), expected.astype(np.float64))

    def test_standard_output_gets_the_array_alone(self) -> None:
        self.source.write_bytes(saved(np.eye(3)))
        for name in ("-", "/dev/stdout"):
            self.result.write_bytes(b"earlier")
            with open(self.result, "ab") as appending:
                self.assertIn("3 x 3", self.copy(0, self.source, name, stdout=appending, cwd=self.root))
            self.assertEqual(self.result.read_bytes(), b"earlier" + saved(np.eye(3)))
            with open(self.source, "ab") as appending:
                self.assertIn("is the input", self.copy(1, self.source, name, stdout=appending, cwd=self.root))

    def test_nothing_else_shares_standard_output(self) -> None:
        words = ["run", "jacobi", "--size", 4, "--devices", "host:1", "-o", "-"]
        with open(self.root / "t.json", "wb") as output:
            self.assertIn("same file", self.expect(2, *words, "--trace", output.name, stdout=output).stderr)
            self.expect(1, *words, stdout=output, preexec_fn=lambda: os.close(2))
        self.assertEqual((self.root / "t.json").read_bytes(), b"")

    def test_every_type_in_both_byte_orders(self) -> None:
        for code in "?bBhHiIqQefdg":
            if code in "efdg":
                limits = np.finfo("d" if code == "g" else code)
                values = [limits.min, limits.tiny, 1 / 3, np.nan, -np.inf, limits.max]
            else:
                low, high = (0, 1) if code == "?" else (np.iinfo(code).min, np.iinfo(code).max)
                values = [low, high, 0, 1, high // 3, low // 3]
            for order in "<>":
                with self.subTest(order + code):
                    array = np.array(values, code).astype(np.dtype(code).newbyteorder(order)).reshape(2, 3)
                    self.assert_reads(saved(array), array)

    def test_every_half(self) -> None:
        array = np.arange(65536, dtype=np.uint16).view(np.float16).reshape(256, 256)
        with np.errstate(invalid="ignore"):
            self.assert_reads(saved(array), array)

    def test_every_version_in_both_orders(self) -> None:
        array = np.arange(301 * 257.0).reshape(301, 257)  # more than one chunk
        for major in (1, 2, 3):
            for order in "CF":
                self.assert_reads(saved(np.array(array, order=order), (major, 0)), array)
        self.assertEqual(self.result.read_bytes(), saved(array))

    def test_headers_of_other_writers(self) -> None:
        header = '{"shape":(1L,2L,),"fortran_order":False,"descr":"=u1"}'
        self.assert_reads(with_header(header, b"\7\11 and more"), np.array([[7, 9]]))

    def test_a_pipe_as_input(self) -> None:
        array = np.eye(3)
        for length, code in [(None, 0), (-1, 1)]:
            self.source.write_bytes(saved(array)[:length])
            with subprocess.Popen(["cat", self.source], stdout=subprocess.PIPE) as cat:
                message = self.copy(code, "/dev/stdin", self.result, stdin=cat.stdout)
            self.assertEqual("cut off" in message, code == 1)
            np.testing.assert_array_equal(np.load(self.result), array)

    def test_bad_inputs_are_named_with_the_cause(self) -> None:
        good, archive = saved(np.eye(4)), io.BytesIO()
        np.savez(archive, np.eye(4))
        cases = [(b"", "empty"), (b"1,2\n3,4\n", "not a .npy"), (archive.getvalue(), ".npz"),
                 (good[:6] + b"\4" + good[7:], "version 4.0"), (good[:-1], "needs 128 bytes of data, and it holds 127"),
                 (saved(np.zeros(3)), "shape is (3,)"), (saved(1.0), "shape is ()"),
                 (saved(np.zeros((1, 2, 3))), "shape is (1, 2, 3)"), (saved([[1j]]), "complex"),
                 (saved([[None]]), "objects"), (saved([["a"]]), "strings"), (saved(np.zeros((1, 1), "M8[s]")), "dates"),
                 (saved(np.zeros((1, 1), "i4,f4")), "structured"), (claiming("(1000000, 1000000)"), "cut off"),
                 (claiming(f"({2**40}, {2**40})"), "too large"), (claiming("(-1, 2)"), "malformed"),
                 (claiming("(2 2)"), "malformed"), (claiming(str((1,) * 65)), "malformed"),
                 (with_header("{'descr': '<f8"), "malformed"), (with_header("{}"), "malformed"),
                 (b"\x93NUMPY\2\0\xff\xff\xff\xff", "header claims")]
        cases += [(good[:length], "cut off") for length in (3, 7, 9, 50)]
        self.result.write_bytes(b"earlier")
        for content, cause in cases:
            with self.subTest(cause):
                self.source.write_bytes(content)
                message = self.copy(1, self.source, self.result)
                self.assertIn(f"{self.source}: ", message)
                self.assertIn(cause, message)
        self.assertIn("No such file", self.copy(1, self.root / "absent", self.result))
        self.assertIn("Is a directory", self.copy(1, self.root, self.result))
        self.assertEqual(self.result.read_bytes(), b"earlier")
        self.assertEqual(sorted(os.listdir(self.inputs)), ["u.npy", "v.npy"])

    def test_an_input_is_never_replaced(self) -> None:
        content = saved(np.eye(3, dtype=np.int8))
        self.source.write_bytes(content)
        os.link(self.source, self.root / "hard")
        os.symlink(self.source, self.root / "soft")
        for output in (self.source, self.inputs / ".." / "in" / "u.npy", self.root / "hard", self.root / "soft"):
            self.assertIn("would replace the input", self.copy(1, self.source, output))
        self.assertEqual(self.source.read_bytes(), content)

    def test_an_output_is_whole_or_absent(self) -> None:
        self.source.write_bytes(saved(np.eye(100)))
        self.assertIn("No such file", self.copy(1, self.source, self.root / "absent" / "v.npy"))
        self.assertIn("Is a directory", self.copy(1, self.source, self.inputs))
        self.result.write_bytes(b"earlier")
        message = self.copy(1, self.source, self.result,
                            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000)))
        self.assertIn(f"{self.result}: cannot write", message)
        self.assertEqual(self.result.read_bytes(), b"earlier")
        self.assertEqual(sorted(os.listdir(self.inputs)), ["u.npy", "v.npy"])

    def test_links_and_pipes_are_written_through(self) -> None:
        content, link, pipe = saved(np.eye(3)), self.root / "link", self.root / "pipe"
        self.source.write_bytes(content)
        self.result.write_bytes(b"earlier")
        os.symlink(self.result, link)
        self.copy(0, self.source, link)
        self.assertEqual((link.is_symlink(), self.result.read_bytes()), (True, content))
        os.mkfifo(pipe)
        with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
            self.copy(0, self.source, pipe)
            self.assertEqual((pipe.is_fifo(), reader.read()), (True, content))


if __name__ == "__main__":
    unittest.main()
