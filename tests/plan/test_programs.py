"""The programs of --emit. StandIn runs them on the CPU, and needs STAND_IN_LIBRARY and CXX; Nvcc only compiles one,
and Gpu runs them. Those two take nvcc from CUDACXX or the path."""

import os
import re
import shutil
import subprocess
import sys
import unittest
from pathlib import Path
from typing import Any

from planning import EXAMPLES, Graph, Plan, PlanTest, ancestry, random_graph, steps_of
from support import main_on_gpu

NVCC = shutil.which(os.environ.get("CUDACXX") or "nvcc") or shutil.which("/usr/local/cuda/bin/nvcc")
QUICK = (0, 0.5, 3, 20, 60)
ODD_NAMES = r'''digraph { node [device=0]; a [label="*/ \"); oops(\\"]; b [label="%s%n ??/", device=1]
    c [label="two\nlines @PLAN@"]; d [label="größe &#x202e;", device=host]; a -> b -> c -> d [bytes=100] }'''


class ProgramTest(PlanTest):
    def emit(self, dot: str, *words: Any, devices: str = "host:2") -> tuple[Plan, str]:
        plan = self.plan(dot, "--emit", self.root / "plan.cu", *words, devices=devices)
        return plan, (self.root / "plan.cu").read_text(encoding="utf-8")

    def build(self, *command: Any) -> None:
        built = subprocess.run([*command, "-o", self.root / "plan"], capture_output=True, text=True, check=False)
        self.assertEqual((built.returncode, built.stderr), (0, ""))

    def execute(self, code: int = 0, **settings: Any) -> str:
        result = subprocess.run([self.root / "plan"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8",
                                env={**os.environ, **{name: str(value) for name, value in settings.items()}},
                                timeout=120, check=False)
        self.assertEqual(result.returncode, code, result.stdout)
        return result.stdout


class StandIn(ProgramTest):
    def compile(self, source: str) -> None:
        (self.root / "plan.cpp").write_text(re.sub(r"(\w+)<<<(.*)>>>\(", r"stand_in_kernel(\1, \2, ", source), encoding="utf-8")
        self.build(os.environ.get("CXX", "c++"), "-std=c++11", "-Wall", "-Wextra", "-I", Path(__file__).parent / "stand_in",
                   self.root / "plan.cpp", os.environ["STAND_IN_LIBRARY"])

    def assert_calls(self, graph: Graph, plan: Plan, source: str, gpus: int) -> None:
        """The first round's calls are the plan's, and by happens-before they keep every edge and have no race."""
        calls = [line.split() for line in (self.root / "log").read_text().split("sync")[0].splitlines()]
        duties = re.findall(r"\{(\d+), (READS|WRITES), \d+, (\d+), \d+\}", source)
        names, steps = list(graph.costs), steps_of(plan)
        parents: list[list[int]] = []
        pending: dict[int, list[int]] = {}
        records, step_of, waits, touches = {}, {}, set(), {}
        for verb, *words in calls:
            stream, subject, *rest = map(int, words)
            number = len(parents)
            if verb == "stream":
                self.assertEqual(subject, max(plan["stream_list"][stream]["device"], 0) % gpus)
                pending[stream] = []
            elif verb == "record":
                records[subject] = pending[stream][0]
            elif verb == "wait":
                pending[stream].append(records[subject])
                waits.add((records[subject], number))
            else:
                self.assertEqual(stream, steps[number]["stream"])
                parents.append(pending[stream])
                pending[stream] = [number]
                if verb == "launch":
                    step_of[names[subject]] = number
                    used = [(int(buffer), 0, 1 << 60, how == "WRITES") for task, how, buffer in duties if int(task) == subject]
                else:
                    to_offset, source_buffer, from_offset, size = rest
                    self.assertEqual(size, steps[number]["bytes"])
                    used = [(subject, to_offset, to_offset + size, True), (source_buffer, from_offset, from_offset + size, False)]
                for buffer, *touch in used:
                    touches.setdefault(buffer, []).append((number, *touch))
        self.assertEqual((len(parents), len(records)), (len(steps), plan["records"]))
        self.assertEqual(step_of, {task["id"]: task["step"] for task in plan["task_list"]})
        self.assertEqual(waits, {(wait["from_step"], wait["to_step"]) for wait in plan["wait_list"]})
        ancestors = ancestry(parents)
        for a, b, _ in graph.edges:
            self.assertTrue(ancestors[step_of[b]] >> step_of[a] & 1, f"nothing orders {a} -> {b}")
        for buffer, uses in touches.items():
            for i, (later, begin, end, writes) in enumerate(uses):
                for earlier, other_begin, other_end, other_writes in uses[:i]:
                    if (writes or other_writes) and begin < other_end and other_begin < end:
                        self.assertTrue(ancestors[later] >> earlier & 1, f"steps {earlier} and {later} race on {buffer}")

    def test_programs_keep_their_plans(self) -> None:
        forms = set()
        for seed, nodes, devices, words in [(1, 12, 2, []), (3, 20, 4, ["--policy=round-robin"]), (6, 12, 3, ["--no-peer"]),
                                            (9, 40, 2, ["--memory=16M"]), (12, 250, 4, ["--policy=round-robin"]),
                                            (15, 120, 3, ["--no-peer", "--policy=round-robin"])]:
            with self.subTest(seed=seed):
                graph = random_graph(seed, nodes, devices, QUICK, (0, 0, 0, 1, 4096, 4096, 4096, 70_000, 70_000, 2_200_000))
                plan, source = self.emit(graph.dot(), *words, devices=f"host:{devices}")
                self.compile(source)
                used = 1 + max(stream["device"] for stream in plan["stream_list"])
                for gpus, peers in [(4, 1), (2, seed % 2), (1, 1)]:
                    output = self.execute(STAND_IN_GPUS=gpus, STAND_IN_PEERS=peers, STAND_IN_LOG=self.root / "log")
                    self.assertIn(f"passed: each of {nodes} tasks", output)
                    self.assertRegex(output, rf"predicted   {plan['makespan_us']:.1f} us \(modelled\)\nmeasured ")
                    self.assertEqual(f"the plan is for {used} devices" in output, gpus < used)
                    self.assert_calls(graph, plan, source, gpus)
                forms |= {("steps[]" in source, copy["route"]) for copy in plan["copy_list"]}
        self.assertEqual(len(forms), 8, "each route, both written out and as a table")

    def test_the_program_finds_its_own_mistakes(self) -> None:
        _, source = self.emit("digraph { b [device=0]; c [device=0]; a [device=1]; a -> b; b -> d [bytes=100]; d [device=1] }")
        for line, code, message in [('// for "a"', 1, "task 'b' began before the end of 'a'"),
                                    ("cudaMemcpyPeerAsync(", 1, "task 'd' did not get the bytes of 'b'"),
                                    ("CHECK(cudaEventRecord(event[0]", 3, "unrecorded event"),
                                    ("CHECK(cudaSetDevice(gpu[1]))", 3, "stream of another device")]:
            self.compile("\n".join(kept for kept in source.splitlines() if line not in kept))
            self.assertIn(message, self.execute(code, STAND_IN_GPUS=2))

    def test_names_stay_text(self) -> None:
        _, source = self.emit(ODD_NAMES)
        self.compile(source.replace("if (block == 0) job.finished", "if (block == 1) job.finished"))
        output = self.execute(1, STAND_IN_GPUS=2)
        for name in ('*/ "); oops(\\', "%s%n ??/", "two lines @PLAN@", "größe \u202e"):
            self.assertIn(f"task '{name}' did not run", output)

    def test_an_empty_graph_and_no_gpu(self) -> None:
        self.compile(self.emit("digraph {}")[1])
        self.assertIn("passed", self.execute())
        self.assertIn("needs a GPU", self.execute(1, STAND_IN_GPUS=0))

    def test_a_long_chain_needs_two_buffers(self) -> None:
        _, source = self.emit("digraph { edge [bytes=1000]; " + " -> ".join(f"n{i}" for i in range(300)) + "}", devices="host:1")
        self.assertIn("BUFFERS = 2 ", source)


class Nvcc(ProgramTest):
    def test_it_compiles_without_a_warning(self) -> None:
        self.emit(ODD_NAMES)
        self.build(NVCC, "-c", "-Wno-deprecated-gpu-targets", self.root / "plan.cu")


class Gpu(ProgramTest):
    def test_programs_run_and_pass_their_checks(self) -> None:
        for dot, words, devices in [((EXAMPLES / "two_stages.dot").read_text(), [], "host:2"),
                                    ((EXAMPLES / "diamond.dot").read_text(), [], "host:2"),
                                    (random_graph(12, 300, 4).dot(), ["--policy=round-robin"], "host:4"),
                                    (random_graph(6, 20, 3).dot(), ["--no-peer"], "host:3")]:
            plan, _ = self.emit(dot, *words, devices=devices)
            self.build(NVCC, "-O2", "-Wno-deprecated-gpu-targets", self.root / "plan.cu")
            output = self.execute()
            print(output)
            self.assertIn("check       passed", output)
            self.assertGreaterEqual(float(output.split("measured")[1].split()[0]), 0.9 * plan["longest_path_us"])


if __name__ == "__main__":
    if "Gpu" not in sys.argv:
        unittest.main()
    elif NVCC:
        main_on_gpu()
    else:
        print("skipped: there is no nvcc")
        sys.exit(77)
