"""The command under mpirun, against the same command in one process.

Run as: python3 test_samples.py PATH_OF_HEDDLE Command|Linalg|Tcp|Gpu
"""

import json
import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any, Optional

import numpy as np

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "apps"))
import support  # noqa: E402

MPIEXEC = os.environ.get("HEDDLE_MPIEXEC", "mpiexec")
# For runs without CTest, which sets these and more.
LOCAL = {"OMPI_ALLOW_RUN_AS_ROOT": "1", "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
         "OMPI_MCA_rmaps_base_oversubscribe": "1", "OMPI_MCA_plm": "isolated", "OMPI_MCA_pml": "ob1",
         "OMPI_MCA_btl": "self,vader", "OMPI_MCA_oob_tcp_if_include": "lo", "OMPI_MCA_btl_tcp_if_include": "lo"}
# mpirun shows one exit code, and ends the other ranks for it.
TELL_EXIT = ["sh", "-c", '"$@"; echo "exit $?" >&2', "sh"]
PART = 32768


def definite(side: int) -> np.ndarray:
    values = np.random.default_rng(side).random((side, side))
    return values + values.T + side * np.eye(side)


class RanksTest(support.CommandTest):
    DEVICES = "host:2"

    def launch(self, code: int, *groups: tuple[int, list[Any]], env: Optional[dict[str, str]] = None,
               program: Any = support.HEDDLE) -> tuple[str, str]:
        """Each group is a number of ranks and their words. Gives stdout and stderr, once all have exited alike."""
        line = [MPIEXEC]
        for ranks, words in groups:
            line += ["-n", ranks, *TELL_EXIT, program, *words, ":"]
        result = subprocess.run(list(map(str, line[:-1])), env={**LOCAL, **support.environment(**(env or {}))},
                                stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120, check=False)
        self.assertEqual(re.findall(r"exit (\d+)\n", result.stderr), [str(code)] * sum(n for n, _ in groups),
                         f"{groups}\n{result.stdout}{result.stderr}")
        return result.stdout, re.sub(r"exit \d+\n", "", result.stderr)

    def save(self, name: str, values: np.ndarray) -> Path:
        np.save(self.inputs / name, values)
        return self.inputs / name

    def assert_same(self, ranks: int, *words: Any, extra: tuple[Any, ...] = (), **options: Any) -> dict[str, Any]:
        """The results and the output's bytes are those of one process."""
        line = ["run", *words, "--devices", self.DEVICES, "--check", "--json"]
        alone, across = ([] if words[0] == "reduce" else ["-o", self.root / name] for name in ("1.npy", "n.npy"))
        expected = json.loads(self.expect(0, *line, *alone).stdout)
        stdout, stderr = self.launch(0, (ranks, [*line, *across, *extra]), **options)
        results = json.loads(stdout)
        self.assertNotIn("heddle:", stderr)
        for key in expected.keys() - {"seconds", "gflops", "updates_per_second", "bytes_to_device", "bytes_to_host",
                                      "evictions"}:
            self.assertEqual(results[key], expected[key], key)
        self.assertEqual((results["check"], results.get("ranks", 1)), ("passed", ranks))
        if across:
            self.assertEqual(across[1].read_bytes(), alone[1].read_bytes())
        return results

    def assert_fails(self, code: int, message: str, *groups: tuple[int, list[Any]], **options: Any) -> None:
        stdout, stderr = self.launch(code, *groups, **options)
        self.assertEqual((stdout, stderr.count("heddle: ")), ("", 1), stderr)
        self.assertRegex(stderr, message)
        self.assertEqual(os.listdir(self.root), ["in"])


