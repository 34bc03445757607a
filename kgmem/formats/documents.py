"""PDF, Word and saved web pages, as their text, with the extra `kgmem[documents]`."""

import email
import email.policy
import logging
import os
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import captions, headed_chat, markdown, meeting, transcript
from kgmem.formats.files import MARKDOWN_SUFFIXES, File, LeftOut, PassOverError
from kgmem.records import Document, Session
from kgmem.reports import Problem

_PAGE_SUFFIXES = (".html", ".htm", ".xhtml")
SUFFIXES = (".pdf", ".docx", *_PAGE_SUFFIXES, ".mht", ".mhtml")

_PAGE = re.compile(
    r"\s*(?:<\?xml[^>]*>\s*)?(?:<!--.*?-->\s*)?<(?:!doctype html|html|head|body)\b", re.I | re.S
)
_FRAGMENT = re.compile(r"\s*<(?:div|p|h[1-6]|meta|table|ul|article|section|main|span)\b[^<>]*>", re.I)
_PAGE_IN_ONE_FILE = re.compile(r"(?:[\w-]+:.*\n(?:[ \t].*\n)*){1,12}Content-Type: multipart/related", re.I)
_OTHER_MARKUP = re.compile(r"\s*(?:\{\\rtf|<\?xml|<svg\b|<rss\b|\\documentclass)")
_PICTURE = re.compile(r"!\[([^\]\n]{0,1000})\]\([^)\n]{0,5000}\)")
# Headings, lists and tables stay, as Markdown. Emphasis and links are only their words.
_OPTIONS: dict[str, Any] = {
    "strip": ["a", "b", "strong", "i", "em", "u"],
    "escape_underscores": False,
    "escape_asterisks": False,
}
_PAGES_NAMED = 20
_NO_EXTRA = 'Reading PDF, Word and HTML needs an extra: pip install "kgmem[documents]".'


class _Converted(NamedTuple):
    text: str  # as Markdown
    title: str | None
    pages_without_text: list[int]


def recognises(file: File) -> bool:
    if file.binary in ("pdf", "docx") or file.suffix in SUFFIXES:
        return True
    if _PAGE.match(file.head) or _PAGE_IN_ONE_FILE.match(file.head):
        return True
    # Markdown may open with a little HTML.
    is_markup = _FRAGMENT.match(file.head) or _OTHER_MARKUP.match(file.head)
    if _FRAGMENT.match(file.head) and "</" not in file.head:  # prose that opens with a tag's name
        return False
    return bool(is_markup) and file.suffix not in MARKDOWN_SUFFIXES


def read(file: File) -> Iterator[Session | Document | Problem]:
    text, title, pages_without_text = _converted(file)
    text = _PICTURE.sub(r"\1", text).replace("\f", "\n\n")
    if not _has_words(text):
        if file.binary == "pdf":
            raise PassOverError("It has no text, as a scan has none. Put it through OCR and import that.")
        raise PassOverError("It has no text. If a script shows its words, print it to PDF and import that.")
    if pages_without_text:
        yield _left_out(file, pages_without_text)
    with TemporaryDirectory(prefix="kgmem-") as folder:
        converted = replace(file, path=Path(folder, "text"), given_encoding="utf-8")
        converted.path.write_text(text, encoding="utf-8", errors="replace")
        # Teams saves a meeting's transcript as a Word file.
        for talk in (captions, meeting, headed_chat, transcript):
            if talk.recognises(converted):
                yield from talk.read(converted)
                return
        yield from markdown.read(converted, title)


def _has_words(text: str) -> bool:
    return bool(re.search(r"\w", re.sub(r"\(cid:\d+\)", "", text)))


def _left_out(file: File, pages: list[int]) -> LeftOut:
    where = "page " + ", ".join(map(str, pages[:_PAGES_NAMED]))
    if len(pages) > _PAGES_NAMED:
        where += f" and {len(pages) - _PAGES_NAMED} more"
    reason = "The page has no text; the others were read. If it is a scan, put the file through OCR."
    return LeftOut(place=file.problem(reason, where).place, reason=reason)


def _converted(file: File) -> _Converted:
    """Each converter is called by itself, so nothing is fetched."""
    page = None if file.binary else _page(file)
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # markitdown imports onnxruntime
    try:
        from markitdown import MissingDependencyException, StreamInfo, converters
    except ImportError:
        raise PassOverError(_NO_EXTRA) from None
    logging.getLogger("pdfminer").setLevel(logging.ERROR)  # it remarks on each odd font
    pages = []
    try:
        with warnings.catch_warnings(action="ignore"), file.open_bytes() as raw:
            if page is not None:
                result = converters.HtmlConverter().convert_string(page, **_OPTIONS)
            elif file.binary == "docx":
                word = converters.DocxConverter()  # type: ignore[no-untyped-call]
                result = word.convert(raw, StreamInfo(), **_OPTIONS)
            else:
                result = converters.PdfConverter().convert(raw, StreamInfo())
                pages = _pdf_pages(file)
                if _has_lost_spaces(result.markdown):
                    result.markdown = "\f".join(pages)
    except MissingDependencyException:
        raise PassOverError(_NO_EXTRA) from None
    except Exception as error:  # noqa: BLE001 - each parser behind markitdown has errors of its own
        cause = f"{error or type(error).__name__}"[:200]
        raise InvalidInputError(
            f"It cannot be opened ({cause}). It may be damaged or have a password. Save it again."
        ) from None
    without_text = [number for number, text in enumerate(pages, 1) if not _has_words(text)]
    return _Converted(result.markdown, result.title and " ".join(result.title.split()), without_text)


def _pdf_pages(file: File) -> list[str]:
    from pdfminer.high_level import extract_text

    return extract_text(file.path).removesuffix("\f").split("\f")


def _has_lost_spaces(text: str) -> bool:
    """Once markitdown sees a table in a tightly set PDF, it runs the words of every page together."""
    return sum(map(len, re.findall(r"[a-z]{25,}", text))) > len(text) / 200


def _page(file: File) -> str:
    if _PAGE_IN_ONE_FILE.match(file.head):
        with file.open_bytes() as raw:
            body = email.message_from_binary_file(raw, policy=email.policy.default).get_body(("html",))
        if body is None:
            return ""
        # Browsers write UTF-8 and do not say so.
        return str(body.get_content()) if body.get_content_charset() else _utf8(body.get_payload(decode=True))
    is_page = _PAGE.match(file.head) or _FRAGMENT.match(file.head) or file.suffix in _PAGE_SUFFIXES
    if not is_page and file.suffix in SUFFIXES:
        raise InvalidInputError(f"It is no {file.suffix[1:].upper()} file, or is damaged. Save it again.")
    if not is_page:
        raise PassOverError("It is markup that kgmem does not read. Save it as text, Word or PDF.")
    if "var jsonData" in file.head:
        raise PassOverError("It is ChatGPT's viewer. The same chats are read from conversations.json.")
    with file.open() as text:
        return text.read()


def _utf8(content: object) -> str:
    return content.decode(errors="replace") if isinstance(content, bytes) else ""
