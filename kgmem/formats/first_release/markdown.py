"""Markdown and plain text, as release 0.1.0 read them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import chain, islice

from kgmem.errors import InvalidInputError
from kgmem.formats.files import STREAM, File, digest
from kgmem.formats.secrets import mask_keys
from kgmem.records import Document
from kgmem.reports import Problem
from kgmem.validation import MAX_NAME_CHARACTERS, as_text, clean

PART_CHARACTERS = 100_000  # a longer section goes on in a new Document, from its next paragraph

_FENCE = re.compile(r"\s*(?:[-*+] |\d+\. )?(`{3,}(?!.*`)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={2,}|-{2,})\s*")
_PLAIN_LINE = re.compile(r" {0,3}(?![-*+] |\d+[.)] |[>|`~<]|-{2,}|={2,})\S.{0,200}\s*")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(.*?\n)(?:---|\.\.\.)[ \t]*\n", re.DOTALL)


def read(file: File) -> Iterator[Document | Problem]:
    about, lines_above = _front_matter(file)
    at: datetime | None = None
    try:
        at = file.clock(about.get("date"))
    except InvalidInputError as error:
        yield file.problem(error, "front matter")
    seen: Counter[str] = Counter()
    for line, path, text in _sections(file.lines(), lines_above):
        slug = "/".join(map(_slug, path))[-300:]
        seen[slug] += 1
        try:
            yield Document(
                id=_id(file, slug, seen[slug]),
                text=as_text(text, "The section"),
                title=clean(" > ".join(path) or about.get("title") or file.stem)[:MAX_NAME_CHARACTERS],
                at=at,
                metadata=about,
            )
        except InvalidInputError as error:
            yield file.problem(error, f"line {line}")


def with_fences(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it belongs to a fenced code block."""
    fence = ""
    for line in lines:
        found = _FENCE.match(line[:500])
        yield line, bool(fence or found)
        if found and not fence:
            fence = found[1]
        elif found and found[1].startswith(fence) and not found[2].strip():
            fence = ""


def _slug(heading: str) -> str:
    """An id is never masked later, so a key in a heading must not reach it."""
    return re.sub(r"\W+", "-", mask_keys(heading)[0].lower()).strip("-")


def _front_matter(file: File) -> tuple[dict[str, str], int]:
    """Its properties, and how many lines it takes."""
    matter = _FRONT_MATTER.match(file.head)
    if matter is None:
        return {}, 0
    about = {}
    for key, value in re.findall(r"^(\w+):[ \t]*(\S.*)", matter[1], re.MULTILINE):
        about[key.lower()] = clean(value).strip().strip("\"'")
    return about, matter[0].count("\n")


def _id(file: File, slug: str, occurrence: int) -> str:
    """The whole path is in it, so that it depends neither on other files nor on the folder given."""
    id = file.stem
    if file.source != STREAM:
        id += "-" + digest(f"{file.outer}/{file.member}")
    if occurrence > 1:
        slug += f"~{occurrence}"
    return f"{id}#{slug}" if slug else id


def _sections(lines: Iterable[str], skip: int) -> Iterator[tuple[int, list[str], str]]:
    """The first line, the headings above, and the text of each section that has any."""
    headings: dict[int, str] = {}
    body: list[str] = []
    start, size = skip + 1, 0
    # A last heading flushes the last section, even inside a fence that was never closed.
    marked = chain(with_fences(islice(lines, skip, None)), [("# end", False)])
    for number, (line, fenced) in enumerate(marked, skip + 1):
        level, heading = 0, ""
        if not fenced:
            level, heading = _heading(line, body)
        is_full = size > PART_CHARACTERS and (not line.strip() or size > 2 * PART_CHARACTERS)
        if level or is_full:
            if text := "".join(body).strip("\n").rstrip():
                yield start, list(headings.values()), text
            body, start, size = [], number, 0
        if level:
            headings = {above: name for above, name in headings.items() if above < level} | {level: heading}
        else:
            body.append(f"{line.rstrip()}\n")
            size += len(line)


def _heading(line: str, body: list[str]) -> tuple[int, str]:
    """The level and text of the heading that this line makes. An underlined one is taken out of `body`."""
    if found := _HEADING.match(line):
        text = found[2].rstrip()
        bare = text.rstrip("#")
        if bare.endswith(" "):  # closing hashes, and not those of "C#"
            text = bare.rstrip()
        return len(found[1]), text
    stands_alone = len(body) == 1 or (len(body) > 1 and not body[-2].strip())
    if stands_alone and _UNDERLINE.fullmatch(line) and _PLAIN_LINE.fullmatch(body[-1]):
        return 1 if "=" in line else 2, body.pop().strip()
    return 0, ""
