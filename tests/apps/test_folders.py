"""Which files are read, what they are called, and that writing never loses or half-writes one."""

import json
import os
import resource
import shutil
import signal
import subprocess
import time
import unittest
from pathlib import Path

from samples import decoded, jpeg, noise, png
from support import HEDDLE, CommandTest, causes, environment

PIXELS = noise(6, 5)
PNG, JPEG = png(PIXELS), jpeg(PIXELS, subsampling=0)
NOBODY = 65534


class Inputs(CommandTest):
    def test_content_decides_whatever_the_name(self) -> None:
        names = ["UPPER.PNG", "really png.jpg", "no extension", "data.bin", "two.dots.png", ".hidden.png", "-dash.png",
                 "100%s%n.png", "Grüße 写真.png", "n" * 251 + ".png"]
        cases = {name: (PNG, PIXELS) for name in names}
        self.assert_converts({**cases, "really jpeg.png": (JPEG, decoded(JPEG))}, tolerance=2)
        self.assertEqual(len(self.written()), len(names) + 1)

    def test_other_files_are_passed_over(self) -> None:
        self.add({"a.png": PNG, "a.txt": b"notes", "a.gif": b"GIF89a", "empty": b"",
                  "._a.png": b"\0\5\x16\7\0\2\0\0Mac OS X"})
        (self.inputs / "folder.png").mkdir()
        (self.inputs / "folder.png" / "inner.png").write_bytes(PNG)
        os.mkfifo(self.inputs / "pipe.png")
        (self.inputs / "dangling").symlink_to("nowhere")
        (self.inputs / "link.png").symlink_to("a.png")
        self.assertEqual(self.convert()["passed_over"], 7)
        self.assertEqual(self.written(), ["a.png", "link.png"])

    def test_links_that_lead_nowhere_are_broken(self) -> None:
        (self.inputs / "dangling.jpg").symlink_to("nowhere")
        (self.inputs / "loop.png").symlink_to("loop.png")
        self.assertEqual(sorted(causes(self.convert(code=1))), ["dangling.jpg", "loop.png"])

    def test_permissions(self) -> None:
        self.add({"open.png": PNG, "secret.png": PNG})
        (self.inputs / "secret.png").chmod(0)
        for path in (self.root, self.inputs, self.inputs / "open.png"):
            path.chmod(0o777)
        user = {}
        if os.geteuid() == 0:  # root may read anything, and others may be unable to reach the build folder
            user = {"user": NOBODY, "executable": shutil.copy(HEDDLE, self.root)}
            os.chmod(user["executable"], 0o755)
        self.assertIn("Permission denied", causes(self.convert(code=1, **user))["secret.png"])
        self.assertEqual(self.written(), ["open.png"])
        self.outputs.chmod(0o555)
        self.assertIn("cannot write to the folder", self.expect(1, *self.folder_words(), **user).stderr)

    def test_any_name_gives_valid_json(self) -> None:
        name = b'"q" \\ \n\t\x01 \xc3\xa9 \xf0\x9f\x93\xb7 \xe9 \xed\xa0\x80 \xc0\xaf \xf4\x90\x80\x80 \xe2\x82.png'
        self.add({os.fsdecode(name): b"", os.fsdecode(b"\xff.png"): PNG})
        summary = json.loads(self.expect(1, *self.folder_words(), "--json").stdout.encode())
        spoilt = " ".join("\ufffd" * count for count in (1, 3, 2, 4, 2))
        self.assertEqual(list(causes(summary)), [f'"q" \\ \n\t\x01 é \U0001f4f7 {spoilt}.png'])
        self.assert_output(os.fsdecode(b"\xff"), PIXELS)

    def test_a_folder_without_images_is_remarked_on(self) -> None:
        self.assertIn("no PNG or JPEG images", self.expect(0, *self.folder_words()).stderr)

    def test_a_missing_folder(self) -> None:
        self.inputs.rmdir()
        self.assertIn(str(self.inputs), self.expect(1, *self.folder_words()).stderr)
        self.assertFalse(self.outputs.exists())


