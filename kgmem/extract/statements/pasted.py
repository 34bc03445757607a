"""Sets aside what a message holds that its writer does not say: pasted, quoted or made-up text."""

import re

from kgmem.text.patterns import deferred

# Stands where a quotation was, so that no clause is taken with a hole in it.
GAP = "\ufffc"
# What people say of themselves comes early in a turn; what runs on past this is a document.
MAX_CHARACTERS = 4_000
_MAX_SCANNED = 100_000
_LONGEST_TITLE = 9  # in words

_FLAGS = re.IGNORECASE | re.MULTILINE

# What is plainly marked as someone else's: recalled memory, code, and quoted or forwarded mail.
_MARKED = deferred(
    r"<(?P<tag>[\w-]{0,20}(?:memor|context|recall|profile)[\w-]{0,20})\b[^>\n]{0,200}>.*?(?:</(?P=tag)>|\Z)"
    r"|^[^\n]{0,40}\b(?:memory|memories|recalled|known facts)\b[^\n.]{0,30}(?:\n[ \t]*[-*•\[\d][^\n]*)+"
    r"|```.*?(?:```|\Z)|^[ \t]{0,3}>[^\n]*"
    r"|^[- ]{0,20}(?:begin )?(?:forwarded|original) message[-: ]*$.*",
    _FLAGS | re.DOTALL,
)
_QUOTED_SELF = deferred(
    r"(?<!called )(?<!named )(?<!love )(?<!like )(?<!is )[\"“](?:I|my|we)\b[^\"”\n]{0,500}[\"”]", _FLAGS
)
# Other code, captions and any tagged block. One that is never closed runs to the end.
_BLOCK = deferred(
    r'~~~.*?(?:~~~|\Z)|""".*?(?:"""|\Z)|\[image: [^\]]*+\]?'
    r"|<(?P<tag>[A-Za-z][\w-]*+)(?:\s[^<>]{0,200}+)?>.*?(?:</(?P=tag)>|\Z)",
    re.DOTALL,
)
_LABELS = (
    r"correction|update|note|fyi|btw|also|edit|ps|reminder|context|background|rule|decision|important"
    r"|remember|one|(?:\w+ )?(?:news|thing|question|update|note|rule|fact)|heads|about me|for |from now"
)
# Lines of code, logs, tables, quoted mail and transcripts.
_FOREIGN_LINE = deferred(
    r"^(?:[ ]{4}|\t| {0,3}(?:[>#|{}\[$]|//|/?\*\*? ?@|/\*|-- )).*|^.*[{};][ \t]*$"
    rf"|^ {{0,3}}(?!{_LABELS}|my |our |i |we )[\w-]{{1,20}}(?: \w{{1,20}})?: .*",
    _FLAGS,
)
_QUOTATION = deferred(
    r'(?<!\w)"[^"]*+(?:"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|`[^`\n]*+`'
    r"|(?<!\w)['‘](?:[^'’\n]|['’](?=\w)){1,300}+['’]"
)
_SPEECH = deferred(r"[.!?;] \w|\n|\b(?:I|[Ii]m|i|[Ww]e|[Mm]y|[Oo]ur|[Yy]ou)(?:['’]\w+)? [a-z]")

_ROLE_PLAY = (
    r"\b(?:(?:let'?s|to|we|you|a|please) role[- ]?play|^role[- ]?play|(?<!I )(?<!to )pretend|in character"
    r"|let['’]?s play|you(?: are|['’]re| will be) (?:now an? |playing )|(?<!I )play the (?:role|part))"
)
_WORKING_ON_TEXT = (
    r"re-?write|rephrase|reword|paraphrase|translate|proof-?read|summari[sz]e|polish|edit|improve|shorten"
    r"|correct|fix|check|review|continue|reply to|respond to|analy[sz]e|classify"
)
_KINDS_OF_TEXT = (
    r"e-?mail|letter|message|text|story|review|post|example|transcript|article|draft|essay|poem|lyrics"
    r"|bio|paragraph|sentences?|passage|an? note|comment|ticket|quote|prompt|script|caption|speech|tweet"
)
# From one of these on, the words are someone else's, or make-believe.
_FRAME = deferred(
    rf"{_ROLE_PLAY}|(?<!I )\bact as\b|\b(?:hypothetical(?:ly)?|let['’]?s (?:say|assume|imagine))\b"
    r"|(?:^|(?<=[.!?,] )|(?<=now )|(?<=just ))(?:imagine|suppose|assume(?! i know)|say(?= (?:i|we|my)\b))\b"
    rf"|\b(?:{_WORKING_ON_TEXT}) (?:(?:this|these)(?: (?:{_KINDS_OF_TEXT})\b| (?:in|in)?to \w+|(?= ?[.:\n]))"
    r"|the following|(?:the|my) (?:grammar|spelling|english))"
    r"|\b(?:re-?write|rephrase|reword|paraphrase|translate|proof-?read|summari[sz]e)\b[^.!?:\n]{0,80}[:\n]"
    rf"|\b(?:(?:{_KINDS_OF_TEXT}) below|the following (?:{_KINDS_OF_TEXT}))\b"
    rf"|\b(?:wrote|writes|says|said|reads|sent|texted|posted|this|following|{_KINDS_OF_TEXT})\b"
    r"[^.!?:\n]{0,30}:(?!\S)"
    r"|\bfrom the (?:perspective|point of view)|\bin (?:the )?first[- ]person"
    r"|\bin (?:my|the|this) (?:dream|story|novel|script)\b|\bi (?:dreamt|had a dream)\b"
    r"|\b(?:relevant|recalled|retrieved|stored|known) (?:memor|fact|context|record)|\bmemories:"
    r"|^dear \w|^-+ ?(?:forwarded|original) message|^(?:from|subject): ",
    _FLAGS,
)
_PLAYING = deferred(_ROLE_PLAY, _FLAGS)
_JOKE = deferred(r"\b(?:(?:just|only|i['’]?m|i am) (?:kidding|joking)|jk|said no one)\b|\s/s\b", _FLAGS)


def is_role_play(text: str) -> bool:
    """Whether a message sets up a game, in which "I" is a character."""
    return _PLAYING.search(_opening(text)) is not None


def without_marked(text: str) -> str:
    """A message less what is plainly not its writer's. It suits a reader that can judge the rest: an LLM."""
    return _QUOTED_SELF.sub("\n", _MARKED.sub("\n", text))


def without_blocks(text: str) -> str:
    return _BLOCK.sub("\n", _MARKED.sub("\n", text))


def own_words(text: str) -> str:
    """The start of a message, with a `GAP` or a line break wherever the words are not its writer's."""
    text = _opening(text)
    if _JOKE.search(text):
        return ""
    if frame := _FRAME.search(text):
        text = text[: frame.start()] + GAP
    return _QUOTATION.sub(_title_or_gap, _FOREIGN_LINE.sub("", text))


def _opening(text: str) -> str:
    text = without_blocks(text[:_MAX_SCANNED])
    if len(text) > MAX_CHARACTERS:
        return text[:MAX_CHARACTERS] + GAP
    return text


def _title_or_gap(quotation: re.Match[str]) -> str:
    """A title, a term or the name of a command is part of its sentence. Speech is not."""
    inner = quotation[0][1:-1]
    if len(inner.split()) <= _LONGEST_TITLE and not _SPEECH.search(inner):
        return quotation[0]
    if inner.rstrip().endswith((".", "!", "?")):
        return f"{GAP}."
    return GAP
