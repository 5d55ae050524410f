"""Reading DOT, and every way in which the command refuses."""

import json
import os
import subprocess
import unittest

from planning import PlanTest, by_id
from support import HEDDLE, heddle


class Reading(PlanTest):
    def edge_count(self, dot: str) -> int:
        words = self.expect(0, "plan", "-", "--devices", "host:1", input=dot).stdout.splitlines()[0].split()
        return int(words[-2])

    def test_defaults_subgraphs_and_clusters(self) -> None:
        plan = self.plan("""/* a comment */ digraph g { early; node [cost=7]; a // another
            subgraph cluster_x { device=1; node [cost=20]; b; c [cost=3, device=0]; subgraph inner { device=2; d } }
            { node [device=2]; e } {b d} -> f -> {g h} }""", devices="host:3")
        tasks = by_id(plan)
        self.assertEqual({name: task["cost_us"] for name, task in tasks.items()},
                         {"early": 10, "a": 7, "b": 20, "c": 3, "d": 20, "e": 7, "f": 7, "g": 7, "h": 7})
        self.assertEqual([tasks[name]["device"] for name in "bcde"], [1, 0, 2, 2])
        self.assertEqual(plan["longest_path_us"], 34)

    def test_a_node_in_two_subgraphs_belongs_to_the_first(self) -> None:
        dot = "digraph { subgraph z { device=1; a } subgraph y { device=0; b; a -> b } subgraph x { device=0; b } }"
        self.assertEqual([by_id(self.plan(dot))[name]["device"] for name in "ab"], [1, 0])
        self.assertIn("node 'a' different devices", self.expect(0, "plan", "-", "--devices", "host:2", input=dot).stderr)
        settled = dot.replace("a -> b", "a [device=0]")
        self.assertEqual(self.expect(0, "plan", "-", "--devices", "host:2", input=settled).stderr, "")

    def test_ids_that_begin_with_a_percent_sign(self) -> None:
        self.assertEqual(list(by_id(self.plan('digraph { "%a" -> "%10"; "%a" -> b }'))), ["%a", "%10", "b"])
        self.assertIn("%a -> %b -> %a", self.refusal('digraph { "%a" -> "%b" -> "%a" }'))

    def test_record_labels_lose_their_markup(self) -> None:
        tasks = by_id(self.plan(r'''digraph { c [label="<x> {p|q}"]; node [shape=record]
            a [label="<x> left|<y> right|{p|q}"]; b [shape=Mrecord, label="{ 1 \< 2 \| 3 }"]; d [label="<x>|"]
            e [label="{x<bridge>y\l|z\l}"] }'''))
        self.assertEqual([tasks[name]["name"] for name in "abcde"], ["left right p q", "1 < 2 | 3", "<x> {p|q}", "d", "xy\nz"])

    def test_multi_edges_and_strict(self) -> None:
        self.assertEqual(self.edge_count("digraph { a -> b; a -> b; {a b} -> {c d} }"), 6)
        self.assertEqual(self.edge_count("strict digraph { a -> b; a -> b }"), 1)

    def test_tasks_go_in_the_files_order_where_edges_allow(self) -> None:
        plan = self.plan("digraph { z; y; x; w; x -> y }", devices="host:1")
        self.assertEqual([task["id"] for task in sorted(plan["task_list"], key=lambda task: task["start_us"])], list("zxyw"))

    def test_names_and_labels(self) -> None:
        plan = self.plan(r'''digraph G { "two words" -> "qu\"ote" -> größe -> 変換 -> <<b>x</b>> -> -1.5 -> "" -> "node#0"
            a [label="\N of \G"]; b [label="one\ntwo\l"]; c [label=<<b>bold</b> &amp;<br/>more>]; d [label="&#x3b1; &lt; &no"]
            e [label=same]; f [label=same]; g [label=""]; "a" + "b" }''')
        self.assertEqual([task["name"] for task in plan["task_list"]],
                         ["two words", 'qu"ote', "größe", "変換", "<b>x</b>", "-1.5", "", "node#0", "a of G", "one\ntwo",
                          "bold & more", "α < &no", "same", "same", "g", "ab"])
        text = self.expect(0, "plan", "-", input='digraph { e [label=s]; f [label=s]; "x\x1b\ny" }').stdout
        for title in ("task s (e)\n", "task s (f)\n", "task x  y\n"):
            self.assertIn(title, text)

    def test_units(self) -> None:
        plan = self.plan('digraph { a [cost="1.5 ms", device=0]; node [device=" 1"]; b [cost="1e2"]; c [cost=.5]; d [cost="2µs"]'
                         'a -> b [bytes="1e3"]; a -> c [bytes="1.5K"]; a -> d [bytes="2 MiB"] }')
        self.assertEqual([task["cost_us"] for task in plan["task_list"]], [1500, 100, 0.5, 2])
        self.assertEqual([copy["bytes"] for copy in plan["copy_list"]], [1000, 1536, 2 << 20])

    def test_encodings_and_line_ends(self) -> None:
        dot = 'digraph {\n# a line\n"grö\\\nße" [cost=5] // c\n größe -> b\n} // the end'
        path = self.root / "g.dot"
        for content in (dot.encode(), dot.encode("utf-8-sig"), dot.encode("utf-16"), dot.encode("latin-1"),
                        dot.replace("\n", "\r\n").encode("utf-8-sig"), dot.replace("\n", "\r").encode()):
            path.write_bytes(content)
            plan = json.loads(self.expect(0, "plan", path, "--json").stdout)
            self.assertEqual([(task["name"], task["cost_us"]) for task in plan["task_list"]], [("größe", 5), ("b", 10)])

    def test_several_graphs(self) -> None:
        dot = "digraph one { a } digraph two { b }"
        self.assertIn("first of 2 graphs", self.expect(0, "plan", "-", input=dot).stderr)
        for words, name in (([], "a"), (["--graph", "two"], "b"), (["--graph", "2"], "b")):
            self.assertEqual(list(by_id(self.plan(dot, *words))), [name])
        self.assertIn("no graph '3' among the 2", self.refusal(dot, "--graph", "3"))

    def test_an_undirected_graph_goes_as_written(self) -> None:
        result = self.expect(0, "plan", "-", "--json", input="graph { a; b -- a }")
        self.assertIn("undirected", result.stderr)
        tasks = by_id(json.loads(result.stdout))
        self.assertLessEqual(tasks["b"]["end_us"], tasks["a"]["start_us"])

    def test_an_empty_graph(self) -> None:
        plan = self.plan("digraph {}", "--trace", self.root / "t.html")
        self.assertEqual((plan["task_list"], plan["wait_list"], plan["makespan_us"]), ([], [], 0))
        self.assertIn("predicted   0.0 us", self.expect(0, "plan", "-", input="digraph {}").stdout)

    def test_a_warning_is_passed_on(self) -> None:
        self.assertIn("'2b'", self.expect(0, "plan", "-", input="digraph { a -> 2b }").stderr)

    def test_the_command_is_not_linked_to_graphviz(self) -> None:
        self.assertNotIn("cgraph", subprocess.run(["ldd", HEDDLE], capture_output=True, text=True, check=True).stdout)


