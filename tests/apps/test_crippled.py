"""Run with the path of crippled_image, which has no codecs and a faulty `invert`."""

import json
import unittest

from support import CommandTest

FRAMES = ["--frames", "3", "--size", "9x7", "--devices", "host:2", "--check"]


class Crippled(CommandTest):
    def test_frames_need_no_codecs(self) -> None:
        self.assertIn("passed: 3 of 3", self.expect(0, *FRAMES).stdout)

    def test_a_folder_says_what_to_install(self) -> None:
        self.assertIn("libpng-dev", self.expect(1, self.inputs, self.outputs).stderr)
        self.assertFalse(self.outputs.exists())

    def test_check_finds_one_wrong_bit(self) -> None:
        result = self.expect(1, *FRAMES, "--stages", "invert")
        self.assertIn("FAILED: 3 of 3", result.stdout)
        self.assertIn("frame 2: the result differs", result.stderr)
        summary = json.loads(self.expect(1, *FRAMES, "--stages", "invert", "--json").stdout)
        self.assertEqual(summary["check"], "failed")
        self.assertEqual([failure["frame"] for failure in summary["failures"]], [0, 1, 2])


if __name__ == "__main__":
    unittest.main()
