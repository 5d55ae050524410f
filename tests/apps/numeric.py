"""What the jacobi, reduce and split samples must give on any devices. A test class sets DEVICES."""

import json
import math
from typing import Any

import numpy as np

from reference import FilterTest
from support import CommandTest

PART = 32768  # values in a part of `reduce`


def random(*shape: int) -> np.ndarray:
    return np.random.default_rng(sum(shape)).standard_normal(shape)


def relaxed(grid: np.ndarray, iters: int) -> np.ndarray:
    u = grid.astype(np.float64)
    with np.errstate(all="ignore"):
        for _ in range(iters):
            u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return u


class NumericTest(CommandTest):
    DEVICES: list[str]

    def setUp(self) -> None:
        super().setUp()
        self.source, self.result = self.root / "u.npy", self.root / "v.npy"

    def sample(self, name: str, devices: str, *words: Any, **options: Any) -> dict[str, Any]:
        done = self.expect(0, "run", name, "--devices", devices, "--check", "--json", *words, **options)
        summary = json.loads(done.stdout, parse_constant=self.fail)
        self.assertEqual((summary["sample"], summary["devices"], summary["check"]), (name, devices, "passed"))
        return summary

    def jacobi(self, grid: np.ndarray, iters: int, devices: str, *words: Any, **options: Any) -> np.ndarray:
        np.save(self.source, grid)
        self.sample("jacobi", devices, self.source, "-o", self.result, "--iters", iters, *words, **options)
        return np.load(self.result)

    def assert_relaxes(self, shape: tuple[int, int], iters: int, devices: str, **options: Any) -> None:
        with self.subTest(shape=shape, iters=iters, devices=devices, **options):
            grid = random(*shape)
            actual = self.jacobi(grid, iters, devices, **options)
            self.assertEqual((actual.shape, actual.dtype), (shape, np.float64))
            np.testing.assert_array_equal(actual, relaxed(grid, iters))

    def reduce(self, values: np.ndarray, devices: str, *words: Any, **options: Any) -> list[Any]:
        np.save(self.source, values)
        summary = self.sample("reduce", devices, self.source, *words, **options)
        self.assertEqual(summary["count"], values.size)
        return [summary["sum"], summary["min"], summary["max"]]

    def test_jacobi_gives_the_bits_of_numpy(self) -> None:
        for devices in self.DEVICES:
            self.assert_relaxes((131, 259), 25, devices)

    def test_jacobi_on_thin_grids(self) -> None:
        for shape in [(1, 9), (2, 9), (3, 3), (5, 4), (9, 1), (9, 2), (17, 3), (0, 4), (4, 0)]:
            self.assert_relaxes(shape, 4, self.DEVICES[-1])
        self.assert_relaxes((9, 5), 0, self.DEVICES[-1])

    def test_jacobi_spreads_one_nan_everywhere(self) -> None:
        grid = random(40, 9)
        grid[5, 4], grid[20, 3], grid[20, 5], grid[30, 4] = -np.nan, np.inf, -np.inf, 5e-324
        actual = self.jacobi(grid, 3, self.DEVICES[-1])
        np.testing.assert_array_equal(actual, relaxed(grid, 3))
        self.assertEqual(actual.tobytes(), self.jacobi(grid, 3, "host:1").tobytes())

    def test_reduce_repeats_on_any_devices_and_budget(self) -> None:
        values = random(20 * PART + 77) * 10.0 ** (np.arange(20 * PART + 77) % 9)
        expected = self.reduce(values, "host:1")
        self.assertAlmostEqual(expected[0], math.fsum(values), delta=1e-15 * np.abs(values).sum())
        self.assertEqual(expected[1:], [values.min(), values.max()])
        for devices in self.DEVICES:
            self.assertEqual(self.reduce(values, devices), expected, devices)
        self.assertEqual(self.reduce(values, self.DEVICES[0], "--memory", "1M"), expected)

    def test_reduce_counts_every_value_once(self) -> None:
        for count in (1, 5, PART, 2 * PART + 1):
            self.assertEqual(self.reduce(-np.arange(1, count + 1), self.DEVICES[-1]),
                             [-count * (count + 1) // 2, -count, -1])

    def test_reduce_of_values_that_are_not_finite(self) -> None:
        for at, value, expected in [(0, np.nan, ["nan"] * 3), (-1, np.nan, ["nan"] * 3),
                                    (PART + 3, np.inf, ["inf", 1, "inf"]), (7, -np.inf, ["-inf", "-inf", 1])]:
            values = np.ones(3 * PART)
            values[at] = value
            self.assertEqual(self.reduce(values, self.DEVICES[-1]), expected)

    def test_generated_inputs(self) -> None:
        self.assertEqual(self.sample("jacobi", self.DEVICES[-1], "--size", 70)["rows"], 70)
        self.assertAlmostEqual(self.sample("reduce", self.DEVICES[-1], "--size", 100000)["sum"], math.log(2), 4)

    def test_split_frames_equal_unsplit(self) -> None:
        words = ["--frames", 5, "--size", "67x45", "--stages", "blur,invert,sobel,blur"]
        expected = self.sample("image", "host:1", *words)
        for devices in self.DEVICES:
            summary = self.sample("image", devices, "--split", *words)
            self.assertEqual((summary["images"], summary["checksum"]), (5, expected["checksum"]), devices)


class SplitTest(FilterTest):
    def assert_split_equals_unsplit(self, stages: str, devices: str, *words: Any, **options: Any) -> None:
        with self.subTest(stages=stages, devices=devices):
            self.convert(stages=stages, devices="host:1")
            expected = self.take_outputs()
            summary = self.convert("--split", "--check", *words, stages=stages, devices=devices, **options)
            self.assertEqual((summary["split"], summary["check"]), (True, "passed"))
            actual = self.take_outputs()
            self.assertTrue(expected)
            self.assertEqual([name for name in expected if actual[name] != expected[name]], [])
