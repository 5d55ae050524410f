"""matmul and cholesky, and their benchmarks, on host devices."""

import json
import unittest

import numpy as np

import linalg
from linalg import definite, random


class Host(linalg.LinalgTest):
    DEVICES = ["host:1", "host:2", "host:3", "host:8", "host:4"]

    def test_shuffled_streams_and_other_devices_give_the_same_bits(self) -> None:
        for run, size in ((self.product, (70, 50, 60)), (self.factor, 90)):
            results = set()
            for devices, seed in (("host:1", "0"), ("host:4", "1"), ("host:3", "2")):
                run(size, devices, "--tile", 16, env={"HEDDLE_SHUFFLE": seed})
                results.add((self.root / "result.npy").read_bytes())
            self.assertEqual(len(results), 1)

    def test_generated_input(self) -> None:
        for name in ("matmul", "cholesky"):
            words = ["run", name, "--size", 300, "--check", "--devices", "host:2"]
            summary = json.loads(self.expect(0, *words, "--json").stdout)
            self.assertEqual((summary["sample"], summary["rows"], summary["check"]), (name, 300, "passed"))
            self.assertRegex(self.expect(0, *words).stdout, "2 host devices(.|\n)*check +passed")

    def test_other_types_and_orders(self) -> None:
        a, b = np.asfortranarray((10 * random(9, 7)).astype(">i2")), random(7, 5).astype(np.float32)
        self.assert_gives("matmul", [a, b], a.astype(float) @ b.astype(float), "host:2", "--tile", 4)

    def test_values_that_are_not_finite_pass_through_a_product(self) -> None:
        a, b = random(9, 7), random(7, 5)
        a[2, 3], a[6, 0] = np.nan, np.inf
        self.assertIn("cannot verify row 2", self.refusal("matmul", [a, b], "--check"))
        self.expect(0, *self.words("matmul", [a, b], "host:2"), "--tile", 4)
        np.testing.assert_allclose(np.load(self.root / "result.npy"), np.einsum("ik,kj", a, b), atol=1e-12)

    def test_the_check_allows_for_bad_scaling(self) -> None:
        scale = 10.0 ** np.linspace(-100, 100, 60)
        self.expect(0, *self.words("cholesky", [definite(60) * np.outer(scale, scale)], "host:2"), "--check")
        self.expect(0, *self.words("matmul", [random(9, 60) * scale, random(60, 9)], "host:2"), "--check")

    def test_wrong_shapes(self) -> None:
        self.assertRegex(self.refusal("matmul", [random(3, 4), random(5, 6)]), r"a.npy.*\(3, 4\).*b.npy.*\(5, 6\)")
        self.assertRegex(self.refusal("matmul", [random(3, 4), np.ones((4, 1, 1))]), r"b.npy.*\(4, 1, 1\)")
        self.assertRegex(self.refusal("cholesky", [random(3, 4)]), r"a.npy.*not square.*\(3, 4\)")

    def test_matrices_that_have_no_factor(self) -> None:
        for value, message in ((np.nan, "row 41, column 7 is not finite"), (1e3, "not symmetric: row 41, column 7 ")):
            a = definite(50)
            a[41, 7] = value
            self.assertIn(message, self.refusal("cholesky", [a]))
        self.assertIn("row 1, column 1", self.refusal("cholesky", [np.ones((3, 3))]))
        overflowing = np.array([[1e-300, 0, 1e300], [0, 1, 0], [1e300, 0, 1]])
        self.assertIn("row 2, column 2", self.refusal("cholesky", [overflowing], "--tile", 1))

    def test_tiles_that_can_never_fit(self) -> None:
        self.assertRegex(self.refusal("cholesky", [definite(200)], "--tile", 100, "--memory", "64K"), "potrf.*65536")

    def test_wrong_usage(self) -> None:
        for words in ("run matmul a.npy", "run cholesky a.npy --size 3", "run cholesky --tile 0",
                      "bench matmul --order left", "bench cholesky --order left/0", "bench matmul --tile 8,",
                      "bench matmul --hints panel"):
            self.assertIn("--help", self.expect(2, *words.split()).stderr)

    def test_the_benchmarks_by_default(self) -> None:
        rows, _ = self.bench("cholesky", "--size", 128, "--devices", "host:1")
        self.assertEqual(rows, [(case, "heddle") for case in ("16384", "16384-half", "32768", "32768-half")])
        self.assertEqual(self.bench("matmul", "--size", 64, "--devices", "host:1")[0], [("16384", "heddle")])

    def test_every_order_is_right(self) -> None:
        """The benchmarks verify each timed run."""
        for name, orders, hints in (("cholesky", ["left/3", "rows", "rows/3", "right"], "diagonal"),
                                    ("cholesky", ["shells", "shells/3", "shells/99"], "prefetch+panel"),
                                    ("matmul", ["shells/1", "shells/3", "rows"], "none")):
            for order in orders:
                _, notes = self.bench(name, "--case", 16384, "--size", 100, "--tile", 11, "--order", order,
                                      "--hints", hints, "--devices", "host:2")
                self.assertIn(f"timed: 16384, heddle, tile 11, {order}, {hints}\n", notes)

    def test_the_best_of_the_sweep_is_timed(self) -> None:
        _, notes = self.bench("matmul", "--size", 64, "--tile", "4,64,8", "--order", "rows,shells",
                              "--devices", "host:1")
        tried = dict(line.split(": ")[1:] for line in notes.splitlines() if line.startswith("sweep"))
        values = {setting: float(value.split()[0]) for setting, value in tried.items()}
        self.assertEqual((len(values), values[notes.split("timed: ")[1].strip()]), (6, max(values.values())))


if __name__ == "__main__":
    unittest.main()