class Command(RanksTest):
    def test_jacobi_sends_its_shards_and_halos(self) -> None:
        grid, trace = self.save("u.npy", np.random.default_rng(1).random((48, 20))), self.root / "trace.json"
        results = self.assert_same(4, "jacobi", grid, "--iters", 5, extra=("--trace", trace))
        self.assertEqual(results["bytes_sent"], (2 * 36 + 2 * 3 * 5) * 20 * 8)
        self.assertEqual(results["most_bytes_sent"], (36 + 5) * 20 * 8)
        self.assertIn("rank 3", trace.read_text())

    def test_jacobi_stops_at_the_same_step_with_openmp_kernels(self) -> None:
        results = self.assert_same(3, "jacobi", "--size", 11, "--tolerance", "1e-3", "--kernels", "omp")
        self.assertTrue(results["converged"])

    def test_reduce_within_a_budget(self) -> None:
        values = self.save("x.npy", np.random.default_rng(2).standard_normal(11 * PART + 5))
        self.assertGreater(self.assert_same(3, "reduce", values, "--memory", "600K")["bytes_sent"], 7 * PART * 8)

    def test_one_rank_is_one_process(self) -> None:
        self.assertNotIn("ranks", self.assert_same(1, "reduce", "--size", 99))

    def test_a_moved_command_prints_for_people_once(self) -> None:
        command = Path(support.HEDDLE)
        for file in (command, command.parent.parent / "lib" / "heddle-mpi.so"):
            (self.root / file.parent.name).mkdir()
            shutil.copy(file, self.root / file.parent.name)
        stdout, _ = self.launch(0, (2, ["run", "jacobi", "--size", 3, "--devices", "host:2"]),
                                program=self.root / "bin" / command.name)
        self.assertRegex(stdout, r"^devices .*\nranks +2; .*\nroute +\S.*\nsent +\d+ messages.*\ngrid .*\ntime .*\n"
                                 r"output .*\n$")

    def test_help_comes_once(self) -> None:
        words = ["run", "jacobi", "--help"]
        self.assertEqual(self.launch(0, (2, words))[0], self.expect(0, *words).stdout)

    def test_bad_input_gives_one_message(self) -> None:
        self.assert_fails(1, "absent.npy", (3, ["run", "reduce", self.inputs / "absent.npy"]))
        self.assert_fails(1, "cannot write", (2, ["run", "jacobi", "-o", self.root / "no" / "v.npy"]))
        self.assert_fails(2, "runs in one process", (2, ["run", "image", self.inputs, self.outputs]))

    def test_a_rank_that_fails_alone_is_named(self) -> None:
        self.assert_fails(2, "rank 2: unknown option", (2, ["run", "reduce"]), (1, ["run", "reduce", "--bad"]))

    def test_ranks_with_different_work_get_an_error(self) -> None:
        words = ["run", "jacobi", "--size", 20, "--devices", "host:1", "-o", self.root / "v.npy", "--iters"]
        self.assert_fails(1, "different programs", (1, [*words, 3]), (1, [*words, 4]))

    def test_without_a_launcher_mpi_is_not_needed(self) -> None:
        (self.root / "bin").mkdir()
        line = [shutil.copy(support.HEDDLE, self.root / "bin"), "run", "reduce", "--size", "9", "--devices", "host:1"]
        self.assertNotIn(b"libmpi.so", Path(support.HEDDLE).read_bytes())
        step = {"SLURM_NTASKS": "4", "SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "4"}
        for code, settings in [(0, {"SLURM_NTASKS": "4", "SLURM_PROCID": "0"}), (0, {**step, "SLURM_PTY_PORT": "1"}),
                               (0, {**step, "HEDDLE_MPI": "0"}), (0, {"PMI_SIZE": "2", "PMI_RANK": "2"}),
                               (1, step), (1, {"PMI_SIZE": "2", "PMI_RANK": "1"})]:
            result = subprocess.run(line, env=support.environment(**settings), capture_output=True, text=True,
                                    timeout=60, check=False)
            self.assertEqual(result.returncode, code, settings)
            self.assertIn("heddle-mpi.so is neither" if code else "count       9", result.stdout + result.stderr)


class Linalg(RanksTest):
    def test_cholesky(self) -> None:
        results = self.assert_same(4, "cholesky", self.save("a.npy", definite(100)), "--tile", 16, "--memory", "32K")
        self.assertLess(results["most_messages_sent"], results["messages_sent"])

    def test_matmul_through_device_memory(self) -> None:
        a, b = (self.save(f"{i}.npy", np.random.default_rng(i).random((50 - i, 49))) for i in (0, 1))
        self.assert_same(2, "matmul", a, b, "--tile", 16, env={"HEDDLE_MPI_DEVICE_MEMORY": "1"})

    def test_a_bad_pivot_on_another_rank(self) -> None:
        values = definite(40)
        values[25, 25] = -1
        self.assert_fails(1, "minor of order 26 ", (4, ["run", "cholesky", self.save("a.npy", values), "--tile", 8,
                                                        "--devices", "host:1", "-o", self.root / "l.npy"]))


class Tcp(RanksTest):
    def test_jacobi(self) -> None:
        self.assert_same(3, "jacobi", "--size", 300, "--iters", 9, env={"OMPI_MCA_btl": "self,tcp"})


class Gpu(RanksTest):
    DEVICES = "cuda:0"

    def test_the_samples_on_two_ranks(self) -> None:
        for words in (["cholesky", "--size", 2000, "--tile", 256], ["matmul", "--size", 1000, "--tile", 256],
                      ["jacobi", "--size", 1000], ["jacobi", "--size", 40, "--tolerance", "1e-4"], ["reduce"]):
            with self.subTest(words):
                self.assertGreater(self.assert_same(2, *words)["bytes_sent"], 0)


if __name__ == "__main__":
    if "Gpu" in sys.argv:
        support.main_on_gpu()
    else:
        unittest.main()
