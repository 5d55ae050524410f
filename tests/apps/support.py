"""Runs the command in a scratch folder. Each test file is run as: python3 test_NAME.py PATH_OF_HEDDLE"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any, Optional

import numpy as np
from PIL import Image

if len(sys.argv) < 2:
    sys.exit(f"usage: {sys.argv[0]} PATH_OF_HEDDLE [unittest options]")
HEDDLE = os.path.abspath(sys.argv.pop(1))


def environment(**settings: str) -> dict[str, str]:
    return {**{name: value for name, value in os.environ.items() if not name.startswith("HEDDLE_")}, **settings}


def heddle(*words: Any, env: Optional[dict[str, str]] = None, **options: Any) -> subprocess.CompletedProcess:
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([HEDDLE, *map(str, words)], env=environment(**(env or {})), encoding="utf-8",
                          errors="surrogateescape", timeout=300, check=False, **options)


class CommandTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.root = Path(scratch.name)
        self.inputs, self.outputs = self.root / "in", self.root / "out"
        self.inputs.mkdir()

    def expect(self, code: int, *words: Any, **options: Any) -> subprocess.CompletedProcess:
        result = heddle(*words, **options)
        self.assertEqual(result.returncode, code, f"{words}\n{result.stdout}{result.stderr}")
        return result

    def add(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            (self.inputs / name).write_bytes(content)

    def folder_words(self, stages: str = "none", devices: str = "host:2") -> list[Any]:
        return ["run", "image", self.inputs, self.outputs, "--stages", stages, "--devices", devices]

    def convert(self, *extra: Any, code: int = 0, stages: str = "none", devices: str = "host:2",
                **options: Any) -> dict[str, Any]:
        """Runs over the folders. Gives the JSON summary, once it has seen each failure named on stderr."""
        result = self.expect(code, *self.folder_words(stages, devices), "--json", *extra, **options)
        summary = json.loads(result.stdout.encode())
        self.assertEqual(len(result.stderr.splitlines()), summary["failed"], result.stderr)
        for failure in summary["failures"]:
            self.assertIn(f"{failure['file']}: {failure['error']}", result.stderr)
        return summary

    def written(self) -> list[str]:
        return sorted(os.listdir(self.outputs)) if self.outputs.exists() else []

    def assert_output(self, stem: str, expected: np.ndarray, tolerance: int = 0) -> None:
        path = self.outputs / f"{stem}.png"
        self.assertEqual(path.read_bytes()[24:26], b"\x08\x02", f"{stem} is not 8-bit RGB")
        with Image.open(path) as image:
            actual = np.asarray(image).astype(int)
        self.assertEqual(actual.shape, expected.shape, stem)
        self.assertLessEqual(np.abs(actual - expected).max(), tolerance, stem)

    def assert_converts(self, cases: dict[str, tuple[bytes, np.ndarray]], tolerance: int = 0) -> None:
        """`cases` maps each file's name to its content and to the pixels that it should give."""
        self.add({name: content for name, (content, _) in cases.items()})
        self.assertEqual(self.convert()["images"], len(cases))
        for name, (_, expected) in cases.items():
            self.assert_output(Path(name).stem, expected, tolerance)


def causes(summary: dict[str, Any]) -> dict[str, str]:
    return {Path(failure["file"]).name: failure["error"] for failure in summary["failures"]}


def main_on_gpu() -> None:
    found = heddle("devices", "--json")
    if found.returncode == 0 and json.loads(found.stdout)["devices"][0]["gpu"] is None:
        print("skipped: there is no GPU")
        sys.exit(77)
    unittest.main()
