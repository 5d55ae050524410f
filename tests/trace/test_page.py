"""The timeline page in headless Chromium, worked by mouse and keys."""

import io
import sys
import unittest
from pathlib import Path

from browser import CHROMIUM, SHIFT, Browser
from PIL import Image, ImageColor
from support import HEDDLE, NAMES, ROOT, made_up, traced, with_pictures


class Page(unittest.TestCase):
    page: Browser

    @classmethod
    def setUpClass(cls) -> None:
        cls.page = Browser(1100, 600)
        cls.addClassCleanup(cls.page.close)

    def tearDown(self) -> None:
        self.assertEqual(self.page.errors(), [])
        requests = [each["request"]["url"] for each in self.page.seen("Network.requestWillBeSent")]
        self.assertEqual([url.split(":")[0] for url in requests if not url.startswith("data:")], ["file"])

    def open(self, stem: Path) -> None:
        self.page.open(stem.with_suffix(".html"))

    def place_of(self, name: str) -> tuple[float, float]:
        return self.page.value(f"""(() => {{
            const item = trace.shown.find((each) => each.name === "{name}"), box = canvas.getBoundingClientRect();
            return [box.x + xOf(item.start * 0.15 + item.end * 0.85), box.y + yOf(item.lane.top) + 6];
        }})()""")

    def click_on(self, name: str) -> None:
        self.page.drag(self.place_of(name), self.place_of(name))

    def selected(self) -> str:
        return self.page.text("#panel h2")

    def span(self) -> float:
        return self.page.value("view.to - view.from")

    def pixel(self, place: tuple[float, float]) -> tuple[int, ...]:
        return Image.open(io.BytesIO(self.page.screenshot())).convert("RGB").getpixel(tuple(map(int, place)))

    def test_the_summary(self) -> None:
        self.open(made_up("scheduled"))
        self.assertEqual(self.page.text("#totals"), "100 µs · 7 tasks · 2 copies")
        self.assertEqual(self.page.text(".devices td").split("\n")[:4], ["Device 0", "50%", "20 µs", "25%"])
        self.assertEqual(self.page.text(".path td").split("\n")[2::3], ["77%", "20%", "3%"])
        self.assertEqual(self.page.text("#notices p"), "")
        self.assertEqual(self.page.value("drawn.arrows"), 6)
        self.page.click("#critical")
        self.assertEqual(self.page.value("drawn.arrows"), 4)
        self.page.press("c", "a")
        self.assertEqual(self.page.value("drawn.arrows"), 0)

    def test_a_task_says_what_it_waited_for(self) -> None:
        self.open(made_up("scheduled"))
        self.click_on("consume")
        self.assertEqual(self.page.text(".why p"), "It was waiting for copy of field, because it reads field (4 KiB), "
                                                   "which produce wrote on device 0. It began 2 µs later.")
        self.assertIn("waited for an event", self.page.text(".waits li"))
        self.assertIn("story.c:12", self.page.text("dd"))
        self.page.click(".why a:nth-of-type(2)")
        self.assertEqual(self.selected(), "produce")
        self.assertIn("input (4 KiB), which came from the program", self.page.text(".waits li"))
        self.click_on("overwrite")
        self.assertEqual(self.page.text(".why p"), "Its stream was busy with produce.")
        self.assertEqual(self.page.text(".elided li"), "produce, because it overwrites input (4 KiB), which that task read. "
                                                       "No wait was needed: both are on one stream.")
        self.click_on("report")
        self.assertIn("another wait already implies it", self.page.text(".elided li"))
        self.click_on("right")
        self.assertIn("an even share, not measured", self.page.text("dd"))

    def test_a_datum_is_followed_back_to_another_rank(self) -> None:
        self.open(made_up("ranks"))
        self.assertEqual(self.page.text("#totals"), "2 ranks · 100 µs · 2 tasks · 2 copies · 1 message")
        self.assertEqual(self.page.value("layout.rows.filter((row) => !row.lane).map((row) => headingOf(row.device, row.rank))"),
                         ["Rank 0, device 0", "Rank 0, host", "Rank 1, device 0", "Rank 1, host"])
        self.assertEqual(self.page.text(".messages td").split("\n")[:3], ["Rank 0", "1 · 4 KiB", "0 · 0 bytes"])
        self.assertEqual(self.page.text(".path td").split("\n")[2::3], ["60%", "20%", "20%"])
        self.click_on("consume")
        self.assertEqual(self.page.text(".why p"), "It was waiting for upload of field, because it reads field (4 KiB), "
                                                   "which produce wrote on device 0 of rank 0.")
        self.page.press("b", "b")
        self.assertEqual(self.selected(), "receive of field from rank 0")
        self.assertEqual(self.page.text(".why p"), "It was waiting for send of field to rank 1 on rank 0, because that brings "
                         "field (4 KiB), which produce wrote on device 0 of rank 0. It began 5 µs later.")

    def test_zoom_and_pan(self) -> None:
        self.open(made_up("scheduled"))
        whole = self.span()
        self.page.click("#zoom-in")
        self.assertAlmostEqual(self.span(), whole / 2)
        x, y = self.place_of("reuse")
        self.page.mouse("mouseWheel", x, y, deltaX=0, deltaY=-120)
        self.page.settle()
        self.assertLess(self.span(), whole / 2.5)
        self.assertAlmostEqual(self.place_of("reuse")[0], x, delta=1)
        self.page.drag((x, y), (x - 50, y))
        self.assertAlmostEqual(self.place_of("reuse")[0], x - 50, delta=1)
        self.assertEqual(self.selected(), "The run")
        self.page.press("0")
        self.assertAlmostEqual(self.span(), whole)

    def test_the_keyboard_alone(self) -> None:
        self.open(made_up("scheduled"))
        for key, name in [("ArrowRight", "upload of input"), ("ArrowDown", "produce"), ("ArrowRight", "overwrite"),
                          ("b", "produce"), ("]", "copy of field"), ("]", "consume"), ("Escape", "The run")]:
            self.page.press(key)
            self.assertEqual(self.selected(), name)
        self.page.press("/")
        self.page.type("RE")
        self.assertEqual(self.page.text("#matches"), "2 matches")
        for modifiers, name in [(0, "reuse"), (0, "report"), (0, "reuse"), (SHIFT, "report")]:
            self.page.press("Enter", modifiers=modifiers)
            self.assertEqual(self.selected(), name)
        self.assertEqual(self.page.text("#matches"), "2 of 2")

    def test_light_and_dark(self) -> None:
        self.addCleanup(self.page.prefer, "light")
        for scheme, case in (("dark", "scheduled"), ("light", "troubled")):
            self.page.prefer(scheme)
            self.open(made_up(case))
            self.assertEqual(sum(self.pixel((60, 550))) < 150, scheme == "dark")
        self.assertEqual(self.pixel(self.place_of("broken")), ImageColor.getrgb(self.page.value("colors.badFill")))

    def test_trouble_is_marked(self) -> None:
        self.open(made_up("troubled"))
        for words in ("Modelled times", "1,234 earlier ops dropped", "1 op failed", "1 op skipped", "2 ops unfinished",
                      "2 ops in races"):
            self.assertIn(words, self.page.text("#notices"))
        self.page.click("#notices a")
        self.assertEqual(self.page.text(".box"), "Failed: no such file")
        self.assertIn("the event recorded after write on device 0", self.page.text(".waits li"))
        self.click_on("write")
        self.assertIn("hasty races with write: it reads buffer", self.page.text(".races li"))
        self.click_on("behind")
        self.assertIn("It follows stuck, also unfinished", self.page.text("#panel"))

    def test_names_stay_text(self) -> None:
        self.open(made_up("named"))
        self.assertEqual(self.page.value("trace.ops.map((op) => op.name)"), list(NAMES.values()))
        for name in NAMES.values():
            self.page.press("ArrowRight")
            shown = with_pictures(name).replace("\u2028", "\u2424").replace("\u2029", "\u2424") or "(unnamed)"
            self.assertEqual(self.selected()[:5000], shown[:5000])
        self.page.press("/")
        self.page.type("__proto__")
        self.assertEqual(self.page.text("#matches"), "1 match")
        self.assertEqual(self.page.value("[window.ran, document.images.length, document.scripts.length]"), [None, 0, 2])

    def test_an_empty_trace(self) -> None:
        self.open(made_up("empty"))
        self.page.press("+", "-", "0", "ArrowRight", "ArrowDown", "]", "b", "n", "f", "c")
        self.assertIn("empty", self.page.text("#notices"))
        self.assertNotIn("NaN", self.page.text("header, #panel"))

    def test_the_work_of_a_frame_is_bounded_at_100000_ops(self) -> None:
        self.open(made_up("large"))
        self.assertGreater(self.page.value("trace.ops.length"), 100000)
        most = self.page.value("view.width * layout.lanes.length")
        for _ in range(5):
            drawn = self.page.value("drawn")
            self.assertTrue(10 < drawn["rectangles"] < most and 0 < drawn["arrows"] <= 500, drawn)
            self.page.press("+", "+", "+")
        self.page.press("/")
        self.page.type("needle")
        self.page.press("Enter")
        self.assertEqual(self.selected(), "needle")
        self.assertTrue(self.page.value("view.from <= view.selected.start && view.selected.end <= view.to"))
        self.assertLess(self.page.value("document.querySelectorAll('*').length"), 400)

    def test_every_op_of_a_real_run_is_explained(self) -> None:
        self.open(traced("real.html", "jacobi", "--size", "64", "--iters", "4"))
        texts = self.page.value("trace.shown.map((item) => element('div', explain(item)).textContent)")
        self.assertTrue(any("wrote on device" in text for text in texts))
        for text in texts:
            self.assertNotRegex(text, r"undefined|NaN|null|\[object|false|true")

    def test_a_real_failure_leaves_its_page(self) -> None:
        picture = io.BytesIO()
        Image.effect_noise((600, 400), 50).save(picture, "PNG")
        (ROOT / "in").mkdir()
        (ROOT / "in" / "cut.png").write_bytes(picture.getvalue()[:20000])  # long enough for its header to be believed
        if b"libpng" not in Path(HEDDLE).read_bytes():
            self.skipTest("this build reads no PNG files")
        self.open(traced("failed.html", "image", str(ROOT / "in"), str(ROOT / "out"), code=1))
        self.assertIn("skipped, first gray", self.page.text("#notices"))
        self.page.click("#notices a")
        self.assertRegex(self.page.text(".box"), "^Failed: task 'decode' .* truncated")


if __name__ == "__main__":
    if not CHROMIUM:
        print("skipped: install chromium")
        sys.exit(77)
    unittest.main()
