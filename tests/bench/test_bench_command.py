"""Output, options and errors of `heddle bench`, at tiny sizes. Nothing here depends on speed."""

import argparse
import json
import math
import os
import subprocess
import sys
import unittest
from typing import Any, Dict, List, Tuple

CONNECTIONS = "CUDA_DEVICE_MAX_CONNECTIONS"
FIELDS = ["bench", "case", "impl", "devices", "value", "unit", "spread"]
GRAPHS = ["chain", "independent", "stencil", "fft"]
OVERHEAD = "overhead --tasks 100 --runs 2"
PIPELINE = "pipeline --mib 1 --chunk-kib 100 --runs 2"  # the last chunk is shorter
FOOTPRINT = "footprint --tasks 100 --idle-ms 20"

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("heddle", help="the command to test")
parser.add_argument("where", choices=["host", "gpu"])
parser.add_argument("--cudastf", action="store_true", help="expect the CUDASTF impls too")
options = parser.parse_args()


def heddle(words: str, **variables: str) -> "subprocess.CompletedProcess[str]":
    inherited = {k: v for k, v in os.environ.items() if k not in (CONNECTIONS, "HEDDLE_DEVICES")}
    return subprocess.run(
        [options.heddle, *words.split()], env={**inherited, **variables}, capture_output=True, text=True, timeout=300
    )


class BenchTest(unittest.TestCase):
    def bench(self, words: str, code: int = 0, **variables: str) -> "subprocess.CompletedProcess[str]":
        done = heddle(f"bench {words}", **variables)
        self.assertEqual(done.returncode, code, done.stderr)
        return done

    def lines(self, words: str, devices: str) -> List[Dict[str, Any]]:
        lines = [json.loads(line) for line in self.bench(f"{words} --devices {devices} --json").stdout.splitlines()]
        for line in lines:
            self.assertEqual(list(line), FIELDS)
            self.assertEqual((line["bench"], line["devices"]), (words.split()[0], devices))
            self.assertTrue(math.isfinite(line["value"]) and line["spread"] >= 0, line)
            self.assertTrue(line["value"] > 0 or (line["case"], line["value"]) == ("idle", 0), line)
        return lines

    def rows(self, words: str, devices: str, unit: str) -> List[Tuple[str, str]]:
        lines = self.lines(words, devices)
        self.assertEqual({line["unit"] for line in lines}, {unit})
        return [(line["case"], line["impl"]) for line in lines]


