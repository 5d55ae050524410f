"""`heddle run tasks` and --policy, on host devices."""

import json
import os
import resource
import unittest
from typing import Any

from streaming import StreamingTest, mandelbrot

POLICIES = ["round-robin", "weighted", "dynamic", "earliest-finish"]
SMALL = ["run", "tasks", "--size", "96x80", "--tile", "16", "--iters", "50", "--devices", "host:2"]


class Policies(StreamingTest):
    def policy(self, *words: Any, **env: str) -> str:
        return json.loads(self.expect(0, *words, "--no-output", "--json", env=env).stdout)["policy"]

    def test_the_option_wins_over_the_environment(self) -> None:
        self.assertEqual(self.policy(*SMALL), "earliest-finish")
        self.assertEqual(self.policy(*SMALL, HEDDLE_POLICY="dynamic"), "dynamic")
        self.assertEqual(self.policy("--policy", "weighted", *SMALL, HEDDLE_POLICY="frob"), "weighted")
        self.assertEqual(self.policy("--policy=round-robin", *SMALL), "round-robin")

    def test_an_unknown_name_lists_the_names(self) -> None:
        for words in ["devices", "run tasks", "run signal", "run image", "run jacobi", "run align", "run reduce --size 9",
                      "bench overhead", "bench links"]:
            with self.subTest(words):
                result = self.expect(2, *words.split(), "--policy", "frob", "--devices", "host:2", cwd=self.inputs)
                for name in ["frob", *POLICIES]:
                    self.assertIn(name, result.stderr)
                self.assertEqual((result.stdout, os.listdir(self.inputs)), ("", []))

    def test_every_policy_draws_the_same(self) -> None:
        for policy in POLICIES:
            self.assertEqual(self.assert_draws(131, 97, 16, "host:3", "--policy", policy)["policy"], policy)

    def test_shares_are_those_of_the_tiles_that_ran_there(self) -> None:
        shares = self.assert_draws(96, 64, 16, "host:3", "--policy", "round-robin")["shares"]
        tiles = mandelbrot(96, 64, 200)[1].reshape(4, 16, 6, 16).sum((1, 3)).ravel()
        self.assertEqual([share["iterations"] for share in shares], [tiles[device::3].sum() for device in range(3)])

    def test_weights_and_a_device_that_gets_nothing(self) -> None:
        summary = self.assert_draws(96, 64, 16, "host:3", "--policy", "weighted:3,0,1")
        self.assertEqual([share["tasks"] for share in summary["shares"]], [18, 0, 6])
        self.assertEqual(summary["shares"][1]["idle_seconds"], summary["seconds"])

    def test_hints_let_weights_share_out_the_work(self) -> None:
        # Without hints the two devices take turns, and one gets the column with most of the set.
        plain, hinted = (self.assert_draws(64, 3200, 32, "host:2", "--policy", "weighted", *extra)["shares"]
                         for extra in ([], ["--hints"]))
        self.assertEqual([share["tasks"] for share in plain], [100, 100])
        self.assertLess(abs(hinted[0]["work_share"] - 0.5), abs(plain[0]["work_share"] - 0.5))


class Pictures(StreamingTest):
    def test_odd_sizes_and_tiles(self) -> None:
        for width, height, tile in [(1, 1, 1), (7, 5, 1), (50, 1, 7), (1, 50, 7), (33, 65, 32), (40, 30, 1000)]:
            with self.subTest((width, height, tile)):
                self.assert_draws(width, height, tile, "host:2", "--hints")

    def test_a_picture_larger_than_the_devices_memory(self) -> None:
        self.assert_draws(400, 300, 32, "host:2", "--memory", "64K", iters=20)

    def test_the_table(self) -> None:
        text = self.expect(0, *SMALL, "--no-output", "--policy", "round-robin", cwd=self.inputs).stdout
        self.assertRegex(text, r"\n +1 +host device +15 +50.0% +\d+ +[\d.]+%( +[\d.]+){3}%\n")
        self.assertEqual(os.listdir(self.inputs), [])

    def test_wrong_usage(self) -> None:
        for words, phrase in {"--size 0": "'0'", "--size 5x": "'5x'", "--size 5x5x5": "'5x5x5'", "--size 99999": "'99999'",
                              "--tile 0": "--tile", "--iters 0": "--iters", "--size 2000 --tile 1": "raise --tile",
                              "-o a.png --no-output": "either", "extra": "'extra'"}.items():
            self.assertIn(phrase, self.expect(2, "run", "tasks", *words.split(), cwd=self.root).stderr)

    def test_the_default_name_or_what_to_install(self) -> None:
        result = self.expect(0, *SMALL, cwd=self.inputs)
        self.assertEqual(os.listdir(self.inputs), ["mandelbrot.png"] if self.can_write_png() else [])
        self.assertEqual("libpng-dev" in result.stderr, not self.can_write_png())

    def test_a_picture_is_whole_or_absent(self) -> None:
        if not self.can_write_png():
            self.skipTest("this build has no codecs")
        os.mkfifo(self.root / "pipe")
        for name, phrase in {"pipe": "regular file", "in": "regular file", "absent/a.png": "No such file"}.items():
            self.assertIn(phrase, self.expect(1, *SMALL, "-o", self.root / name).stderr)
        with open(self.root / "redirected.png", "wb") as output:
            self.assertIn("regular file", self.expect(1, *SMALL, "-o", "/dev/stdout", stdout=output).stderr)
        self.add({"old.png": b"old"})
        result = self.expect(1, *SMALL, "-o", self.inputs / "old.png",
                             preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
        self.assertIn("File too large", result.stderr)
        self.assertEqual([path.read_bytes() for path in self.inputs.iterdir()], [b"old"])


if __name__ == "__main__":
    unittest.main()
