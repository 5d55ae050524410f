"""`heddle devices` and `heddle bench links`. Run as: python3 test_topology_command.py PATH_OF_HEDDLE [CLASS]"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

from machines import machine

HEDDLE = sys.argv.pop(1)
SKIPPED = 77


def heddle(*words: str) -> subprocess.CompletedProcess:
    return subprocess.run([HEDDLE, *words], capture_output=True, encoding="utf-8", timeout=300, check=False)


class Command(unittest.TestCase):
    def output(self, *words: str) -> str:
        result = heddle(*words)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def survey(self, spec: str, *more: str) -> dict[str, Any]:
        found = json.loads(self.output("devices", "--json", "--devices", spec, *more))
        count = len(found["devices"])
        self.assertEqual([(link["from"], link["to"]) for link in found["links"]],
                         [(a, b) for a in range(count) for b in range(count) if a != b])
        return found

    def links(self, spec: str) -> dict[tuple[int, int], tuple[str, float]]:
        return {(link["from"], link["to"]): (link["kind"], link["gbps"]) for link in self.survey(spec)["links"]}

    def assert_measures(self, spec: str) -> dict[str, Any]:
        found = self.survey(spec, "--measure")
        for link in found["links"] + [each[way] for each in found["devices"] for way in ("from_host", "to_host")]:
            self.assertGreater(min(link["gbps"], link["measured_gbps"], link["latency_us"]), 0)
        return found

    def assert_benchmarks(self, spec: str, memories: list[str], between: str) -> None:
        text = self.output("bench", "links", "--json", "--devices", spec, "--largest", "1", "--runs", "1")
        rows = [json.loads(line) for line in text.splitlines()]
        ways = [(way, memory) for way in ("to-device", "to-host") for memory in memories] + [("between", between)]
        self.assertEqual([(row["case"], row["impl"], row["unit"]) for row in rows],
                         [(f"{way}/{size}", impl, "us" if size == "latency" else "GB/s")
                          for way, impl in ways for size in ("latency", "4K", "64K", "1M")])
        self.assertGreater(min(row["value"] for row in rows), 0)


class Host(Command):
    def test_host_devices_are_linked_by_memory(self) -> None:
        self.assertEqual({kind for kind, _ in self.links("host:3").values()}, {"host-memory"})
        self.assertEqual(self.survey("host:1")["links"], [])
        self.assertIn("mem = host memory", self.output("devices", "--devices", "host:2"))

    def test_measuring(self) -> None:
        self.assert_measures("host:2")
        self.assertIn("Measured latency", self.output("devices", "--devices", "host:1", "--measure"))

    def test_the_benchmark(self) -> None:
        self.assert_benchmarks("host:2", ["pinned", "pageable", "mapped", "managed"], "host-memory")
        result = heddle("bench", "links", "--devices", "host:2", "--to", "2")
        self.assertEqual(result.returncode, 2)
        self.assertIn("there is no device 2", result.stderr)


class Files(Command):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def spec(self, text: str, name: str = "machine.xml") -> str:
        (self.folder / name).write_text(text)
        return f"host:@{self.folder / name}"

    def test_devices(self) -> None:
        devices = self.survey(self.spec(machine([1, 2])))["devices"]
        self.assertEqual([(each["kind"], each["name"], each["numa_node"], each["memory_bytes"]) for each in devices],
                         [("host device", f"host device playing Model {i}", node, 256 << 20)
                          for i, node in enumerate([0, 1, 1])])
        self.assertEqual(devices[0]["from_host"], {"kind": "pcie", "gbps": 31.5})

    def test_straight_nvlinks_join_only_their_ends(self) -> None:
        links = self.links(self.spec(machine([3, 1], {("g0", "g1"): 50000, ("g1", "g2"): 25000, ("g2", "g3"): 20000})))
        expected = {(0, 1): ("nvlink", 50), (1, 2): ("nvlink", 25), (2, 3): ("nvlink", 20), (0, 2): ("pcie", 31.5),
                    (0, 3): ("host-staged", 15.75), (1, 3): ("host-staged", 15.75)}
        self.assertEqual(links, {**expected, **{(b, a): link for (a, b), link in expected.items()}})

    def test_switches_are_one_fabric(self) -> None:
        wires = {("g0", "s0"): 50000, ("g0", "s1"): 50000, ("g1", "s0"): 25000, ("g1", "s1"): 50000,
                 ("g3", "s2"): 150000}
        links = self.links(self.spec(machine([3, 1], wires, switches=3)))
        self.assertEqual([links[0, 1], links[3, 0], links[0, 2]], [("nvswitch", 75), ("nvswitch", 100), ("pcie", 31.5)])

    def test_a_cpu_is_no_switch(self) -> None:
        found = self.survey(self.spec(machine([2], {("g0", "c0"): 75000, ("g1", "c0"): 75000})))
        self.assertEqual(found["devices"][1]["to_host"], {"kind": "nvlink", "gbps": 75})
        self.assertEqual(found["links"][0]["kind"], "pcie")

    def test_fast_pcie_with_peer_access_is_still_pcie(self) -> None:
        link = self.survey(self.spec(machine([2], with_driver=False)))["links"][0]
        self.assertEqual((link["kind"], link["gbps"], link["peer_access"]), ("pcie", 31.5, True))

    def test_a_file_joins_other_parts(self) -> None:
        spec = self.spec(machine([2], {("g0", "g1"): 25000}), "a+b c.xml")
        links = self.links(f"host:1+{spec} + {spec}")
        self.assertEqual([links[pair][0] for pair in [(0, 1), (1, 2), (2, 3), (3, 4)]],
                         ["host-memory", "nvlink", "host-memory", "nvlink"])

    def test_data_crosses_every_kind_of_link(self) -> None:
        found = self.assert_measures(self.spec(machine([2, 1], {("g0", "g2"): 25000})))
        self.assertEqual({link["kind"] for link in found["links"]}, {"pcie", "nvlink", "host-staged"})

    def test_a_bad_file_is_named_with_the_cause(self) -> None:
        good = machine([2])
        for spec, cause in [(f"host:@{self.folder}/absent.xml", "No such file"), (f"host:@{self.folder}", "directory"),
                            ("host:@", "needs the name"), (self.spec("", "empty.xml"), "not an hwloc XML file"),
                            (self.spec("<html></html>", "page.xml"), "not an hwloc XML file"),
                            (self.spec(good[:len(good) // 2], "half.xml"), "cut off"),
                            (self.spec(good.replace("Package", "Parcel"), "odd.xml"), "malformed"),
                            (self.spec(good.replace(' complete_cpuset="0x1"', ""), "bare.xml"), "complete_cpuset"),
                            (self.spec(machine([0]), "none.xml"), "no GPU"),
                            (self.spec(machine([65]), "many.xml"), "65 GPUs"),
                            ("host:63+" + self.spec(good), "more than 64")]:
            with self.subTest(spec):
                result = heddle("devices", "--devices", spec)
                self.assertEqual((result.returncode, result.stdout), (2, ""))
                self.assertIn(spec, result.stderr)
                self.assertIn(cause, result.stderr)


class Gpu(Command):
    def test_kinds(self) -> None:
        self.assertEqual(self.links("cuda:0x2")[0, 1][0], "host-staged")
        found = self.assert_measures("cuda:0/2+host:1")
        self.assertEqual([link["kind"] for link in found["links"][:2]], ["same-gpu", "host-staged"])
        self.assertGreater(found["links"][0]["gbps"], found["devices"][0]["from_host"]["gbps"])

    def test_the_benchmark(self) -> None:
        self.assert_benchmarks("cuda:0/2", ["pinned", "pageable", "mapped", "managed", "managed-prefetch"], "same-gpu")


if __name__ == "__main__":
    if "Gpu" in sys.argv and "no GPU is usable" in heddle("devices", "--devices", "cuda:0").stderr:
        sys.exit(SKIPPED)
    unittest.main()
