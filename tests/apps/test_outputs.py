"""However a write ends, nothing unfinished stays behind and an earlier output is kept.

Run as: python3 test_outputs.py PATH_OF_HEDDLE PATH_OF_INTERRUPTION_LIBRARY Outputs|Ranks
"""

import os
import pwd
import resource
import shutil
import signal
import subprocess
import sys
import time
import unittest
from pathlib import Path
from typing import Any, Iterator, Optional

from samples import noise, png
from support import HEDDLE, CommandTest, environment, heddle

INTERRUPTION = os.path.abspath(sys.argv.pop(1))
SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
NAMED = {"REFUSE_NAMELESS": "1"}
JACOBI = "run jacobi --size 20 --iters 2"
# Each writes the file out/NAME.
WRITERS = {
    "v.npy": f"{JACOBI} -o out/v.npy",
    "m.png": "run tasks --size 64 -o out/m.png",
    "a.png": "run image in out",
    "s.f32": "run signal --size 9000 -o out/s.f32",
    "t.json": f"{JACOBI} --trace out/t.json",
    "t.dot": f"{JACOBI} --trace out/t.dot",
    "t.html": f"{JACOBI} --trace out/t.html",
    "l.json": "learn 1 --trace out/l.json",
    "p.cu": "plan g.dot --emit out/p.cu",
    "p.html": "plan g.dot --trace out/p.html",
    "s.svg": "bench scaling --size 20 --iters 1 --runs 1 --plot out/s.svg",
    "lesson1.c": "learn 1 --init out",
}
OPTIONAL = {"m.png": "libpng", "a.png": "libpng", "p.cu": "Graphviz", "p.html": "Graphviz"}


def default_signals() -> None:
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)


def limit_file_size() -> None:
    resource.setrlimit(resource.RLIMIT_FSIZE, (50, 50))


class OutputTest(CommandTest):
    def setUp(self) -> None:
        super().setUp()
        self.outputs.mkdir()
        self.add({"a.png": png(noise(20, 20))})
        (self.root / "g.dot").write_text("digraph { a -> b }")

    def start_over(self, name: str) -> dict[str, bytes]:
        for path in self.outputs.iterdir():
            path.unlink()
        if name != "lesson1.c":  # which is never replaced
            (self.outputs / name).write_bytes(b"earlier")
        return self.contents()

    def contents(self) -> dict[str, bytes]:
        return {path.name: path.read_bytes() for path in self.outputs.iterdir()}

    def settings(self, number: Optional[int] = None, **more: str) -> dict[str, str]:
        interrupt = {"INTERRUPT_IN": str(self.outputs.resolve()), "INTERRUPT_WITH": str(int(number))} if number else {}
        return {"LD_PRELOAD": INTERRUPTION, "HEDDLE_DEVICES": "host:1", **interrupt, **more}

    def has_nameless_files(self) -> bool:
        try:
            os.close(os.open(self.outputs, os.O_WRONLY | os.O_TMPFILE))
        except OSError:
            return False
        return True


