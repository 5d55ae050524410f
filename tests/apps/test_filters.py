"""The filters on host devices."""

import unittest

from reference import CHAINS, FILTERS, SIZES, FilterTest


class Filters(FilterTest):
    def test_each_filter_and_chain_matches_its_definition(self) -> None:
        pictures = self.add_pictures(SIZES)
        for stages in FILTERS + CHAINS:
            with self.subTest(stages):
                self.assertEqual(self.convert("--check", stages=stages, devices="host:4")["check"], "passed")
                self.assert_filtered(pictures, stages)

    def test_devices_order_and_depth_change_no_byte(self) -> None:
        self.add_pictures(SIZES)
        stages = CHAINS[-1]
        checksum = self.convert(stages=stages, devices="host:1")["checksum"]
        expected = self.take_outputs()
        self.assertEqual(len(expected), len(SIZES) + 2)
        for devices, depth, seed in [(4, 1, ""), (4, 64, ""), (1, 5, "1"), (3, 2, "2"), (4, 9, "3"), (8, 30, "4")]:
            with self.subTest(devices=devices, depth=depth, seed=seed):
                summary = self.convert("--depth", depth, stages=stages, devices=f"host:{devices}",
                                       env={"HEDDLE_SHUFFLE": seed} if seed else None)
                self.assertEqual(summary["checksum"], checksum)
                self.assertLessEqual(summary["peak_in_flight"], depth)
                self.assertEqual(self.take_outputs(), expected)


if __name__ == "__main__":
    unittest.main()
