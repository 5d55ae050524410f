"""Usage, exit codes, `heddle devices`, and generated frames. None of this needs the image libraries."""

import json
import os
import pty
import unittest
from typing import Any

from support import CommandTest

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
FRAMES = ["run", "image", "--frames", "7", "--size", "33x20"]


class Usage(CommandTest):
    def test_help_goes_to_stdout(self) -> None:
        for words, phrase in [("--help", "devices"), ("-h", "bench"), ("run --help", "image"), ("--version", "heddle "),
                              ("devices --help", "--json"), ("run image a b --help", "--stages")]:
            result = self.expect(0, *words.split())
            self.assertIn(phrase, result.stdout)
            self.assertEqual(result.stderr, "")

    def test_wrong_usage_is_2_and_names_the_mistake(self) -> None:
        mistakes = {"": "Usage", "run": "Usage", "--devices": "Usage", "frob": "'frob'", "--frob": "'--frob'",
                    "run frob": "'frob'", "devices extra": "'extra'", "devices -x": "'-x'",
                    "devices --devices": "needs a value", "devices --json=1": "takes no value"}
        for spec in ("frob", "host:0", "host:x", "cuda:", "cuda:0/", "host:2+"):
            mistakes[f"devices --devices {spec}"] = spec
        for words, phrase in {"in": "OUT_DIR", "a b c": "'c'", "--stages blur,sharpen": "'sharpen'", "--stages gra": "'gra'",
                              "--stages blur,": "''", "--stages=": "needs a value", "--stages none,blur": "'none'",
                              "--stages " + "blur," * 64 + "blur": "at most 64", "in out --frames 3": "--frames",
                              "--frames 0": "--frames", "in out --devices host:0 --depth": "--depth"}.items():
            mistakes[f"run image {words}"] = phrase
        for option, values in {"depth": ["0", "-1", "1.5", "4k", "1025", str(2**64 + 1)],
                               "size": ["5", "0x5", "5x", "x5", "5x5x5", "100000x100000"]}.items():
            mistakes.update({f"run image --{option} {value}": f"'{value}'" for value in values})
        for words, phrase in mistakes.items():
            with self.subTest(words):
                result = self.expect(2, *words.split(), cwd=self.root)
                self.assertIn(phrase, result.stderr)
                self.assertEqual(result.stdout, "")
        self.expect(2, "run", "image", self.inputs, "")

    def test_results_that_cannot_be_written_are_a_failure(self) -> None:
        with open("/dev/full", "w", encoding="utf-8") as full:
            self.assertIn("standard output", self.expect(1, "devices", "--devices=host:1", stdout=full).stderr)


class Devices(CommandTest):
    def listed(self, *words: str, **env: str) -> list[dict[str, Any]]:
        return json.loads(self.expect(0, *words, env=env).stdout)["devices"]

    def test_host_devices_are_named_as_such(self) -> None:
        devices = self.listed("devices", "--json", "--devices", "host:2+host:1")
        self.assertEqual([(d["index"], d["kind"], d["gpu"]) for d in devices], [(i, "host device", None) for i in range(3)])
        rows = self.expect(0, "devices", "--devices", "host:3").stdout.split("\n\n")[0].splitlines()[1:]
        self.assertEqual([row.split()[:3] for row in rows], [[str(i), "host", "device"] for i in range(3)])

    def test_the_option_beats_the_environment_wherever_it_stands(self) -> None:
        self.assertEqual(len(self.listed("devices", "--json", HEDDLE_DEVICES="host:5")), 5)
        self.assertEqual(len(self.listed("devices", "--json", "--devices=host:2", HEDDLE_DEVICES="host:5")), 2)
        self.assertEqual(len(self.listed("--devices", "host:3", "--json", "devices", HEDDLE_DEVICES="host:5")), 3)

    def test_auto_says_when_it_falls_back(self) -> None:
        result = self.expect(0, "devices", "--json", env=NO_GPU)
        self.assertIn("host:4", result.stderr)
        self.assertEqual(len(json.loads(result.stdout)["devices"]), 4)
        self.assertEqual(self.expect(0, "devices", "--devices", "host:4").stderr, "")

    def test_an_absent_gpu_is_a_failure(self) -> None:
        for spec in ("cuda", "cuda:0", "cuda:0/4"):
            self.assertRegex(self.expect(1, *FRAMES, "--devices", spec, env=NO_GPU).stderr, "GPU|CUDA")


class Frames(CommandTest):
    def summary(self, *words: str, **env: str) -> dict[str, Any]:
        result = self.expect(0, *FRAMES, "--json", *words, env=env, cwd=self.inputs)
        self.assertEqual(result.stderr, "")
        self.assertEqual(os.listdir(self.inputs), [])
        return json.loads(result.stdout)

    def test_the_summary_accounts_for_every_byte(self) -> None:
        summary = self.summary("--devices", "host:2", "--check", "--depth", "3")
        self.assertEqual([summary[key] for key in ("images", "failed", "check", "depth")], [7, 0, "passed", 3])
        self.assertEqual([(stage["name"], stage["device"]) for stage in summary["stages"]],
                         [("gray", 0), ("blur", 1), ("sobel", 0)])
        size = 7 * 33 * 20 * 3
        self.assertEqual((summary["bytes_to_device"], summary["bytes_to_host"]), (size, size))
        self.assertEqual(summary["bytes_peer"] + summary["bytes_staged"], 2 * size)
        self.assertGreaterEqual(summary["waits_issued"] + summary["waits_elided"], 2 * 7)
        latencies = list(summary["latency_seconds"].values())
        self.assertEqual(latencies, sorted(latencies))
        self.assertAlmostEqual(summary["images_per_second"] * summary["seconds"], 7, places=3)

    def test_the_checksum_follows_the_pixels_alone(self) -> None:
        def checksum(devices: str, stages: str, **env: str) -> str:
            return self.summary("--devices", devices, "--stages", stages, **env)["checksum"]

        self.assertEqual(checksum("host:1", "blur,sobel"), checksum("host:4", "blur,sobel", HEDDLE_SHUFFLE="7"))
        self.assertEqual(checksum("host:1", "none"), checksum("host:3", "invert,invert"))
        self.assertNotEqual(checksum("host:1", "blur,sobel"), checksum("host:1", "sobel,blur"))

    def test_the_text_summary(self) -> None:
        text = self.expect(0, *FRAMES, "--devices", "host:4", "--check").stdout
        for phrase in ("7 of 33x20 done, 0 failed", "4 host devices", "sobel on device 2", "frames/s", "p99", "elided",
                       "passed: 7 of 7"):
            self.assertIn(phrase, text)

    def test_progress_shows_on_a_terminal_and_is_wiped(self) -> None:
        screen, terminal = pty.openpty()
        self.addCleanup(os.close, screen)
        self.addCleanup(os.close, terminal)
        result = self.expect(0, *FRAMES, "--devices", "host:2", "--json", stderr=terminal)
        os.write(terminal, b"$")
        shown = b""
        while not shown.endswith(b"$"):
            shown += os.read(screen, 4096)
        self.assertRegex(shown, rb"^\rfiltering \[#+ +\] 1/7 .*\r +\r\$$")
        self.assertEqual(json.loads(result.stdout)["images"], 7)


if __name__ == "__main__":
    unittest.main()
