"""`heddle run signal`, on host devices."""

import json
import os
import resource
import subprocess
import unittest
from typing import Any

import numpy as np

from streaming import StreamingTest, decimated, measurements, noise, spoilt_noise
from support import HEDDLE, environment

SIGNAL = ["run", "signal", "--devices", "host:2"]


class Results(StreamingTest):
    def test_against_numpy(self) -> None:
        self.assert_filters(20011, 63, 4, "--chunk", 4096)
        self.assert_filters(9001, 4096, 7, "--chunk", 1000, cutoff=0.01)
        self.assert_filters(1500, 2, 1, cutoff=0.5)
        self.assert_filters(5, 31, 1000)

    def test_one_tap_and_no_decimation_change_nothing(self) -> None:
        self.assertEqual(self.filtered(noise(999), "--taps", 1, "--factor", 1, "--chunk", 100)[0], noise(999).tobytes())

    def test_the_same_bits_for_any_chunks_devices_and_policy(self) -> None:
        samples = spoilt_noise(3301)
        expected = self.filtered(samples, "--factor", 3, devices="host:1")
        for chunk, devices, policy in [(1, "host:1", "dynamic"), (2, "host:2", "earliest-finish"), (61, "host:4", "round-robin"),
                                       (62, "host:2", "weighted"), (63, "host:3", "dynamic"), (1025, "host:2", "round-robin"),
                                       (3301, "host:2", "weighted")]:
            with self.subTest(chunk):
                self.assertEqual(self.filtered(samples, "--factor", 3, "--chunk", chunk, "--policy", policy, devices=devices),
                                 expected)

    def test_the_generator_loses_its_high_tone(self) -> None:
        turns = 2 * np.pi * np.arange(100000) / 200
        summary = json.loads(self.expect(0, *SIGNAL, "--size", len(turns), "--chunk", 7777, "--json", "-o",
                                         self.root / "out.f32").stdout)
        np.testing.assert_allclose(np.fromfile(self.root / "out.f32", "<f4"),
                                   decimated(np.sin(turns) + np.sin(90 * turns) / 2, 63, 4), atol=1e-6)
        self.assertAlmostEqual(summary["rms"], 0.5**0.5, 2)
        self.assertEqual(measurements(json.loads(self.expect(0, *SIGNAL, "--size", len(turns), "--json").stdout)),
                         measurements(summary))

    def test_nan_and_infinity_spoil_only_their_neighbours(self) -> None:
        samples = spoilt_noise(2000)
        content, measured = self.filtered(samples, "--taps", 8)
        with np.errstate(invalid="ignore"):
            np.testing.assert_allclose(np.frombuffer(content, "<f4"), decimated(samples, 8, 4), atol=1e-6)
        self.assert_measures(content, measured)
        self.assertIn("7 of the 500 output samples are NaN or infinite",
                      self.expect(0, *SIGNAL, self.root / "in.f32", "--taps", 8).stderr)

    def test_no_finite_sample(self) -> None:
        nothing = {"mean": None, "rms": None, "peak": None}
        self.assertEqual(self.filtered(noise(0)), (b"", {"count": 0, "non_finite": 0, **nothing}))
        self.assertEqual(self.filtered(np.full(9, np.nan, "<f4"))[1], {"count": 3, "non_finite": 3, **nothing})
        self.assertRegex(self.expect(0, *SIGNAL, "-", stdin=subprocess.DEVNULL).stdout, "count +0\nmean +none")

    def test_memory_does_not_follow_the_length(self) -> None:
        def peak_kilobytes(count: int) -> int:
            words = [HEDDLE, *SIGNAL, "--size", str(count), "--taps", "1", "--chunk", "16384", "-o", "-"]
            with subprocess.Popen(words, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
                # It cannot end before the rest of its output has been read.
                child.stdout.read(count - (1 << 18))
                with open(f"/proc/{child.pid}/status", encoding="utf-8") as status:
                    peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
                child.stdout.read()
            self.assertEqual(child.returncode, 0)
            return peak

        self.assertLess(peak_kilobytes(1 << 25) - peak_kilobytes(1 << 21), 16 << 10)


class Ends(StreamingTest):
    def start(self, *words: Any) -> subprocess.Popen:
        child = subprocess.Popen([HEDDLE, *SIGNAL, *map(str, words)], env=environment(), stdin=subprocess.PIPE,
                                 stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        self.addCleanup(child.__exit__, None, None, None)
        self.addCleanup(child.kill)
        return child

    def test_a_slow_pipe_that_stops_inside_samples(self) -> None:
        content = noise(3000).tobytes()
        expected, measured = self.filtered(noise(3000))
        child, output, sent = self.start("-", "-o", "-", "--json"), b"", 0
        for end in (5, 18, 1003, 7001):
            child.stdin.write(content[sent:end])
            child.stdin.flush()
            sent = end
            output += child.stdout.read(-(-(end // 4) // 4) * 4 - len(output))  # arrives with no more input
        child.stdin.write(content[sent:])
        child.stdin.close()
        self.assertEqual(output + child.stdout.read(), expected)
        self.assertEqual(measurements(json.loads(child.stderr.read())), measured)
        self.assertEqual(child.wait(), 0)

    def test_a_cut_sample_fails_and_leaves_the_old_output(self) -> None:
        self.add({"cut.f32": bytes(43), "out.f32": b"old"})
        for source, options in [(self.inputs / "cut.f32", {}), ("-", {"input": "\0" * 43})]:
            result = self.expect(1, *SIGNAL, source, "-o", self.inputs / "out.f32", **options)
            self.assertIn("3 of a sample's 4 bytes, after 10 whole samples", result.stderr)
            self.assertEqual((result.stdout, sorted(os.listdir(self.inputs))), ("", ["cut.f32", "out.f32"]))
            self.assertEqual((self.inputs / "out.f32").read_bytes(), b"old")

    def test_files_with_a_header_are_refused(self) -> None:
        np.save(self.inputs / "s.npy", np.ones(100, np.float32))
        self.add({"s.wav": b"RIFF\x24\1\0\0WAVEfmt " + bytes(284), "out.f32": b"old"})
        for name, kind in [("s.npy", "tofile"), ("s.wav", "WAV")]:
            with subprocess.Popen(["cat", self.inputs / name], stdout=subprocess.PIPE) as cat:
                for source in (self.inputs / name, "-"):
                    result = self.expect(1, *SIGNAL, source, "-o", self.inputs / "out.f32", stdin=cat.stdout)
                    self.assertIn(kind, result.stderr)
        self.assertEqual((self.inputs / "out.f32").read_bytes(), b"old")

    def test_a_closed_pipe_ends_an_endless_stream(self) -> None:
        child = self.start("--size", 1 << 60, "--chunk", 4096, "-o", "-")
        child.stdout.read(100)
        child.stdout.close()
        self.assertIn(b"closed the pipe", child.stderr.read())
        self.assertEqual(child.wait(), 1)

    def test_no_room_for_the_output(self) -> None:
        with open("/dev/full", "wb") as full:
            self.assertIn("No space left", self.expect(1, *SIGNAL, "--size", 99, "-o", "-", stdout=full).stderr)
        self.add({"out.f32": b"old"})
        for size in (999, 999999):  # the first fits stdio's buffer
            result = self.expect(1, *SIGNAL, "--size", size, "-o", self.inputs / "out.f32",
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
            self.assertIn("File too large", result.stderr)
            self.assertEqual([path.read_bytes() for path in self.inputs.iterdir()], [b"old"])

    def test_the_input_is_never_the_output(self) -> None:
        self.add({"in.f32": bytes(40)})
        path = self.inputs / "in.f32"
        self.assertIn("would replace the input", self.expect(1, *SIGNAL, path, "-o", path).stderr)
        with open(path, "rb") as reading, open(path, "ab") as appending:
            self.assertIn("would replace the input", self.expect(1, *SIGNAL, "-", "-o", path, stdin=reading).stderr)
            self.assertIn("is the input", self.expect(1, *SIGNAL, path, "-o", "-", stdout=appending).stderr)
        self.assertEqual(path.read_bytes(), bytes(40))
        with open(path.rename(self.inputs / "in.json"), "rb") as reading:
            result = self.expect(1, *SIGNAL, "-", "--trace", self.inputs / "in.json", stdin=reading)
            self.assertIn("would replace the input", result.stderr)

    def test_mistakes(self) -> None:
        for words, phrase in {"absent": "absent: cannot read", "in": "Is a directory", "-o in": "Is a directory",
                              "-o absent/out": "No such file", "--memory 4K": "memory"}.items():
            self.assertIn(phrase, self.expect(1, *SIGNAL, *words.split(), cwd=self.root).stderr)
        for words in ["--taps 0", "--taps 4097", "--factor 0", "--chunk 0", "--cutoff 0", "--cutoff 0.6", "--cutoff nan",
                      "--cutoff 0.1x", "--size 5 -"]:
            self.assertIn(words.split()[0], self.expect(2, *SIGNAL, *words.split()).stderr)


if __name__ == "__main__":
    unittest.main()
