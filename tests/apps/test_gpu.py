"""The CUDA backend gives the bytes of host devices. Exits with 77 where there is no GPU."""

import json

from reference import CHAINS, FILTERS, SIZES, FilterTest
from support import main_on_gpu

# The tall one has more rows than one grid covers, and the large one takes several staging chunks.
LARGE_SIZES = [(262151, 1), (1, 70001), (1201, 1803)]


class Gpu(FilterTest):
    def compare_with_host(self, devices: str, stage_lists: list[str]) -> None:
        pictures = self.add_pictures(SIZES + LARGE_SIZES)
        small = {stem: pixels for stem, pixels in pictures.items() if pixels.size < 1e6}
        for stages in stage_lists:
            with self.subTest(stages):
                self.convert(stages=stages, devices="host:4")
                expected = self.take_outputs()
                self.assertEqual(self.convert("--check", stages=stages, devices=devices)["check"], "passed")
                self.assert_filtered(small, stages)
                actual = self.take_outputs()
                self.assertEqual([name for name in expected if actual[name] != expected[name]], [])

    def test_each_filter_on_a_whole_gpu(self) -> None:
        self.compare_with_host("cuda:0", FILTERS + CHAINS)

    def test_chains_across_slices(self) -> None:
        self.compare_with_host("cuda:0/4", CHAINS[1:])

    def test_chains_across_contexts(self) -> None:
        self.compare_with_host("cuda:0x3", CHAINS[1:])

    def test_a_chain_across_backends(self) -> None:
        self.compare_with_host("cuda:0+host:1", CHAINS[2:])

    def test_slices_are_named_as_slices(self) -> None:
        listing = json.loads(self.expect(0, "devices", "--devices", "cuda:0/4", "--json").stdout)
        self.assertEqual([device["kind"] for device in listing["devices"]], ["GPU slice"] * 4)
        self.assertIn("4 slices of GPU 0", self.expect(0, "run", "image", "--devices", "cuda:0/4", "--check").stdout)


if __name__ == "__main__":
    main_on_gpu()
