"""`heddle run image --split` on folders, on host devices."""

import unittest

from numeric import SplitTest
from reference import CHAINS, FILTERS, SIZES
from samples import noise, png
from support import causes


class Split(SplitTest):
    def test_each_filter_and_chain(self) -> None:
        self.add_pictures(SIZES)
        for stages in FILTERS + CHAINS:
            self.assert_split_equals_unsplit(stages, "host:4")

    def test_devices_order_depth_and_budget_change_no_byte(self) -> None:
        self.add_pictures(SIZES)
        for devices, depth, seed in [(1, 1, "1"), (2, 30, "2"), (3, 2, "3"), (8, 9, "4")]:
            self.assert_split_equals_unsplit(CHAINS[-1], f"host:{devices}", "--depth", depth, "--memory", "512K",
                                             env={"HEDDLE_SHUFFLE": seed})

    def test_rows_cross_between_devices_only_as_halos(self) -> None:
        self.add({"a.png": png(noise(400, 50))})
        summary = self.convert("--split", stages="invert,blur,gray,sobel", devices="host:4")
        self.assertEqual(summary["bytes_peer"] + summary["bytes_staged"], 2 * 3 * 2 * 50 * 3)

    def test_a_broken_image_fails_alone(self) -> None:
        pixels = noise(90, 70)
        self.add({"a.png": png(pixels), "b.png": png(pixels)[:9000], "c.png": b"", "d.png": png(pixels)})
        self.convert(code=1, stages="blur")
        files = self.take_outputs()
        self.assertEqual(causes(self.convert("--split", code=1, stages="blur")),
                         {"b.png": "the file is truncated", "c.png": "the file is empty"})
        self.assertEqual(self.take_outputs(), files)

    def test_an_image_too_large_for_the_devices_fails_alone(self) -> None:
        self.add({"a.png": png(noise(9, 9)), "b.png": png(noise(400, 400)), "c.png": png(noise(9, 9))})
        self.assertEqual(list(causes(self.convert("--split", "--memory", "64K", code=1, stages="blur"))), ["b.png"])
        self.assertEqual(self.written(), ["a.png", "c.png"])


if __name__ == "__main__":
    unittest.main()