class Clashes(CommandTest):
    def files(self) -> dict[Path, bytes]:
        return {path: path.read_bytes() for path in self.root.rglob("*") if path.is_file()}

    def assert_refused(self, *phrases: str) -> None:
        self.add({"0 innocent.jpg": JPEG})
        before = self.files()
        message = self.expect(1, *self.folder_words("invert")).stderr
        for phrase in phrases:
            self.assertIn(phrase, message)
        self.assertEqual(self.files(), before)

    def test_two_inputs_with_one_stem(self) -> None:
        self.add({"a.jpg": JPEG, "a.k.png": PNG, "a.png": PNG, "b.JPG": JPEG, "b.jpg": b""})
        self.assert_refused("same stem", "in/a.jpg", "in/a.png", "in/b.JPG", "in/b.jpg")
        self.assertFalse(self.outputs.exists())

    def test_the_input_folder_by_any_name(self) -> None:
        self.add({"a.png": PNG})
        (self.root / "alias").symlink_to("in")
        for spelling in ("in", "in/", "in/.", "in/../in", "alias", "in/new/.."):
            with self.subTest(spelling):
                self.outputs = f"{self.root}/{spelling}"
                self.assert_refused("would replace the input", "in/a.png")

    def test_an_output_that_is_a_link_to_an_input(self) -> None:
        self.add({"a.png": PNG, "b.png": PNG})
        self.outputs.mkdir()
        for link in (os.symlink, os.link):
            link(self.inputs / "b.png", self.outputs / "a.png")
            self.assert_refused("out/a.png would replace the input", "in/b.png")
            (self.outputs / "a.png").unlink()

    def test_two_outputs_that_lead_to_one_file(self) -> None:
        self.add({"a.png": PNG, "b.png": PNG, "c.png": PNG})
        self.outputs.mkdir()
        (self.outputs / "a.png").symlink_to("../out/c.png")
        self.assert_refused("are one file", "out/a.png", "out/c.png")

    def test_an_output_that_leads_to_a_pipe(self) -> None:
        self.add({"a.png": PNG})
        self.outputs.mkdir()
        os.mkfifo(self.root / "pipe")
        (self.outputs / "a.png").symlink_to("../pipe")
        self.assertIn("out/a.png", self.expect(1, "run", "image", self.inputs, self.outputs).stderr)
        self.assertTrue((self.outputs / "a.png").is_symlink() and (self.root / "pipe").is_fifo())

    def test_an_input_that_is_a_link_to_an_output(self) -> None:
        self.outputs.mkdir()
        (self.outputs / "a.png").write_bytes(PNG)
        (self.inputs / "a.jpg").symlink_to("../out/a.png")
        self.assert_refused("would replace the input")

    def test_one_folder_is_fine_while_no_input_is_replaced(self) -> None:
        self.add({"a.jpg": JPEG})
        self.outputs = self.inputs
        self.convert()
        self.assertEqual(self.written(), ["a.jpg", "a.png"])


class Outputs(CommandTest):
    def test_folders_are_made_and_the_umask_holds(self) -> None:
        self.add({"a.png": PNG})
        self.outputs = self.inputs / "deep" / "out put"
        self.convert(umask=0o027)
        self.assertEqual(self.outputs.stat().st_mode & 0o777, 0o750)
        self.assertEqual((self.outputs / "a.png").stat().st_mode & 0o777, 0o640)

    def test_a_file_in_place_of_the_folder(self) -> None:
        self.add({"a.png": PNG})
        self.outputs.write_text("mine")
        self.assertIn("Not a directory", self.expect(1, *self.folder_words()).stderr)
        self.assertEqual(self.outputs.read_text(), "mine")

    def test_names_that_cannot_be_written(self) -> None:
        too_long = "n" * 255
        self.add({"a.png": PNG, "taken.png": PNG, too_long: PNG})
        (self.outputs / "taken.png").mkdir(parents=True)
        self.assertEqual(sorted(causes(self.convert(code=1))), [too_long, "taken.png"])
        self.assertEqual(self.written(), ["a.png", "taken.png"])

    def test_running_out_of_space(self) -> None:
        self.add({"small.png": PNG, "old.png": PNG, "new.png": png(noise(600, 600))})
        self.convert()
        # Now old.png fails midway and new.png at its last byte. A low limit would also break the sanitizers.
        limit = (self.outputs / "new.png").stat().st_size - 1
        (self.outputs / "new.png").unlink()
        self.add({"old.png": png(noise(800, 800))})
        summary = self.convert(code=1, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
        self.assertEqual(sorted(causes(summary)), ["new.png", "old.png"])
        self.assertIn("File too large", causes(summary)["old.png"])
        self.assertEqual(self.written(), ["old.png", "small.png"])
        self.assert_output("old", PIXELS)

    def test_a_signal_leaves_only_whole_files(self) -> None:
        pixels = noise(700, 700)
        self.add({"0.png": png(pixels)})
        for number in range(1, 2000):
            (self.inputs / f"{number}.png").symlink_to("0.png")
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            with subprocess.Popen([HEDDLE, *self.folder_words()], env=environment(),
                                  preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
                while process.poll() is None and not self.written():
                    time.sleep(0.001)
                process.send_signal(number)
            self.assertEqual(process.returncode, -number)
            for name in self.written():
                self.assertRegex(name, r"^\d+\.png$")
                self.assert_output(Path(name).stem, pixels)
            shutil.rmtree(self.outputs)


if __name__ == "__main__":
    unittest.main()
