"""What a coding agent's tool gave back: whether it failed, and the lines that say why."""

import re
from itertools import islice
from typing import NamedTuple

from kgmem.formats.loose_json import as_object, decoded

_MOST_LINES = 3
_READ_OF_A_LINE = 300

_NEVER_RAN = re.compile(
    r"\s*(?:The user doesn't want to|<tool_use_error>|Permission (?:to use|for this)|\[Request interrupted"
    r"|Claude requested permissions|PreToolUse:|apply_patch verification failed|aborted(?: by user|\Z)"
    r"|(?:exec command|patch) rejected)"
)
# Claude Code's opens with the first alone. Codex's ends with "Output:".
_HEADER = re.compile(
    r"(?:(?:Error: )?Exit code|Chunk ID|Wall time|Process (?:exited|running) with|Total output lines"
    r"|Original token count)\b[^\n]*\n?|Output:\n?"
)
_EXIT_CODE = re.compile(r"(?:Exit code:?|exited with code) (-?\d+)")
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
# These forms are errors whatever the exit code, which a pipe into `tail` hides.
_ERROR = re.compile(
    r"^(?:E\s+)?[\w.$]*(?:Error|Exception|Violation)(?: \[\w+\])?:|^E {2,}\S|^(?:\w+\.)+[A-Z]\w+: "
    r"|(?:^|: |\] | - )(?i:(?:fatal )?error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?:|^(?:--- )?FAIL(?:ED)?\b"
    r"|^(?:DETAIL|Caused by):|^npm (?:ERR!|error)|^\[?ERROR\b| panicked at |^Exception in thread"
)
_TROUBLE = re.compile(
    r"(?i)error|exception|fail|denied|refused|not found|no such|cannot|can't|unable|invalid|timed out|violat"
)
# A traceback quotes the code that raised, and a test runner draws rules around its headings.
_NOT_A_MESSAGE = re.compile(
    r"""[>=_-]{3}|>|(?:raise|except|throw|catch|def|at|File|if|return|import|from) """
)


class Outcome(NamedTuple):
    failed: bool
    output: str


def outcome_of(result: str, *, marked_failed: bool) -> Outcome | None:
    """None for a call that was refused or malformed."""
    if _NEVER_RAN.match(result):
        return None
    if result.startswith('{"output"') and (wrapped := as_object(decoded(result))):
        code = as_object(wrapped.get("metadata")).get("exit_code")
        return Outcome(bool(code), str(wrapped["output"]))
    start = 0
    while header := _HEADER.match(result, start):
        start = header.end()
    exited = _EXIT_CODE.search(result, 0, start)
    return Outcome(marked_failed or (exited is not None and exited[1] != "0"), result[start:])


def error_lines(outcome: Outcome) -> list[str]:
    """The first that name an error, wherever they stand: a traceback's is its last."""
    lines = dict.fromkeys(line.strip() for line in _COLOUR.sub("", outcome.output).splitlines())
    lines.pop("", None)
    errors = (line for line in lines if _ERROR.search(line, 0, _READ_OF_A_LINE))
    found = list(islice(errors, _MOST_LINES))
    if found or not outcome.failed:
        return found
    for line in lines:
        if _TROUBLE.search(line, 0, _READ_OF_A_LINE) and not _NOT_A_MESSAGE.match(line):
            found.append(line)
    return (found or list(lines))[:_MOST_LINES]
