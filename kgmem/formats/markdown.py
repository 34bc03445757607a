"""Notes, Markdown and plain text as knowledge: a Document for each section, and one for the properties."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import front_matter, inline_html
from kgmem.formats.files import JSON_SUFFIXES, MARKDOWN_SUFFIXES, STREAM, TABLE_SUFFIXES, File, digest
from kgmem.formats.front_matter import FrontMatter
from kgmem.formats.secrets import mask
from kgmem.records import Document
from kgmem.reports import Problem
from kgmem.text.english import is_also_a_name, is_common
from kgmem.validation import MAX_NAME_CHARACTERS, as_text, clean

PART_CHARACTERS = 100_000  # a longer section goes on in a new Document, from its next paragraph

_FENCE = re.compile(r"\s*(?:[-*+] |\d+\. )?(`{3,}(?!.*`)|~{3,})(.*)")
_HEADING = re.compile(r" {0,3}(#{1,6})[ \t\xa0]+(\S.*)")
_UNDERLINE = re.compile(r" {0,3}(?:={2,}|-{2,})\s*")
_PLAIN_LINE = re.compile(r" {0,3}(?![-*+] |\d+[.)] |[>|`~<]|-{2,}|={2,})\S.{0,200}\s*")
_STOCK_NAMES = ("readme", "faq", "changelog", "todo", "doc", "docs", "guide", "handbook", "index", "notes")
_PROPERTIES = "~properties"  # no heading gives this slug
_LONGEST_NAME = MAX_NAME_CHARACTERS // 2


class _Section(NamedTuple):
    line: int
    headings: dict[int, str]  # those above it, by level
    text: str


def recognises(file: File) -> bool:
    return file.suffix not in (*TABLE_SUFFIXES, *JSON_SUFFIXES)


def read(file: File, title: str | None = None) -> Iterator[Document | Problem]:
    matter = front_matter.read(file)
    sections = _sections(file.lines(), matter.line_count)
    return _documents(file, sections, matter, title or matter.title)


def plain(file: File, lines: Iterable[str]) -> Iterator[Document | Problem]:
    """The documents for a text that was taken out of the file, and has no headings."""
    return _documents(file, _sections(lines, 0, has_headings=False), front_matter.read(file), None)


def _documents(
    file: File, sections: Iterable[_Section], matter: FrontMatter, title: str | None
) -> Iterator[Document | Problem]:
    def document(slug: str, headings: dict[int, str], text: str) -> Document:
        seen[slug] += 1
        whole_title = clean(_title(file, title, matter.aliases, headings))
        if len(whole_title) > MAX_NAME_CHARACTERS and headings and text != headings[max(headings)]:
            text = f"{' > '.join(headings.values())}\n{text}"  # what the title has no room for
        return Document(
            id=_id(file, slug, seen[slug]),
            text=as_text(text, "The section"),
            title=whole_title[:MAX_NAME_CHARACTERS],
            at=matter.at,
            metadata=matter.properties,
        )

    seen: Counter[str] = Counter()
    for line, headings, text in sections:
        slug, shown = "/".join(map(_slug, headings.values()))[-300:], _Section(line, headings, text)
        if file.suffix in MARKDOWN_SUFFIXES:
            shown = _without_html(shown)
        if not shown.text:
            seen[slug] += 1
            continue
        try:
            yield document(slug, shown.headings, shown.text)
        except InvalidInputError as error:
            yield file.problem(error, f"line {line}")
    if matter.text and (not seen or not _is_only_title_and_date(matter)):
        yield document(_PROPERTIES, {}, matter.text)


def _without_html(section: _Section) -> _Section:
    headings = {}
    for level, heading in section.headings.items():
        headings[level] = inline_html.words_of(heading).strip().replace("\n", " ")
    parts = []
    for fenced, lines in groupby(with_fences(section.text.split("\n")), key=lambda marked: marked[1]):
        part = "\n".join(line for line, _ in lines)
        parts.append(part if fenced else inline_html.words_of(part))
    text = "\n".join(parts).strip("\n").rstrip()
    return _Section(section.line, headings, text or headings.get(max(headings, default=0), ""))


def _is_only_title_and_date(matter: FrontMatter) -> bool:
    """Every section has those already."""
    used = {"title": matter.title, "date": matter.at}
    return all(used.get(re.split(r":|\s*=", line)[0].lower()) for line in matter.text.split("\n"))


def _title(file: File, title: str | None, aliases: list[str], headings: dict[int, str]) -> str:
    """The note's names and the headings, so that "Birthday" says whose it is."""
    path = list(headings.values())
    names = []
    if title and not (path and _says(path[0], title)):
        names.append(title)
    known_as = " ".join([*names, *path[:1]])
    # "handbook" adds nothing to the title that the text gives itself, and a stream has no name.
    is_titled = title or 1 in headings
    is_plain = is_titled and _is_plain_name(file.stem)
    is_needless = (is_plain and set(_long_words(file.stem)) <= set(_STOCK_NAMES)) or (
        known_as and file.source == STREAM
    )
    if not (is_needless or _says(known_as, file.stem)):
        if is_plain and not names:  # the heading stays first, as in "Spring planting (garden)"
            names.append(path.pop(0))
        names.append(file.stem)
    if aliases and not names:
        names.append(path.pop(0))
    if others := [*names[1:], *aliases]:
        names = [f"{names[0]} ({', '.join(others)})"]
    return " > ".join([*(name[:_LONGEST_NAME] for name in names), *path])