class Refusals(PlanTest):
    def test_a_cycle_is_named(self) -> None:
        for edges, cycle in {"a -> b -> a": "a -> b -> a", "a -> a": "a -> a",
                             "s -> a -> b -> c -> a; c -> t": "a -> b -> c -> a", "t; a -> b -> a; b -> t": "b -> a -> b"}.items():
            self.assertTrue(self.refusal(f"digraph {{ {edges} }}").endswith(f"has a cycle: {cycle}\n"), edges)
        message = self.refusal("digraph {" + "".join(f"n{i} -> n{(i + 1) % 5000};" for i in range(5000)) + "}")
        self.assertRegex(message, r"cycle: n0 -> n1 -> .* -> \(4900 more\) -> .* -> n4999 -> n0\n")

    def test_a_bad_value_is_named(self) -> None:
        for value in ("-1", "abc", "nan", "inf", "0x10", "1,5", "5 apples", "1e30"):
            self.assertIn(f"node 'a' has cost '{value}'", self.refusal(f'digraph {{ a [cost="{value}"] }}'))
            self.assertIn(f"node 'a' has device '{value}'", self.refusal(f'digraph {{ a [device="{value}"] }}'))
            self.assertIn(f"edge 'a' -> 'b' has bytes '{value}'", self.refusal(f'digraph {{ a -> b [bytes="{value}"] }}'))
        self.assertIn("has bytes '1.5'", self.refusal("digraph { a -> b [bytes=1.5] }"))
        self.assertIn("has device '0.5'", self.refusal("digraph { a [device=0.5] }"))
        self.assertIn("node 'a' has device '2', but the last device of host:2 is 1", self.refusal("digraph { a [device=2] }"))

    def test_a_task_that_cannot_fit_is_named(self) -> None:
        self.assertRegex(self.refusal('digraph { big -> b [bytes="2M"] }', "--memory", "1M"), "task 'big' .* 2097152 bytes")

    def test_text_that_is_no_graph(self) -> None:
        for dot, cause in {"": "no graph", "// nothing": "no graph", "digraph {\n a ->\n}": "line 3",
                           "digraph { a } junk": "junk", "digraph { a ": "not valid DOT", 'digraph { "a }': "not valid DOT",
                           "digraph { a -> b [bytes=4M] }": "quotes", "digraph { a\0 }": "not a text file",
                           "digraph { a } " + "x" * 5000: "not valid DOT"}.items():
            self.assertIn(cause, self.refusal(dot), dot)

    def test_a_statement_too_long_for_graphviz_is_explained(self) -> None:
        result = heddle("plan", "-", input="digraph {" + "->".join(f"n{i}" for i in range(3000)) + "}")
        self.assertIn("a longer chain as several" if result.returncode else "3000 tasks", result.stdout + result.stderr)

    def test_files_that_cannot_be_read(self) -> None:
        self.assertIn("absent.dot: cannot read the file: No such file", self.refusal(None, self.root / "absent.dot"))
        self.assertIn("Is a directory", self.refusal(None, self.root))

    def test_wrong_usage(self) -> None:
        self.assertIn("name a DOT file", self.refusal(None, code=2))
        for words in (["other.dot"], ["--launch-us=-1"], ["--peer-gbps=0"], ["--peer-gbps=inf"], ["--default-cost=x"],
                      ["--devices=host:0"], ["--policy=best"], ["--emit"], ["--trace=t.json", "--emit=t.json"]):
            self.assertIn("heddle: ", self.refusal("digraph { a }", *words, code=2))
        self.assertIn("--emit FILE.cu", self.expect(0, "plan", "--help").stdout)

    def test_outputs_cost_nothing_that_exists(self) -> None:
        graph, program = self.inputs / "g.dot", self.inputs / "p.cu"
        graph.write_text("digraph { a }")
        program.write_text("mine")
        for option, code, lost in (("--trace", 2, f"input {graph}"), ("--emit", 1, "graph")):
            self.assertIn(f"would replace the {lost};", self.refusal(None, graph, option, graph))
            self.assertIn("cannot write", self.refusal(None, graph, option, self.root / "absent" / "t.json", code=code))
        self.assertIn("regular file", self.refusal(None, graph, "--emit", self.inputs))
        self.refusal("digraph { a -> a }", "--emit", program)
        self.assertEqual((graph.read_text(), program.read_text()), ("digraph { a }", "mine"))
        self.assertEqual(sorted(os.listdir(self.inputs)), ["g.dot", "p.cu"])


if __name__ == "__main__":
    unittest.main()
