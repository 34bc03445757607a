"""The HTML inside Markdown, as its words. Code, and what only looks like a tag, stay as they are."""

import html
import re

_BLOCKS = (
    "blockquote|center|dd|details|div|dl|dt|figcaption|figure|footer|h[1-6]|header|li|ol|p|section|summary"
    "|table|tbody|tfoot|thead|tr|ul|br|hr"
)
_INLINE = (
    "a|abbr|audio|b|big|cite|code|del|em|font|i|iframe|img|ins|kbd|mark|picture|pre|s|small|source|span"
    "|strike|strong|sub|sup|td|th|tt|u|video"
)
_ATTRIBUTES = r"""(?:\s+[\w:-]+(?:\s*=\s*(?:"[^"]{0,100000}"|'[^']{0,100000}'|[^\s"'<>]+))?){0,30}"""
_PIECE = re.compile(
    r"(?P<code>(?<!`)(?P<ticks>`++)[^\n]{1,2000}?(?P=ticks)|\\<|(?:\A|\n\n)(?:(?: {4}|\t).*\n?)+)"
    r"|<(?P<unseen>script|style)\b[^<>]*>[^<]*</(?P=unseen)>"
    r"|<!--(?P<comment>(?:(?!<!--)[\s\S])*?)-->"
    r"""|<a\s[^<>]*?href=["'](?P<address>[^"'<>]*)["'][^<>]*>(?P<label>[^<>]+)</a>"""
    rf"|<(?P<slash>/)?(?P<tag>{_BLOCKS}|{_INLINE})(?P<attributes>{_ATTRIBUTES})\s*/?>"
    r"|&(?:[a-z]{2,8}|#\d{1,6}|#x[\da-f]{1,5});",
    re.IGNORECASE,
)
_ALTERNATIVE = re.compile(r"""\balt=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_NEEDS_NO_END = ("br", "hr", "details", "center")


def words_of(text: str) -> str:
    """`text` holds no fenced code. A comment's words are kept, since the note's writer typed them."""
    closed = set(re.findall(r"</(\w+)>", text.lower()))

    def shown(found: re.Match[str]) -> str:
        if found["code"]:
            return found[0]
        if found["unseen"]:
            return ""
        if found["comment"] is not None:
            return words_of(found["comment"]).strip()
        if found["label"]:
            return html.unescape(f"[{found['label']}]({found['address']})")
        if not found["tag"]:
            return html.unescape(found[0])
        tag = found["tag"].lower()
        if not (tag in closed or tag in _NEEDS_NO_END or "=" in found["attributes"] or _is_alone(found)):
            return found[0]  # as in "Use <p> for prose" and List<B>
        return _in_place_of(tag, found)

    plain = _PIECE.sub(shown, text)
    return text if plain == text else re.sub(r"\n(?:[ \t]*\n){2,}", "\n\n", plain)


def _is_alone(tag: re.Match[str]) -> bool:
    text = tag.string
    return text[tag.start() - 1 : tag.start()] in ("", "\n") and text[tag.end() : tag.end() + 1] in ("", "\n")


def _in_place_of(tag: str, found: re.Match[str]) -> str:
    if alternative := _ALTERNATIVE.search(found["attributes"]):
        return html.unescape(alternative[1] or alternative[2] or "")
    if tag in ("td", "th"):
        return " " if found["slash"] else ""
    return "\n" if re.fullmatch(_BLOCKS, tag) else ""
