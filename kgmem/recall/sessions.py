"""Which sessions a question means by "last time", "our first conversation" or "on Monday"."""

from collections.abc import Iterator, Sequence

from kgmem.recall.question import Question
from kgmem.store.search import SessionSpan
from kgmem.store.slices import Slice

MAX_SESSIONS = 20


def sessions_meant(question: Question, spans: Sequence[SessionSpan], said: Slice) -> Iterator[list[str]]:
    """The likeliest reading first. The next is for when the filters leave only small talk of it."""
    spans = [span for span in spans if _may_hold(span, said)]
    latest_first = [span.id for span in sorted(spans, key=lambda span: (span.end, span), reverse=True)]
    if "first_session" in question.intents:
        ids = [span.id for span in spans]
    elif "last_session" in question.intents:
        ids = [id for id in latest_first if id != question.current_session]
        if not ids and "left_off" in question.intents:
            ids = latest_first  # the only session there is has been taken up again
    else:
        yield latest_first[:MAX_SESSIONS]
        return
    for id in ids[:MAX_SESSIONS]:
        yield [id]


def _may_hold(span: SessionSpan, said: Slice) -> bool:
    if said.session_id not in (None, span.id) or (said.since and span.end < said.since.timestamp()):
        return False
    if said.moment and span.start > said.moment.timestamp():
        return False
    return not (said.until and span.start >= said.until.timestamp())
