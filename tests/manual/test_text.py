"""What the manual points at exists: files, headings, names of the API, and the messages that it explains."""

import re
import unittest
from pathlib import Path
from typing import Iterable, Iterator, List, Set, Tuple

from pages import INCLUDE_FOLDERS, PAGES, ROOT, prose, read


def anchors(page: Path) -> Set[str]:
    """As GitHub makes them from headings."""
    made: Set[str] = set()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        plain = re.sub(r"\]\(.*?\)|[^\w\- ]", "", heading.lower()).replace(" ", "-")
        made.add(next(name for name in (plain, *(f"{plain}-{n}" for n in range(1, 99))) if name not in made))
    return made


def local_links(page: Path) -> Iterator[Tuple[Path, str]]:
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def joined(files: Iterable[Path]) -> str:
    return "\n".join(read(file) for file in files if file.is_file())


def quoted(page: Path, pattern: str) -> List[str]:
    return [name for span in re.findall(r"`([^`\n]+)`", prose(page)) for name in re.findall(pattern, span)]


class Text(unittest.TestCase):
    def test_links_lead_to_files_and_headings(self) -> None:
        for page in PAGES:
            for file, anchor in local_links(page):
                with self.subTest(page=page.name, link=f"{file}#{anchor}"):
                    self.assertTrue(file.exists() and ROOT in file.parents)
                    if anchor:
                        self.assertIn(anchor, anchors(file))

    def test_every_page_can_be_reached_from_the_readme(self) -> None:
        reached = PAGES[:1]
        for page in reached:
            reached += {file for file, _ in local_links(page) if file in PAGES and file not in reached}
        self.assertCountEqual(reached, PAGES)

    def test_named_source_files_exist(self) -> None:
        for page in PAGES:
            for path in quoted(page, r"^(?:apps|cmake|core|kernels|sched|tests)/[\w./-]*$"):
                with self.subTest(page=page.name, path=path):
                    self.assertTrue((ROOT / path).exists())

    def test_names_of_the_api_are_in_the_headers(self) -> None:
        name = r"\b(?:hd|HD)_\w*[A-Za-z0-9]\b"
        declared = set(re.findall(name, joined(file for folder in INCLUDE_FOLDERS for file in folder.rglob("*"))))
        for page in PAGES:
            with self.subTest(page=page.name):
                self.assertEqual(set(quoted(page, name)) - declared, set())

    def test_troubleshooting_quotes_real_messages(self) -> None:
        sources = joined(file for folder in ("apps", "core", "kernels", "sched") for file in (ROOT / folder).rglob("*.[ch]"))
        sources = re.sub(r'"\s+"', "", sources)  # a literal that goes on in the next line
        messages = re.findall(r"^\| `([^`]+)` \|", prose(ROOT / "docs" / "troubleshooting.md"), re.M)
        self.assertTrue(messages)
        for message in messages:
            for part in message.split("..."):
                with self.subTest(message=message):
                    self.assertTrue(part.strip() in sources, f"no source says {part!r}")


if __name__ == "__main__":
    unittest.main()