def without_plain_name(document: Document) -> Document:
    """As release 0.1.0 titled a section of a file such as garden.md that has a title of its own."""
    for found in re.finditer(r" \(([^()]+)\)(?= > |$)", document.title or ""):
        if document.id.startswith(f"{found[1]}-") and _is_plain_name(found[1]):
            return replace(document, title=found.string[: found.start()] + found.string[found.end() :])
    return document


def _says(text: str, name: str) -> bool:
    return bool(text) and set(_words(name)) <= set(_words(text))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _long_words(stem: str) -> list[str]:
    return re.findall(r"[^\W\d_]{3,}", stem.lower())


def _is_plain_name(stem: str) -> bool:
    """Whether it is a file's name, as README and garden are, more than a title, as Garden and ilse are."""
    if stem not in (stem.lower(), stem.upper()) or " " in stem:
        return False
    words = _long_words(stem)
    return all(word in _STOCK_NAMES or (is_common(word) and not is_also_a_name(word)) for word in words)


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
    return re.sub(r"\W+", "-", mask(heading)[0].lower()).strip("-")


def _id(file: File, slug: str, occurrence: int) -> str:
    """The whole path is in it, so that it depends neither on other files nor on the folder given."""
    id = file.stem
    if file.source != STREAM:
        id += "-" + digest(f"{file.outer}/{file.member}")
    if occurrence > 1:
        slug += f"~{occurrence}"
    return f"{id}#{slug}" if slug else id


def _sections(lines: Iterable[str], skip: int, *, has_headings: bool = True) -> Iterator[_Section]:
    """A heading with nothing under it is its own text."""
    headings: dict[int, str] = {}
    body: list[str] = []
    start, size, is_bare = skip + 1, 0, False
    # The last section is flushed even inside a fence that was never closed.
    marked = chain(with_fences(islice(lines, skip, None)), [("", False)])
    for number, (line, fenced) in enumerate(marked, skip + 1):
        level, heading = 0 if line else 1, ""
        if line and has_headings and not fenced:
            level, heading = _heading(line, body)
        is_full = size > PART_CHARACTERS and (not line.strip() or size > 2 * PART_CHARACTERS)
        if level or is_full:
            if text := "".join(body).strip("\n").rstrip():
                yield _Section(start, headings, text)
            elif is_bare and 0 < level <= max(headings):
                yield _Section(start, headings, headings[max(headings)])
            body, start, size, is_bare = [], number, 0, bool(level)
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
