"""Other wordings of a query, from the LLM, for recall to search beside the original."""

import re
import threading

from kgmem.models.llm import Chat

MAX_REWORDINGS = 3
MAX_CHARACTERS = 300
TIME_LIMIT = 10.0
THINKING_TIME = 3  # a model that thinks first gets this many times as long

_SYSTEM = (
    "Reword the search query in three ways that keep its meaning, its names and its language. "
    "Write one a line, and nothing else. Do not answer it."
)
_LIST_MARK = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")


def reword(chat: Chat, query: str, time_limit: float = TIME_LIMIT) -> list[str]:
    """Up to three rewordings, or none if the model fails or takes over `time_limit` seconds."""
    messages = [{"role": "system", "content": _SYSTEM}, {"role": "user", "content": query}]
    lines: list[str] = []
    too_late = threading.Event()

    def ask() -> None:
        for reply in chat.attempts(messages, temperature=0, max_tokens=128):
            if too_late.is_set():
                return
            if not reply.problem:
                lines.extend(reply.text.splitlines())

    chat.warm_up()
    # A thread, since the caller's own function cannot be given a timeout.
    worker = threading.Thread(target=ask, name="kgmem-reword", daemon=True)
    worker.start()
    worker.join(time_limit)
    if chat.thinks:
        worker.join(time_limit * (THINKING_TIME - 1))
    too_late.set()

    wordings = {query.strip().casefold(): query}
    for line in list(lines):
        wording = _LIST_MARK.sub("", line).strip(" \t\"'“”*[],")
        is_frame = wording.endswith(":") or wording.startswith("```")
        if not is_frame and len(wording) <= MAX_CHARACTERS and any(map(str.isalnum, wording)):
            wordings.setdefault(wording.casefold(), wording)
    return list(wordings.values())[1 : MAX_REWORDINGS + 1]
