"""The case mpi of `heddle bench jacobi`, which verifies every run itself. Nothing here depends on speed.

Run as: python3 test_bench_ranks.py PATH_OF_HEDDLE Host|Gpu, with the launcher in HEDDLE_MPIEXEC.
"""

import json
import os
import subprocess
import sys
import unittest
from typing import List

HEDDLE = sys.argv.pop(1)
# The rows do not divide evenly among two or three ranks.
JACOBI = "bench jacobi --size 301 --runs 2"


def heddle(ranks: int, words: str) -> "subprocess.CompletedProcess[str]":
    launcher = [os.environ["HEDDLE_MPIEXEC"], "-n", str(ranks)] if ranks else []
    return subprocess.run(
        [*launcher, HEDDLE, *words.split()], stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
    )


class RanksTest(unittest.TestCase):
    def assert_measures(self, ranks: int, words: str, impls: List[str], heading: str) -> None:
        done = heddle(ranks, f"{JACOBI} --json {words}")
        self.assertEqual(done.returncode, 0, done.stderr)
        lines = [json.loads(line) for line in done.stdout.splitlines()]
        self.assertEqual([(line["case"], line["impl"]) for line in lines], [("mpi", impl) for impl in impls])
        self.assertTrue(all(line["value"] > 0 for line in lines), lines)
        self.assertEqual((done.stderr.count("Devices "), done.stderr.count(heading)), (1, 1), done.stderr)

    def assert_refuses(self, ranks: int, words: str, code: int, message: str) -> None:
        done = heddle(ranks, f"{JACOBI} --json {words}")
        self.assertEqual((done.returncode, done.stdout, done.stderr.count(message)), (code, "", 1), done.stderr)


class Host(RanksTest):
    def test_rank_0_alone_reports(self) -> None:
        self.assert_measures(2, "--case mpi --devices host:1", ["heddle"], "2 ranks, each with host devices")

    def test_it_is_the_default_under_a_launcher(self) -> None:
        self.assert_measures(3, "--devices host:2", ["heddle"], "3 ranks, each with host devices")

    def test_each_case_refuses_the_wrong_number_of_ranks(self) -> None:
        self.assert_refuses(0, "--case mpi --devices host:1", 2, "needs two ranks or more")
        self.assert_refuses(2, "--case 8192 --devices host:1", 2, "runs in one process")

    def test_the_peer_needs_a_gpu(self) -> None:
        self.assert_refuses(2, "--impl mpi-cuda --devices host:1", 1, "mpi-cuda does not run: it needs a GPU")


class Gpu(RanksTest):
    def test_both_impls_give_the_right_grid(self) -> None:
        for ranks, iters in ((2, 8), (3, 7)):
            words = f"--devices cuda:0 --iters {iters}"
            self.assert_measures(ranks, words, ["heddle", "mpi-cuda"], f"{ranks} ranks that share 1 GPU")

    def test_the_peer_needs_one_device_a_rank(self) -> None:
        self.assert_refuses(2, "--impl mpi-cuda --devices cuda:0/2", 1, "exactly one device for each rank")


if __name__ == "__main__":
    if "Gpu" in sys.argv and heddle(0, "devices --devices cuda:0").returncode != 0:
        print("Skipped: there is no GPU")
        sys.exit(77)
    unittest.main()
