"""A short record of what a coding agent did: each command, each changed file, and an error's first lines.

A record rests on one call and its result, and follows that result. So a log that grows only gains records.
"""

import re
import shlex
from collections.abc import Container, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from kgmem.formats.command_output import Outcome, error_lines, outcome_of
from kgmem.formats.loose_json import as_object, decoded
from kgmem.formats.reread import formerly, read_from
from kgmem.formats.secrets import mask_command
from kgmem.formats.sessions import qualify
from kgmem.records import Message
from kgmem.validation import clean

_MARK = {"record": "work"}
_LONGEST_LINE = 240
_MOST_FILES = 20
_READ_OF_A_LINE = 4_000  # enough to see the whole of a secret that begins in the part that is kept

_SHELLS = ("Bash", "PowerShell", "shell", "shell_command", "exec_command", "local_shell", "container.exec")
_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_POLLS = ("BashOutput", "write_stdin")  # they give more of a command's output
_PATCHED = re.compile(r"^\*\*\* (Add File|Update File|Delete File|Move to): (.+)$", re.MULTILINE)
_PATCH_VERBS = {
    "Add File": "Created",
    "Update File": "Changed",
    "Delete File": "Deleted",
    "Move to": "Created",
}
_HERE_DOCUMENT = re.compile(r"(<<-? ?['\"]?\w+['\"]?[^\n]*)\n.*", re.DOTALL)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*"|\d?>&\d|\d?> ?/dev/null""")
# Most of an agent's commands only look around, and would bury those that did something.
_LOOKS = re.compile(
    r"\s*(?:$|(?:ls|cat|head|tail|less|nl|wc|pwd|cd|echo|printf|tree|stat|file|which|grep|rg|fd|sort|uniq|cut"
    r"|jq|diff|sleep|true|env|printenv|kgmem|sed -n|find(?!.* -(?:delete|exec))|Get-\w+|Select-\w+"
    r"|git (?:--no-pager )?(?:status|diff|log|show|blame|grep|ls-files|rev-parse))(?:\s[^>]*)?$)"
)


class _Call(NamedTuple):
    holder: Message
    name: str
    arguments: Mapping[str, Any]


def is_work(message: Message) -> bool:
    return message.role == "assistant" and _MARK.items() <= message.metadata.items()


def record_ids(message: Message) -> list[str]:
    """The ids that records would have if they were made from this stored call or result."""
    call_ids = [message.tool_call_id, *(call.get("id") for call in message.tool_calls)]
    return [_record_id(message.session_id, str(call_id)) for call_id in call_ids if call_id]


def with_work(
    messages: Iterable[Message], session_id: str, folder: str | None, failed: Container[str] = ()
) -> Iterator[Message]:
    """`folder` is where the session began, and `failed` has the ids of the calls that the log marks so."""
    calls: dict[str, _Call] = {}
    told: set[str] = set()  # in this turn
    for message in messages:
        yield message
        if message.role == "user":
            told.clear()
        calls.update(_calls(message))
        call_id = message.tool_call_id
        if message.role != "tool" or not call_id or call_id not in calls:
            continue
        call = calls.pop(call_id)
        text = _account(call, outcome_of(message.text, marked_failed=call_id in failed), folder)
        if text and text not in told:
            told.add(text)
            id = _record_id(session_id, call_id)
            record = Message(text=clean(text), role="assistant", at=message.at, id=id, metadata=dict(_MARK))
            # If the call or its result was forgotten, its words must not return in this form.
            sources = [*(formerly(call.holder) or [call.holder]), *(formerly(message) or [message])]
            yield read_from(record, sources)


def _record_id(session_id: str, call_id: str) -> str:
    return qualify(session_id, f"{call_id}.work")


def _calls(message: Message) -> Iterator[tuple[str, _Call]]:
    for call in message.tool_calls:
        function = as_object(call.get("function"))
        given = function.get("arguments")
        arguments = as_object(decoded(given)) or {"input": given}  # a patch is sent as plain text
        yield str(call.get("id")), _Call(message, str(function.get("name")), arguments)


def _account(call: _Call, outcome: Outcome | None, folder: str | None) -> str:
    if outcome is None:
        return ""
    command = _command(call)
    if call.name in _EDITORS or call.name == "apply_patch" or "*** Begin Patch" in command:
        return "" if outcome.failed else _changes(call, command, folder)
    if command and not _only_looks(command):
        return _with_errors(f"Ran `{_shortened(_without_here_document(command), folder)}`", outcome, folder)
    if call.name in _POLLS and (outcome.failed or error_lines(outcome)):
        return _with_errors("Waited for a command", outcome, folder)
    if call.name.startswith("mcp__") and outcome.failed:
        return _with_errors(f"Called `{_shortened(call.name, None)}`", outcome, folder)
    return ""


def _command(call: _Call) -> str:
    command = call.arguments.get("command") or call.arguments.get("cmd")
    if call.name not in _SHELLS or not command:
        return ""
    if not isinstance(command, list):
        return str(command)
    words = list(map(str, command))
    is_script = len(words) >= 3 and words[-2].lower() in ("-c", "-lc", "-command")
    if is_script or words[0] == "apply_patch":
        return words[-1]
    return shlex.join(words)


def _without_here_document(command: str) -> str:
    return _HERE_DOCUMENT.sub(r"\1", command[:_READ_OF_A_LINE])


def _only_looks(command: str) -> bool:
    unquoted = _QUOTED.sub("", command[:_READ_OF_A_LINE])
    return all(map(_LOOKS.match, re.split(r"[|&;\n]", unquoted)))


def _changes(call: _Call, command: str, folder: str | None) -> str:
    path = call.arguments.get("file_path") or call.arguments.get("notebook_path")
    if isinstance(path, str):
        return f"Changed {_shortened(path, folder)}"
    patch = command or str(call.arguments.get("input") or call.arguments.get("patch"))
    lines = []
    for action, name in _PATCHED.findall(patch)[:_MOST_FILES]:
        lines.append(f"{_PATCH_VERBS[action]} {_shortened(name, folder)}")
    return "\n".join(lines)


def _with_errors(deed: str, outcome: Outcome, folder: str | None) -> str:
    lines = [_shortened(line, folder).replace("```", "'''") for line in error_lines(outcome)]
    if outcome.failed:
        deed += ", which failed"
    elif lines:
        deed += ", which printed"
    if not lines:
        return deed
    return "\n".join([f"{deed}:", "```", *lines, "```"])


def _shortened(text: str, folder: str | None) -> str:
    """Masked first, since a secret that is cut short loses the shape that it is known by."""
    text = " ".join(mask_command(text[:_READ_OF_A_LINE]).split())
    if folder and len(folder) > 1:
        text = re.sub(rf"(?<![\w/.-]){re.escape(folder)}[/\\](?=[\w.])", "", text)
    if len(text) > _LONGEST_LINE:
        return text[: _LONGEST_LINE - 1] + "…"
    return text
