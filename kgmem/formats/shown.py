"""What assistants show their users through tool calls, and what users answer in tools' results."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from kgmem.formats.loose_json import as_list, as_object, decoded, objects_in
from kgmem.formats.reread import read_from, taken_out_of
from kgmem.records import Message
from kgmem.validation import clean

# Of an edit only the new words are taken: the earlier ones are in an earlier turn.
_SHOWN_ARGUMENTS = {
    "ExitPlanMode": ("plan",),
    "exit_plan_mode": ("plan",),
    "artifacts": ("title", "content", "new_str"),
    "create_file": ("file_text",),
    "str_replace": ("new_str",),
    "canmore.create_textdoc": ("name", "content"),
    "canmore.update_textdoc": ("replacement",),
    "canmore.comment_textdoc": ("comment",),
}
_QUESTION_TOOLS = ("AskUserQuestion", "request_user_input")
_CHOICE_ONLY = re.compile(r"\A(?:user_note: |\(notes only\)\Z)| \(Recommended\)\Z")
_REFUSAL = re.compile(
    r"The user doesn't want to proceed with this tool use\..{0,200}?, the user said:\s*"
    r"(?!\s|The user wants to clarify)(.+?)(?:\n\nNote: The user's next message.*)?",
    re.DOTALL,
)
_REPLY = re.compile(r"\s*<(send_user_message_question_reply)>(.*)</\1>\s*", re.DOTALL)


def with_documents(message: Message) -> list[Message]:
    """The message, then a turn for each plan, artifact or canvas that its calls put before the user."""
    documents = []
    for _, name, arguments in _calls(message):
        # The rest of Claude's files are its own scratch work.
        if name not in _SHOWN_ARGUMENTS or "/outputs/" not in str(arguments.get("path", "/outputs/")):
            continue
        texts: list[Any] = []
        for each in [arguments, *objects_in(arguments.get("updates") or arguments.get("comments"))]:
            texts += map(each.get, _SHOWN_ARGUMENTS[name])
        documents.append(("assistant", _joined(texts, "\n\n")))
    return [message, *taken_out_of(message, documents)]


class Dialogs:
    """Follows a log's messages, and gives the questions and answers that went through dialogs as turns."""

    def __init__(self) -> None:
        self._asked: dict[object, list[Mapping[str, Any]]] = {}

    def with_answers(self, message: Message, details: object = None) -> list[Message]:
        """`details` is what the log holds of a tool's result beside its text."""
        for call_id, name, arguments in _calls(message):
            if name in _QUESTION_TOOLS:
                self._asked[call_id] = objects_in(arguments.get("questions"))
        if message.role == "user" and (turns := _replies(message.text)):
            return [read_from(replace(message, role="system"), [message]), *taken_out_of(message, turns)]
        if message.role != "tool":
            return [message]
        questions = self._asked.pop(message.tool_call_id, [])
        if refusal := _REFUSAL.fullmatch(message.text):
            return [message, *taken_out_of(message, [("user", refusal[1].strip())])]
        return [message, *taken_out_of(message, _answers(questions, message.text, as_object(details)))]


def _answers(
    questions: list[Mapping[str, Any]], text: str, details: Mapping[str, Any]
) -> list[tuple[str, str]]:
    questions = questions or objects_in(details.get("questions"))
    if not questions:
        return []
    answers = as_object(details.get("answers") or _parsed(text).get("answers"))
    turns = []
    for question in questions:
        asked = str(question.get("question"))
        answer = answers.get(str(question.get("id"))) or answers.get(asked) or _quoted_answer(asked, text)
        if isinstance(answer, Mapping):
            answer = answer.get("answers")
        notes = as_object(as_object(details.get("annotations")).get(asked)).get("notes")
        said = []
        for part in (*as_list(answer), notes):
            if isinstance(part, str):
                said.append(_CHOICE_ONLY.sub("", part))
        turns.append(("assistant", _joined([question.get("question")])))
        if not question.get("isSecret"):
            turns.append(("user", _joined(said)))
    return [*turns, ("user", _joined([details.get("response")]))]


def _quoted_answer(question: str, text: str) -> str:
    """From the sentence that the model is given: "Which port?"="8080", "Which host?"="db". Go on."""
    _, _, rest = text.partition(f'"{question}"="')
    answer = re.match(r'(?s)(.*?)"(?:, "|\. [A-Z]| selected preview:| (?:user )?notes:|\.?\Z)', rest)
    return answer[1] if answer else ""


def _replies(text: str) -> list[tuple[str, str]]:
    """Codex's app sends the answers to its questions as JSON, in the user's name."""
    turns = []
    if reply := _REPLY.fullmatch(text):
        for pair in objects_in(decoded(reply[2])):
            turns += [("assistant", _joined([pair.get("question")])), ("user", _joined([pair.get("answer")]))]
    return turns


def _calls(message: Message) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    for call in message.tool_calls:
        function = as_object(call.get("function"))
        name = str(function.get("name"))
        if name in _SHOWN_ARGUMENTS or name in _QUESTION_TOOLS:
            yield str(call.get("id")), name, _parsed(function.get("arguments"))


def _parsed(text: object) -> Mapping[str, Any]:
    return as_object(decoded(text))


def _joined(texts: list[Any], between: str = "\n") -> str:
    kept = []
    for text in texts:
        if isinstance(text, str) and text.strip():
            kept.append(text.strip())
    return clean(between.join(kept))
