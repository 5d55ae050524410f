"""The exercises, their solutions, and answers in between."""

import re
import unittest

from learning import LESSONS, LearnTest, failed

# What each exercise gets wrong as it is handed out: the checker's finding, or else words on its overlap.
MISTAKES = {1: "host-race", 3: "foreign-event", 6: "race", 7: "unrecorded-event", 8: "no-peer-access"}
SLOWNESS = {2: "side by side", 4: "pageable", 5: "hid 0% of the copying", 8: "without passing through the host",
            9: "The host waited 7 times", 10: "edges must travel", 11: "all four devices",
            12: "finish at about the same time", 13: "The uploads are 2.0 times the input"}


def with_waits_everywhere(source: str) -> str:
    waits = "hd_wait(the_runtime()), hd_team_sync(team)"
    macro = f"#undef CHECK\n#define CHECK(...) (given_check((__VA_ARGS__), __LINE__), {waits})\n"
    return source.replace('#include "lesson.h"\n', '#include "lesson.h"\n' + macro)


class Exercises(LearnTest):
    def test_each_fails_for_the_reason_that_it_teaches(self) -> None:
        for number in LESSONS:
            with self.subTest(number):
                source = self.exercise(number)
                self.assertNotIn("SOLVED", source)
                verdict = self.check(number, source)
                self.assertEqual(verdict["stderr"], "")
                if number in SLOWNESS:
                    self.assert_fails(verdict, "overlap", SLOWNESS[number])
                if number in MISTAKES:
                    self.assertEqual(verdict["reports"][0]["mistake"], MISTAKES[number])
                    self.assertRegex(verdict["reports"][0]["text"], rf"lesson{number}\.c:\d+")
                else:
                    self.assertEqual(failed(verdict), {"overlap"})

    def test_each_solution_passes(self) -> None:
        for number in LESSONS:
            with self.subTest(number):
                verdict = self.check(number, self.solution(number))
                self.assertTrue(verdict["passed"], verdict)
                self.assertEqual(verdict["stderr"], "")

    def test_synchronising_everything_passes_no_overlap_lesson(self) -> None:
        for number in (2, 5, 6, 7, 8, 9, 10, 11, 12, 13):
            with self.subTest(number):
                self.assertEqual(failed(self.check(number, with_waits_everywhere(self.solution(number)))), {"overlap"})

    def test_a_report_names_the_lines_of_both_operations(self) -> None:
        source = "\n" * 100 + self.exercise(6)
        report = self.check(6, source)["reports"][0]["text"]
        named = [source.splitlines()[int(line) - 1] for line in re.findall(r"lesson6\.c:(\d+)", report)]
        for call in ("prepare(b, b, n)", "add(a, a, b, n)"):
            self.assertTrue(any(call in line for line in named), report)

    def test_the_host_may_not_do_a_streams_waiting(self) -> None:
        for wait in ("CHECK(hd_event_sync(team, b_ready));", "while (hd_event_query(team, b_ready) == HD_BUSY) {}"):
            with self.subTest(wait):
                verdict = self.check(6, self.edit(self.solution(6), ("CHECK(hd_stream_wait(team, left, b_ready));", wait)))
                self.assertEqual(failed(verdict), {"overlap"})
                self.assert_fails(verdict, "overlap", "hd_stream_wait")

    def test_half_mended_answers_fail_on_the_other_half(self) -> None:
        self.assert_fails(self.check(3, self.edit(self.exercise(3), ("new_event(0)", "new_event(1)"))), "timing",
                          "more than the kernel")
        enabled = self.edit(self.exercise(8), ("read_input", "CHECK(hd_team_enable_peer(team, 1, 0));\nread_input"))
        self.assertEqual(failed(self.check(8, enabled)), {"overlap"})
        for wait in ("CHECK(hd_stream_wait(team, upload, s->filtered));",
                     "CHECK(hd_stream_wait(team, compute, s->downloaded));"):
            self.assertEqual(self.check(9, self.edit(self.solution(9), (wait, "")))["reports"][0]["mistake"], "race")
        in_one_order = self.edit(self.solution(11), ("(d + round) % DEVICES", "round - (round <= d)"))
        self.assert_fails(self.check(11, in_one_order), "overlap", "a different peer")
        self.assertEqual(failed(self.check(13, self.edit(self.solution(13), ("hd_write", "hd_rw")))), {"overlap"})
        unflushed = self.edit(self.solution(13), ("CHECK(hd_flush(rt, out[i]));", ""))
        self.assert_fails(self.check(13, unflushed), "overlap", "hd_flush")

    def test_other_good_answers_pass(self) -> None:
        for number, *changes in [(5, ("CHUNKS = 8, STREAMS = 4", "CHUNKS = 16, STREAMS = 16")),
                                 (6, ("CHECK(hd_stream_wait(team, left, b_ready));",
                                      "CHECK(hd_stream_barrier(team, (hd_stream[]){left, right}, 2));")),
                                 (6, ("hd_event b_ready", 'output = new_buffer(HD_HOST, "late", n); hd_event b_ready')),
                                 (8, ("CHECK(hd_team_enable_peer(team, 1, 0));", ""),
                                  ("CHECK(hd_stream_wait", "CHECK(hd_team_enable_peer(team, 1, 0)); CHECK(hd_stream_wait")),
                                 (8, ("CHECK(hd_stream_copy(team, second, sum, y, bytes));", ""),
                                  ("add(sum, sum, x, n)", "add(sum, y, x, n)"))]:
            with self.subTest(number):
                verdict = self.check(number, self.edit(self.solution(number), *changes))
                self.assertTrue(verdict["passed"], verdict)

    def test_verdicts_repeat_whatever_the_environment(self) -> None:
        settings = {"HEDDLE_DEVICES": "cuda:9", "HEDDLE_SHUFFLE": "7", "HEDDLE_CHECK": "1", "HEDDLE_POLICY": "none",
                    "HEDDLE_TIMEOUT": "0.000001", "HEDDLE_TRACE": "unasked.json"}
        for number, source in [(7, self.exercise(7)), (12, self.solution(12)), (13, self.solution(13))]:
            with self.subTest(number):
                self.assertEqual(self.check(number, source), self.check(number, source, **settings))
        self.assertFalse((self.root / "unasked.json").exists())


if __name__ == "__main__":
    unittest.main()
