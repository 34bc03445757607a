"""Instructions and a profile as the start of a prompt. A tight budget drops the least important."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, zip_longest

from kgmem.beliefs.events import is_statement
from kgmem.context.profile import Group, Line, in_groups
from kgmem.context.standing import Standing
from kgmem.recall.prompt import CLOSING, Start, day, labelled, one_line, outdated, voice
from kgmem.records import Fact
from kgmem.text.tokens import count_tokens

INSTRUCTIONS = "The user's standing instructions for your replies. Where two conflict, the later one holds.\n"

# The part that is always there takes at most so much of a budget, and leaves the rest to recall.
VITAL_SHARE = 1 / 2  # instructions, health and safety
PROFILE_SHARE = 1 / 5  # with less than this taken, other facts fill it up
LEAST_VITAL_TOKENS = 120  # of a smaller budget they may take all
_ANY_LABEL = "m100"


class _Page:
    """Takes instructions and lines one by one, while they fit."""

    def __init__(self, before: Start | None = None) -> None:
        self.instructions: list[Fact] = []
        self.lines: list[Line] = []
        self._before = before or Start()
        self._tokens = count_tokens(self._before.text + CLOSING)
        self._headings: set[str] = set()

    def fill(self, items: Iterable[Fact | Line], max_tokens: float) -> None:
        for item in items:
            if isinstance(item, Fact):
                if self._fits(INSTRUCTIONS, _instruction(_ANY_LABEL, item), max_tokens):
                    self.instructions.append(item)
            elif self._has_later_value(item) and self._fits(
                _heading(item.group),
                _line(_ANY_LABEL, item, {item.fact.updated_by: _ANY_LABEL}),
                max_tokens,
            ):
                self.lines.append(item)

    def start(self) -> Start:
        ids = dict(self._before.ids)
        labels: dict[str | None, str] = {id: label for label, id in ids.items()}

        def label(fact: Fact) -> str:
            labels[fact.id] = f"m{len(ids) + 1}"
            ids[labels[fact.id]] = fact.id
            return labels[fact.id]

        text = INSTRUCTIONS if self.instructions else ""
        for fact in reversed(self.instructions):
            text += _instruction(label(fact), fact)
        text += self._before.text
        for group, lines in in_groups(self.lines).items():
            text += _heading(group)
            for line in lines:
                text += _line(label(line.fact), line, labels)
        return Start(text, ids)

    def _has_later_value(self, line: Line) -> bool:
        later = line.fact.updated_by
        if not later or line.group is Group.HEALTH or later in self._before.ids.values():
            return True
        return any(each.fact.id == later for each in self.lines)

    def _fits(self, heading: str, text: str, max_tokens: float) -> bool:
        tokens = count_tokens(text if heading in self._headings else heading + text)
        if self._tokens + tokens > max_tokens:
            return False
        self._tokens += tokens
        self._headings.add(heading)
        return True


def profile_start(lines: Sequence[Line], max_tokens: int, before: Start | None = None) -> Start:
    page = _Page(before)
    page.fill(lines, max_tokens)
    return page.start()


def standing_start(standing: Standing, max_tokens: int) -> Start:
    """It has no plans or events, which would change it with every other turn."""
    health, others = [], []
    for line in standing.lines:
        if line.group is Group.HEALTH:
            health.append(line)
        elif line.is_lasting:
            others.append(line)
    page = _Page()
    # In turns, so that neither can crowd out the other.
    vital = filter(None, chain.from_iterable(zip_longest(health, standing.instructions)))
    page.fill(vital, max(max_tokens * VITAL_SHARE, min(max_tokens, LEAST_VITAL_TOKENS)))
    page.fill(others, max_tokens * PROFILE_SHARE)
    return page.start()


def _heading(group: Group) -> str:
    return f"# {group.value}\n"


def _instruction(label: str, fact: Fact) -> str:
    # The date also keeps a last "</" from joining the fence's opening.
    return labelled(label, f"{one_line(fact.value)} (said on {day(fact.valid_from or fact.asserted_at)})")


def _line(label: str, line: Line, labels: Mapping[str | None, str]) -> str:
    fact = line.fact
    text = one_line(fact.text)
    if is_statement(fact.predicate):
        text = voice(fact.subject) + text
    if fact.valid_from:
        how = "since" if line.has_start else "said on"
        text = f"({how} {day(fact.valid_from)}) {text}"
    if line.outdated_claims:
        text = f"({outdated(line.outdated_claims)}) {text}"
    elif fact.updated_by in labels and fact.updated_by:
        text = f"(earlier, see {labels[fact.updated_by]}) {text}"
    elif fact.updated_by:
        text = f"(earlier) {text}"
    return labelled(label, text)