class Host(BenchTest):
    def test_overhead_runs_every_case(self) -> None:
        for devices in ("host:1", "host:2+host:1"):
            self.assertEqual(self.rows(OVERHEAD, devices, "us/task"), [(c, "heddle") for c in GRAPHS + ["concurrent"]])

    def test_pipeline_runs_every_case(self) -> None:
        for words in (PIPELINE, f"{PIPELINE} --depth 1", "pipeline --mib 1 --chunk-kib 4096 --runs 1"):
            self.assertEqual(self.rows(words, "host:2", "GB/s"), [("pinned", "heddle"), ("pageable", "heddle")])

    def test_collectives_run_every_kind_and_algorithm(self) -> None:
        kinds = ["broadcast", "scatter", "gather", "all-gather", "reduce", "all-reduce", "reduce-scatter"]
        impls = ["heddle", "ring", "tree", "mesh", "star"]
        rows = self.rows("collectives --kib 1 --runs 1", "host:3", "us")
        self.assertEqual(rows, [(f"{kind}/1KiB", impl) for kind in kinds for impl in impls])
        self.assertIn("whole GPUs", self.bench("collectives --impl nccl --devices host:2", code=1).stderr)
        self.assertIn("unknown case 'sort'", self.bench("collectives --case sort", code=2).stderr)

    def test_footprint_gives_five_figures(self) -> None:
        units = {line["case"]: line["unit"] for line in self.lines(FOOTPRINT, "host:2")}
        memory, cost = dict.fromkeys(["memory-short", "memory-long"], "MiB"), ["cost-short", "cost-long"]
        self.assertEqual(units, {**memory, **dict.fromkeys(cost, "us/task"), "idle": "% of a core"})

    def test_cases_and_impls_can_be_chosen(self) -> None:
        rows = self.rows(f"{OVERHEAD} --case fft,chain --impl heddle", "host:2", "us/task")
        self.assertEqual(rows, [("chain", "heddle"), ("fft", "heddle")])

    def test_one_run_has_no_spread(self) -> None:
        self.assertEqual([line["spread"] for line in self.lines(f"{OVERHEAD} --case fft --runs 1", "host:1")], [0])

    def test_tables_name_the_devices_and_the_work(self) -> None:
        for words, expected in (
            (OVERHEAD, r"stencil: 100 empty tasks\n.*first run.*\n  heddle +[\d.]+ +[\d.]+% +[\d.]+\n"),
            (PIPELINE, r"pageable: 1 MiB in chunks of 100 KiB\n.*GB/s.*first run"),
            (FOOTPRINT, r"  100 .*\n  1000 .*\n  ratio .*\n\nIdle: "),
        ):
            table = self.bench(f"{words} --devices host:2").stdout
            self.assertIn("2 host devices", table)
            self.assertRegex(table, expected)

    def test_connections_are_stated(self) -> None:
        words = f"{OVERHEAD} --case chain --devices host:1"
        self.assertIn(f"{CONNECTIONS}=32\n", self.bench(words).stdout)
        self.assertIn(f"{CONNECTIONS}=4\n", self.bench(f"{words} --json", 0, **{CONNECTIONS: "4"}).stderr)

    def test_each_peer_says_once_why_it_does_not_run(self) -> None:
        notes = self.bench(f"{OVERHEAD} --devices host:1").stderr
        for impl in ("cuda", "cudastf", "cudastf-graph"):
            self.assertEqual(notes.count(f" {impl} does not run: it needs a GPU"), 1, notes)

    def test_a_named_impl_that_cannot_run_fails_and_the_others_still_run(self) -> None:
        done = self.bench(f"{PIPELINE} --case pinned --impl heddle,cuda --devices host:1 --json", 1)
        self.assertEqual(json.loads(done.stdout)["impl"], "heddle")
        self.assertIn("cuda does not run", done.stderr)

    def test_help_lists_the_options(self) -> None:
        for words, expected in (
            ("", "footprint"),
            ("overhead", "cudastf-graph"),
            ("pipeline", "--chunk-kib"),
            ("footprint", "--idle-ms"),
        ):
            self.assertIn(expected, self.bench(f"{words} --help").stdout)

    def test_wrong_usage_is_named(self) -> None:
        for words, expected in (
            ("", "overhead"),
            ("speed", "'speed'"),
            ("overhead --case chain,ring", "unknown case 'ring'"),
            ("overhead --case chain,", "unknown case ''"),
            ("overhead --impl cud", "unknown impl 'cud'"),
            ("overhead --case concurrent --impl cudastf", "none of these impls"),
            ("overhead --tasks 0", "--tasks"),
            ("overhead --runs 101", "--runs"),
            ("overhead --devices abacus", "abacus"),
            ("overhead extra", "'extra'"),
            ("pipeline --impl cudastf", "unknown impl"),
            ("pipeline --mib -1", "--mib"),
            ("footprint --idle-ms", "--idle-ms"),
        ):
            with self.subTest(words):
                done = self.bench(words, 2)
                self.assertIn(expected, done.stderr)
                self.assertEqual(done.stdout, "")


class Gpu(BenchTest):
    def test_overhead_runs_every_impl(self) -> None:
        impls = ["heddle", "cuda"] + (["cudastf", "cudastf-graph"] if options.cudastf else [])
        rows = self.rows(f"{OVERHEAD} --case {','.join(GRAPHS)} --impl {','.join(impls)}", "cuda:0", "us/task")
        self.assertEqual(rows, [(case, impl) for case in GRAPHS for impl in impls])

    def test_slices_are_compared_with_the_whole_gpu(self) -> None:
        table = self.bench(f"{OVERHEAD} --case concurrent --devices cuda:0/2").stdout
        self.assertRegex(table, r"2 slices of GPU 0(.|\n)*\n  heddle .*\n  cuda +[\d.]+ +[\d.]+% +[\d.]+ +[\d.]+\n")

    def test_pipeline_runs_every_impl(self) -> None:
        expected = [(case, impl) for case in ("pinned", "pageable") for impl in ("heddle", "cuda")]
        self.assertEqual(self.rows(PIPELINE, "cuda:0", "GB/s"), expected)


if __name__ == "__main__":
    if options.where == "gpu":
        probe = heddle("devices --devices cuda:0")
        if probe.returncode != 0:
            print(f"Skipped: {probe.stderr}", end="")
            sys.exit(77)
    unittest.main(argv=[sys.argv[0], options.where.capitalize()])