class Outputs(OutputTest):
    def run_words(self, words: str, env: dict[str, str], **options: Any) -> subprocess.CompletedProcess:
        return heddle(*words.split(), env=env, **{"cwd": self.root, "preexec_fn": default_signals, **options})

    def writers(self) -> Iterator[tuple[str, str]]:
        for name, words in WRITERS.items():
            if name not in OPTIONAL or OPTIONAL[name] not in self.run_words(words, self.settings()).stderr:
                yield name, words

    def test_a_signal_while_writing(self) -> None:
        ways = [(number, NAMED) for number in SIGNALS] + [(signal.SIGINT, {})]
        ways += [(signal.SIGKILL, {})] * self.has_nameless_files()
        for name, words in self.writers():
            for number, more in ways:
                with self.subTest(words=words, signal=number, **more):
                    before = self.start_over(name)
                    result = self.run_words(words, self.settings(number, **more))
                    self.assertEqual((result.returncode, self.contents()), (-number, before), result.stderr)

    def test_a_trace_that_the_environment_asks_for(self) -> None:
        before = self.start_over("t.json")
        for words in (JACOBI, "devices"):  # the second leaves it to the library
            result = self.run_words(words, self.settings(signal.SIGTERM, HEDDLE_TRACE="out/t.json", **NAMED))
            self.assertEqual((result.returncode, self.contents()), (-signal.SIGTERM, before))
        result = self.run_words(JACOBI, self.settings(HEDDLE_TRACE="out/t.json"), preexec_fn=limit_file_size)
        self.assertEqual((result.returncode, self.contents()), (1, before))

    def test_a_write_that_fails(self) -> None:
        for name, words in self.writers():
            for more in ({}, NAMED):
                with self.subTest(words=words, **more):
                    before = self.start_over(name)
                    result = self.run_words(words, self.settings(**more), preexec_fn=limit_file_size)
                    self.assertEqual((result.returncode, self.contents()), (1, before), result.stderr)
                    self.assertRegex(result.stderr, f"out/{name}.*File too large")

    def test_a_replaced_file_keeps_its_permissions(self) -> None:
        for name, words in self.writers():
            for more in ({}, NAMED):
                with self.subTest(words=words, **more):
                    if self.start_over(name):
                        (self.outputs / name).chmod(0o600)
                    mode = 0o600 if self.written() else 0o644
                    self.expect(0, *words.split(), env=self.settings(**more), cwd=self.root, umask=0o022)
                    self.assertEqual((self.written(), (self.outputs / name).stat().st_mode & 0o777), ([name], mode))
                    self.assertGreater(len(self.contents()[name]), 50)

    def link_elsewhere(self, name: str) -> Path:
        """Makes out/NAME the first of two relative links, and gives the absent file at their end."""
        self.start_over(name)
        (self.outputs / name).unlink()
        far = self.root / "far"
        shutil.rmtree(far, ignore_errors=True)
        (far / "end").mkdir(parents=True)
        (self.outputs / name).symlink_to("../far/hop")
        (far / "hop").symlink_to("end/file")
        return far / "end" / "file"

    def replacing_writers(self) -> Iterator[tuple[str, str, dict[str, str]]]:
        yield from ((name, words, {}) for name, words in self.writers() if name != "lesson1.c")
        yield "t.json", JACOBI, {"HEDDLE_TRACE": "out/t.json"}

    def test_a_link_stays_and_its_target_is_created_or_replaced(self) -> None:
        by_the_library = ("t.json", "bench footprint --tasks 1 --idle-ms 1", {"HEDDLE_TRACE": "out/t.json"})
        for name, words, more in (*self.replacing_writers(), by_the_library):
            for exists in (False, True):
                with self.subTest(words=words, exists=exists):
                    target = self.link_elsewhere(name)
                    if exists:
                        target.write_bytes(b"earlier")
                    self.expect(0, *words.split(), env=self.settings(**more), cwd=self.root)
                    self.assertTrue((self.outputs / name).is_symlink() and (self.root / "far/hop").is_symlink())
                    self.assertEqual(os.listdir(target.parent), [target.name])
                    self.assertGreater(target.stat().st_size, 50)

    def test_a_signal_leaves_nothing_beside_the_target_of_a_link(self) -> None:
        for name, words, more in self.replacing_writers():
            with self.subTest(words=words):
                folder = self.link_elsewhere(name).parent
                settings = self.settings(signal.SIGTERM, INTERRUPT_IN=str(folder.resolve()), **NAMED, **more)
                result = self.run_words(words, settings)
                self.assertEqual((result.returncode, os.listdir(folder)), (-signal.SIGTERM, []), result.stderr)

    def test_a_link_that_leads_to_no_place_for_a_file(self) -> None:
        for name, words, more in self.replacing_writers():
            for target, cause in (("absent/file", "No such file"), (name, "Too many levels")):
                with self.subTest(words=words, target=target):
                    self.start_over(name)
                    (self.outputs / name).unlink()
                    (self.outputs / name).symlink_to(target)
                    result = self.run_words(words, self.settings(**more))
                    is_trace = more or "--trace" in words  # which is tried with the options
                    self.assertEqual((result.returncode, os.listdir(self.outputs)), (2 if is_trace else 1, [name]))
                    self.assertRegex(result.stderr, f"out/{name}.*{cause}")
                    self.assertEqual(os.readlink(self.outputs / name), target)

    def test_a_trace_shares_no_file_with_an_output_or_an_input(self) -> None:
        for name, words in self.writers():
            if "-o" in words.split() or "--emit" in words:
                for trace in ("out/same.json", "in/../out/same.json", "link.json"):
                    with self.subTest(words=words, trace=trace):
                        self.start_over("other")
                        (self.root / "link.json").unlink(missing_ok=True)
                        (self.root / "link.json").symlink_to("out/same.json")
                        result = self.run_words(f"{words.replace(name, 'same.json')} --trace {trace}", self.settings())
                        self.assertEqual((result.returncode, self.written()), (2, ["other"]))
                        self.assertIn("name the same file", result.stderr)
        self.expect(0, *f"{JACOBI} -o out/same.json".split(), cwd=self.root)
        before = self.contents()
        result = self.run_words("run jacobi out/same.json --trace link.json", self.settings())
        self.assertEqual((result.returncode, self.contents()), (1, before))
        self.assertIn("would replace the input out/same.json", result.stderr)

    def test_a_read_only_file_is_not_replaced(self) -> None:
        user = {}
        if os.geteuid() == 0:  # root may write anything, and others may be unable to reach the build folder
            user = {"user": pwd.getpwnam("nobody").pw_uid, "executable": shutil.copy(HEDDLE, self.root)}
        for path in (self.root, *self.root.rglob("*")):
            path.chmod(0o777)
        for name, words, more in self.replacing_writers():
            with self.subTest(words=words):
                before = self.start_over(name)
                (self.outputs / name).chmod(0o444)
                result = self.run_words(words, {"HEDDLE_DEVICES": "host:1", **more}, **user)
                self.assertEqual((result.returncode > 0, self.contents()), (True, before))
                self.assertRegex(result.stderr, f"{name}.*Permission denied")

    def test_a_trace_replaces_neither_a_link_nor_a_pipe(self) -> None:
        self.start_over("t.dot")
        (self.root / "link.dot").symlink_to("out/t.dot")
        os.mkfifo(self.root / "pipe.dot")
        self.assertEqual(self.run_words(f"{JACOBI} --trace link.dot", self.settings()).returncode, 0)
        self.assertIn(b"digraph", self.contents()["t.dot"])
        self.assertIn("not a regular file", self.run_words(f"{JACOBI} --trace pipe.dot", self.settings()).stderr)
        self.assertTrue((self.root / "link.dot").is_symlink() and (self.root / "pipe.dot").is_fifo())

    def test_results_that_nobody_takes(self) -> None:
        reader, writer = os.pipe()
        os.close(reader)
        before = self.start_over("s.svg")
        with open("/dev/full", "wb") as full, open(writer, "wb") as closed:
            for words in ("devices", "--help", JACOBI, "run reduce --size 9 --json", "learn 1", "learn --header",
                          WRITERS["s.svg"], "run signal --size 99 -o -"):
                for stdout, cause in ((full, "No space left"), (closed, "closed the pipe")):
                    with self.subTest(words=words, cause=cause):
                        result = self.run_words(words, self.settings(), stdout=stdout)
                        self.assertEqual((result.returncode, self.contents()), (1, before))
                        self.assertRegex(result.stderr, f"^heddle: .*standard output.*{cause}.*\n$")
            result = self.run_words(f"{JACOBI} -o /dev/stdout", self.settings(), stdout=closed)
            self.assertEqual(result.returncode, 1)
            self.assertIn("/dev/stdout: cannot write the file: Broken pipe", result.stderr)

    def test_ctrl_c_while_an_exercise_is_compiled(self) -> None:
        compiler, began = self.root / "slow-cc", self.root / "began"
        compiler.write_text("#!/bin/sh\n: >began\nexec sleep 600\n")
        compiler.chmod(0o755)
        self.expect(0, "learn", 1, "--init", cwd=self.root)
        with subprocess.Popen([HEDDLE, "learn", "1", "--check"], cwd=self.root, stderr=subprocess.PIPE,
                              env=environment(CC=str(compiler), TMPDIR=str(self.outputs)),
                              start_new_session=True, preexec_fn=default_signals) as process:
            while process.poll() is None and not began.exists():
                time.sleep(0.01)
            self.assertEqual(len(self.written()), 1)
            os.killpg(process.pid, signal.SIGINT)
            process.communicate(timeout=200)  # the compiler holds the pipe until it has ended too
        self.assertEqual(self.written(), [])
        self.assertIn(process.returncode, (-signal.SIGINT, 1))  # it may see the compiler's end first


