"""What matmul and cholesky must give on any devices. A test class sets DEVICES."""

import json
from typing import Any

import numpy as np

from support import CommandTest


def random(rows: int, columns: int) -> np.ndarray:
    return np.random.default_rng([rows, columns]).standard_normal((rows, columns))


def definite(n: int) -> np.ndarray:
    """Far from diagonally dominant, so that every update matters."""
    return random(n, n + 3) @ random(n, n + 3).T + np.eye(n)


class LinalgTest(CommandTest):
    DEVICES: list[str]

    def words(self, name: str, inputs: list[np.ndarray], devices: str) -> list[Any]:
        paths = [self.root / f"{letter}.npy" for letter in "ab"[:len(inputs)]]
        for path, values in zip(paths, inputs):
            np.save(path, values)
        return ["run", name, *paths, "-o", self.root / "result.npy", "--devices", devices]

    def assert_gives(self, name: str, inputs: list[np.ndarray], expected: np.ndarray, devices: str, *extra: Any,
                     **options: Any) -> dict[str, Any]:
        summary = json.loads(self.expect(0, *self.words(name, inputs, devices), "--check", "--json", *extra,
                                         **options).stdout, parse_constant=self.fail)
        actual = np.load(self.root / "result.npy")
        self.assertEqual((actual.shape, actual.dtype, summary["check"]), (expected.shape, np.float64, "passed"))
        np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-10, err_msg=f"{devices} {extra}")
        if name == "cholesky":
            self.assertFalse(np.triu(actual, 1).any())
        return summary

    def product(self, shape: tuple[int, int, int], devices: str, *extra: Any, **options: Any) -> dict[str, Any]:
        a, b = random(shape[0], shape[1]), random(shape[1], shape[2])[::-1]
        return self.assert_gives("matmul", [a, b], a @ b, devices, *extra, **options)

    def factor(self, n: int, devices: str, *extra: Any, **options: Any) -> dict[str, Any]:
        return self.assert_gives("cholesky", [definite(n)], np.linalg.cholesky(definite(n)), devices, *extra, **options)

    def refusal(self, name: str, inputs: list[np.ndarray], *extra: Any) -> str:
        done = self.expect(1, *self.words(name, inputs, self.DEVICES[-1]), *extra)
        self.assertEqual((done.stdout, (self.root / "result.npy").exists()), ("", False))
        return done.stderr

    def bench(self, *words: Any) -> tuple[list[tuple[str, str]], str]:
        done = self.expect(0, "bench", *words, "--runs", 1, "--json")
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertTrue(all(line["value"] > 0 and line["unit"] == "TFLOP/s" for line in lines), lines)
        return [(line["case"], line["impl"]) for line in lines], done.stderr

    def test_sizes_that_do_not_divide(self) -> None:
        for devices in self.DEVICES:
            self.product((131, 75, 99), devices, "--tile", 37)
            self.factor(203, devices, "--tile", 37)

    def test_fewer_rows_than_devices_and_none(self) -> None:
        for shape in [(1, 1, 1), (3, 50, 1), (0, 4, 3), (3, 0, 2)]:
            self.product(shape, self.DEVICES[-1], "--tile", 2)
        for n in (0, 1, 3):
            self.factor(n, self.DEVICES[-1], "--tile", 1)

    def test_each_tile_moves_once_on_one_device(self) -> None:
        summary = self.product((96, 64, 128), self.DEVICES[0], "--tile", 32)
        self.assertEqual((summary["bytes_to_device"], summary["bytes_to_host"]), (8 * 64 * (96 + 128), 8 * 96 * 128))
        summary = self.factor(128, self.DEVICES[0], "--tile", 32)
        lower_tiles = 10 * 32 * 32 * 8
        self.assertEqual((summary["bytes_to_device"], summary["bytes_to_host"]), (lower_tiles, lower_tiles))

    def test_a_tight_budget(self) -> None:
        for devices in (self.DEVICES[0], self.DEVICES[-1]):
            self.assertGreater(self.product((200, 150, 170), devices, "--memory", "64K")["evictions"], 0)
            self.assertGreater(self.factor(300, devices, "--memory", "64K")["evictions"], 0)

    def test_the_first_bad_pivot_is_named(self) -> None:
        for row in (0, 40, 99):
            a = definite(100)
            a[row, row] -= 1.01 * np.linalg.cholesky(a)[row, row] ** 2
            self.assertRegex(self.refusal("cholesky", [a], "--tile", 16),
                             f"a.npy: the matrix is not positive definite.* row {row}, column {row} ")
