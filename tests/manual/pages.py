"""The manual's pages, taken apart into prose and fenced blocks."""

import re
from pathlib import Path
from typing import List, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
INCLUDE_FOLDERS = [ROOT / "core" / "include", ROOT / "sched" / "include"]
FENCED = re.compile(r"^ *```(\S*)\n(.*?)^ *```$", re.M | re.S)


class Block(NamedTuple):
    page: Path
    line: int
    language: str
    code: str


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def blocks(page: Path) -> List[Block]:
    text = read(page)
    return [Block(page, text.count("\n", 0, found.start(2)) + 1, *found.groups()) for found in FENCED.finditer(text)]


def prose(page: Path) -> str:
    return FENCED.sub("", read(page))
