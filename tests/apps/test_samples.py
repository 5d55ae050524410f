"""The jacobi and reduce samples and `bench jacobi`, on host devices."""

import json
import unittest

import numpy as np

import numeric


class Host(numeric.NumericTest):
    DEVICES = ["host:1", "host:2", "host:3", "host:8"]

    def test_the_order_of_streams_changes_nothing(self) -> None:
        values = numeric.random(9 * numeric.PART)
        expected = self.reduce(values, "host:1")
        for seed in "123":
            self.assert_relaxes((23, 11), 12, "host:5", env={"HEDDLE_SHUFFLE": seed})
            self.assertEqual(self.reduce(values, "host:5", env={"HEDDLE_SHUFFLE": seed}), expected)

    def test_reduce_takes_any_rank_and_nothing(self) -> None:
        self.assertEqual(self.reduce(np.array(2.5), "host:2"), [2.5] * 3)
        self.assertEqual(self.reduce(np.asfortranarray(np.arange(24).reshape(2, 3, 4)), "host:2"), [276, 0, 23])
        self.assertEqual(self.reduce(np.zeros((3, 0)), "host:2"), [0, None, None])

    def test_results_for_people(self) -> None:
        np.save(self.source, [[0.1, -3], [0, 0]])
        self.assertRegex(self.expect(0, "run", "reduce", self.source, "--devices", "host:2").stdout,
                         r"2 host devices\ncount +4\nsum +-2.9\nmin +-3\nmax +0.1\n")
        self.assertRegex(self.expect(0, "run", "jacobi", self.source, "--devices", "host:2", "--check").stdout,
                         r"(?s)2 x 2, 100 iterations.*not written.*passed")

    def test_every_sample_keeps_to_its_memory(self) -> None:
        for words in (["jacobi", "--size", 300, "-o", self.result], ["reduce", "--size", 99999],
                      ["image", "--size", "300x300", "--frames", 2],
                      ["image", "--size", "300x300", "--frames", 2, "--split"]):
            for size in ("64K", "65536", "0.0625MiB"):
                self.assertIn("65536", self.expect(1, "run", *words, "--devices", "host:1", "--memory", size).stderr)
            self.assertFalse(self.result.exists())
            self.expect(0, "run", "--memory=1g", *words, "--devices", "host:1")
            self.result.unlink(missing_ok=True)

    def test_wrong_usage(self) -> None:
        for size in ("0", "-1", "M", "1X", "1e3", "0x10", "1.2.3", "1KK", "99999999999T", "nan"):
            self.assertIn("--memory", self.expect(2, "run", "reduce", "--memory", size).stderr)
        for words in (["jacobi", "--iters", -1], ["jacobi", "-o"], ["jacobi", "a", "b"], ["reduce", "-o", "a"],
                      ["jacobi", "a", "--size", 3], ["reduce", "a", "--size", 3]):
            self.expect(2, "run", *words)

    def test_the_benchmark(self) -> None:
        done = self.expect(0, "bench", "jacobi", "--size", 259, "--runs", 2, "--devices", "host:3", "--json")
        line = json.loads(done.stdout)
        self.assertEqual((line["bench"], line["case"], line["impl"]), ("jacobi", "259", "heddle"))
        self.assertGreater(line["value"], 0)
        self.assertIn("cuda does not run", done.stderr)


if __name__ == "__main__":
    unittest.main()