class Ranks(OutputTest):
    def test_an_array_on_standard_output(self) -> None:
        words = [HEDDLE, "run", "jacobi", "--size", "40", "--devices", "host:1", "-o", "-"]
        alone, across = (subprocess.run([*launcher, *words], env=environment(), capture_output=True, timeout=200, check=True)
                         for launcher in ([], [os.environ["HEDDLE_MPIEXEC"], "-n", "2"]))
        self.assertEqual(alone.stdout[:6], b"\x93NUMPY")
        self.assertEqual(across.stdout, alone.stdout)
        apart = subprocess.run([os.environ["HEDDLE_MPIEXEC"], "-n", "1", *words], env=environment(HEDDLE_MPI="0"),
                               capture_output=True, timeout=200, check=True)
        self.assertEqual(apart.stdout, alone.stdout)

    def test_a_signal_or_a_failed_write_on_two_ranks(self) -> None:
        # MPI's own files are subject to the limit too, unless the ranks meet by TCP.
        ways = [(self.settings(signal.SIGTERM, **NAMED), ""), (self.settings(), "trap '' XFSZ; ulimit -f 1;")]
        ways += [(self.settings(signal.SIGKILL), "")] * self.has_nameless_files()
        for name in ("v.npy", "t.html"):
            for settings, limit in ways:
                with self.subTest(name=name, limit=limit, **settings):
                    before = self.start_over(name)
                    result = subprocess.run(
                        [os.environ["HEDDLE_MPIEXEC"], "-n", "2", "sh", "-c", f'{limit} exec env "$@"', "sh",
                         *map("=".join, settings.items()), HEDDLE, *WRITERS[name].split()],
                        env=environment(OMPI_MCA_odls_base_sigkill_timeout="0"), cwd=self.root,
                        capture_output=True, text=True, timeout=200, check=False)
                    self.assertEqual(self.contents(), before)
                    code = 1 if limit else 128 + int(settings["INTERRUPT_WITH"])
                    self.assertEqual(result.returncode, code, result.stderr)
                    if limit:
                        self.assertRegex(result.stderr, f"out/{name}.*File too large")


if __name__ == "__main__":
    unittest.main()
