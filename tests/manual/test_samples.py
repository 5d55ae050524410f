"""Compiles every C, C++ and CUDA block of the manual against the public headers, and runs the whole programs.

A program must succeed, and print what the comments behind its printf calls say. A fragment's statements go into a
function, behind context.h, which declares the names that fragments take for granted."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path
from typing import List

from pages import INCLUDE_FOLDERS, PAGES, ROOT, Block, blocks, read

SUFFIXES = {"c": ".c", "cpp": ".cu", "c++": ".cu", "cuda": ".cu"}
OTHER_LANGUAGES = {"", "cmake", "console", "dot", "json", "python", "sh", "text"}
WARNINGS = ["-Wall", "-Werror", "-Wno-unused"]
# What cannot stand in a function: a directive, a list of block bodies, or a function, on one line or up to its brace.
AT_FILE_SCOPE = re.compile(
    r"^(?:#include.*|HD_BLOCK_BODIES.*|(?:static|__device__|__global__) [^=;{]*\) \{(?:.*\}|(?s:.*?)\n\}))\n", re.M
)
# The planner's page shows a piece of an emitted program, which does not use Heddle.
EMITTED = "#define CHECK(call) (call)\nextern cudaStream_t stream[];\nextern cudaEvent_t event[];\nvoid launch(int, int);\n"

parser = argparse.ArgumentParser()
parser.add_argument("--library", type=Path, required=True)
for tool in "--cc", "--nvcc", "--ccbin", "--mpicc":
    parser.add_argument(tool)
tools, unittest_arguments = parser.parse_known_args()


def is_program(block: Block) -> bool:
    return "int main(" in block.code


def as_source(block: Block) -> str:
    if is_program(block):
        return block.code
    context = EMITTED if block.page.name == "planner.md" else f'#include "{Path(__file__).resolve().parent}/context.h"\n'
    if "cublas" in block.code:
        context += "#include <cublas_v2.h>\n"
    place = f'#line {block.line} "{block.page}"\n'
    definitions = place + "".join(AT_FILE_SCOPE.findall(block.code))
    statements = AT_FILE_SCOPE.sub(lambda found: "\n" * found.group().count("\n"), block.code)
    return f"{context}{definitions}void fragment(void) {{\n{place}{statements}}}\n"


class Samples(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def execute(self, command: List[str], status: int = 0, **variables: str) -> str:
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HEDDLE_")}
        environment.update(variables, HEDDLE_DEVICES="host:2", LD_LIBRARY_PATH=str(tools.library.parent))
        done = subprocess.run(
            command, cwd=self.folder, env=environment, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        self.assertEqual(done.returncode, status, f"{' '.join(command)}\n{done.stdout}")
        return done.stdout

    def compiler_for(self, block: Block) -> List[str]:
        if block.language != "c" or re.search(r"\bcu(da|blas|fft)[A-Z]", block.code):
            if not tools.nvcc:
                self.skipTest("needs the CUDA Toolkit")
            host = ["-ccbin", tools.ccbin] if tools.ccbin else []
            return [tools.nvcc, *host, "-arch=sm_75", "-Xcompiler=" + ",".join(WARNINGS)]
        if "heddle/mpi.h" in block.code:
            if not tools.mpicc:
                self.skipTest("needs MPI")
            return [tools.mpicc, "-std=c11", *WARNINGS]
        if "#pragma omp" in block.code:  # tests/offload builds it for GPUs
            is_gcc = "clang" not in self.execute([tools.cc, "--version"])
            return [tools.cc, "-std=c11", "-fopenmp", *["-foffload=disable"] * is_gcc, *WARNINGS]
        return [tools.cc, "-std=c11", *WARNINGS]

    def build(self, block: Block, stem: str = "sample") -> None:
        name = stem + SUFFIXES[block.language]
        (self.folder / name).write_text(as_source(block), encoding="utf-8")
        goal = [f"-L{tools.library.parent}", "-lheddle"] if is_program(block) else ["-c"]
        self.execute([*self.compiler_for(block), *(f"-I{folder}" for folder in INCLUDE_FOLDERS), name, *goal])

    def test_every_block_compiles_and_every_program_runs(self) -> None:
        samples = [block for page in PAGES for block in blocks(page) if block.language not in OTHER_LANGUAGES]
        self.assertTrue(samples)
        for block in samples:
            with self.subTest(f"{block.page.name}:{block.line}"):
                self.assertIn(block.language, SUFFIXES)
                self.build(block)
                if is_program(block):
                    printed = self.execute(["./a.out"]).split()
                    for promised in re.findall(r"printf\(.*; /[*/] (.*?)(?: \*/)?$", block.code, re.M):
                        self.assertIn(promised, " ".join(printed))

    def test_the_checker_reports_what_its_page_shows(self) -> None:
        page = ROOT / "docs" / "checker.md"
        self.build(next(filter(is_program, blocks(page))), "race")
        report = self.execute(["./a.out"], status=1, HEDDLE_CHECK="1")
        self.assertIn("a race", report)
        self.assertIn(textwrap.indent(report, "    "), read(page))

    def test_examples_that_are_shown_whole_equal_their_files(self) -> None:
        for page, example in ("README.md", "first.c"), ("docs/ranks.md", "ranks.c"):
            shown = next(filter(is_program, blocks(ROOT / page)))
            self.assertIn(shown.code, read(ROOT / "apps" / "examples" / example))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *unittest_arguments])
