"""`kgmem facts`, `kgmem assert` and `kgmem retract`."""

from typing import Annotated

from typer import Argument, Option

from kgmem import Fact, InvalidInputError, Memory
from kgmem.interfaces.cli import views
from kgmem.interfaces.cli.options import Json, Namespace
from kgmem.interfaces.cli.terminal import print_json, show, tell
from kgmem.records import FactKind, Undo


def facts(
    subject: Annotated[str | None, Argument(help="Only facts about this person or thing.")] = None,
    namespace: Namespace = "default",
    predicate: Annotated[str | None, Option(metavar="NAME", help="Only this one, such as lives_in.")] = None,
    kind: Annotated[FactKind | None, Option(help="Only facts of this kind.")] = None,
    as_of: Annotated[
        str | None, Option(metavar="TIME", help="What was true at this ISO date or time.")
    ] = None,
    known_at: Annotated[str | None, Option(metavar="TIME", help="What was believed at this time.")] = None,
    include_ended: Annotated[bool, Option("--include-ended", help="Also replaced and ended ones.")] = False,
    include_retracted: Annotated[bool, Option("--include-retracted", help="Also retracted ones.")] = False,
    history: Annotated[
        str | None, Option(metavar="FACT_ID", help="Show what came before and after this one, with sources.")
    ] = None,
    json: Json = False,
) -> None:
    """List beliefs, or show the history of one."""
    filters = (subject, predicate, kind, as_of, known_at, include_ended, include_retracted)
    if history is not None and any(filters):
        raise InvalidInputError("--history shows one fact's whole chain; leave out the filters.")
    with Memory(namespace) as memory:
        if history is not None:
            found = memory.history(history)
        else:
            found = memory.facts(
                subject,
                predicate=predicate,
                kind=kind,
                as_of=as_of,
                known_at=known_at,
                include_ended=include_ended,
                include_retracted=include_retracted,
            )
        if json:
            print_json({"facts": found})
        elif found:
            show(views.fact_table(found) if history is None else views.history_list(memory, found))
        else:
            tell(f"No facts found in the namespace {namespace}.")


def assert_fact(
    subject: Annotated[str, Argument(help='A name, or "I" for the user.')],
    predicate: Annotated[str, Argument(help="Such as lives_in, works_at or likes, or one of your own.")],
    value: Annotated[str, Argument(help="What is believed.")],
    namespace: Namespace = "default",
    valid_from: Annotated[
        str | None, Option(metavar="TIME", help="When it became true. Default: now.")
    ] = None,
    valid_to: Annotated[str | None, Option(metavar="TIME", help="When it stopped being true.")] = None,
    confidence: Annotated[float, Option(metavar="0..1", help="How sure it is.")] = 1.0,
    source: Annotated[
        list[str] | None, Option(metavar="ID", help="A message that says so. Repeatable.")
    ] = None,
    exclusive: Annotated[
        bool | None, Option(help="Whether a predicate of your own holds one value at a time.")
    ] = None,
    json: Json = False,
) -> None:
    """Add a belief. A new home, say, replaces the old one."""
    with Memory(namespace) as memory:
        fact = memory.assert_fact(
            subject,
            predicate,
            value,
            valid_from=valid_from,
            valid_to=valid_to,
            confidence=confidence,
            sources=source or (),
            exclusive=exclusive,
        )
        _show_change(memory, fact, json)


def retract(
    fact_id: Annotated[str, Argument(help="An id from `kgmem facts`.")],
    namespace: Namespace = "default",
    reason: Annotated[str | None, Option(metavar="TEXT", help="It never was true, and this is why.")] = None,
    ended: Annotated[bool, Option("--ended", help="It was true, and has stopped being so.")] = False,
    at: Annotated[str | None, Option(metavar="TIME", help="When it ended. Default: now.")] = None,
    undo: Annotated[bool, Option("--undo", help="Reinstate it after a retraction or an ending.")] = False,
    only: Annotated[
        Undo | None, Option(help="With --undo: which of the two, so that a retry is safe.")
    ] = None,
    json: Json = False,
) -> None:
    """Withdraw a belief, end it, or undo either. Its history is kept."""
    if (reason is not None) + ended + undo != 1:
        raise InvalidInputError("Give one of --reason TEXT (it never was true), --ended or --undo.")
    if at is not None and not ended:
        raise InvalidInputError("--at says when a fact ended; use it with --ended.")
    if only and not undo:
        raise InvalidInputError("--only says what to undo; use it with --undo.")
    with Memory(namespace) as memory:
        if reason is not None:
            fact = memory.retract(fact_id, reason=reason)
        elif ended:
            fact = memory.end_fact(fact_id, at=at)
        else:
            fact = memory.reinstate(fact_id, undo=only)
        _show_change(memory, fact, json)


def _show_change(memory: Memory, fact: Fact, json: bool) -> None:
    """A person sees the whole chain, since one change can close or reopen another belief."""
    if json:
        print_json(fact)
    else:
        show(views.fact_table(memory.history(fact.id)))
