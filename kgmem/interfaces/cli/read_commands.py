"""`kgmem context`, `kgmem profile`, `kgmem recall` and `kgmem answer`."""

import json as jsonlib
from typing import Annotated, Any, Literal

from typer import Argument, Option

from kgmem import Context, InvalidInputError, Memory
from kgmem.interfaces.cli import views
from kgmem.interfaces.cli.options import Json, Llm, Namespace, Ranking, Shared
from kgmem.interfaces.cli.terminal import counted, inert, line, print_json, show, tell

Limit = Annotated[int, Option("--limit", "-k", metavar="N", help="The most hits to recall.")]
Scope = Annotated[
    Literal["all", "session", "knowledge"], Option(help="What was said, or facts and documents, or both.")
]
SessionId = Annotated[
    str | None, Option("--session-id", "--session", metavar="ID", help="Only this session.")
]
CurrentSession = Annotated[str | None, Option(metavar="ID", help="Favour this session.")]
Speaker = Annotated[str | None, Option(metavar="NAME", help="Only this speaker.")]
Since = Annotated[str | None, Option(metavar="TIME", help="Only from this ISO date or time on.")]
Until = Annotated[str | None, Option(metavar="TIME", help="Only before this time.")]
Where = Annotated[list[str] | None, Option(metavar="KEY=VALUE", help="Only with this metadata. Repeatable.")]
Exclude = Annotated[list[str] | None, Option(metavar="ID", help="Leave this item out. Repeatable.")]
AsOf = Annotated[str | None, Option(metavar="TIME", help="As things stood at this time.")]
Now = Annotated[str | None, Option(metavar="TIME", help='What "last week" is counted from.')]
MinScore = Annotated[float | None, Option(metavar="0..1", help="The lowest score to accept.")]
Expand = Annotated[bool, Option("--expand", help="Have the LLM reword the question too.")]
Budget = Annotated[int, Option(metavar="N", help="The most tokens to print.")]


def context(
    text: Annotated[str, Argument(help="The user's message that is about to be answered.")],
    namespace: Namespace = "default",
    shared: Shared = None,
    max_tokens: Budget = 1500,
    session_id: Annotated[
        str | None, Option("--session-id", "--session", metavar="ID", help="The conversation under way.")
    ] = None,
    now: Now = None,
    where: Where = None,
    ranking: Ranking = "fitted",
    json: Json = False,
) -> None:
    """Print what a model should know before it replies to a message."""
    metadata = _metadata(where)
    with Memory(namespace, shared=shared or (), ranking=ranking) as memory:
        prompt = memory.context(text, max_tokens=max_tokens, session_id=session_id, now=now, where=metadata)
    _print_prompt(prompt, json, f"The namespace {namespace} has nothing for this message.")


def profile(
    subject: Annotated[str | None, Argument(help="A name. Default: the user.")] = None,
    namespace: Namespace = "default",
    max_tokens: Budget = 500,
    json: Json = False,
) -> None:
    """Print what is believed of a person, the most important first."""
    with Memory(namespace) as memory:
        prompt = memory.profile(subject, max_tokens=max_tokens)
    _print_prompt(
        prompt, json, f"The namespace {namespace} has no facts about {subject or 'the user'} that fit."
    )


def recall(
    query: Annotated[str, Argument(help="A question, or a few words.")],
    namespace: Namespace = "default",
    shared: Shared = None,
    limit: Limit = 10,
    scope: Scope = "all",
    session_id: SessionId = None,
    current_session: CurrentSession = None,
    speaker: Speaker = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    exclude: Exclude = None,
    as_of: AsOf = None,
    now: Now = None,
    min_score: MinScore = None,
    ranking: Ranking = "fitted",
    expand: Expand = False,
    llm: Llm = None,
    explain: Annotated[bool, Option("--explain", help="Show why each hit came, and each stage.")] = False,
    context: Annotated[bool, Option("--context", help="Print the hits as prompt text.")] = False,
    max_tokens: Annotated[int | None, Option(metavar="N", help="The budget of --context.")] = None,
    json: Json = False,
) -> None:
    """Find the evidence for a question, best first."""
    if max_tokens is not None and not context:
        raise InvalidInputError("--max-tokens is the budget of --context; add that too.")
    if llm and not expand:
        raise InvalidInputError("recall uses --llm only to reword the question; add --expand.")
    if context and explain and not json:
        raise InvalidInputError("--context prints prompt text alone; leave out --explain, or add --json.")
    metadata = _metadata(where)
    with Memory(namespace, shared=shared or (), ranking=ranking, llm=llm) as memory:
        hits = memory.recall(
            query,
            limit=limit,
            scope=scope,
            session_id=session_id,
            current_session=current_session,
            speaker=speaker,
            since=since,
            until=until,
            where=metadata,
            exclude=exclude or (),
            as_of=as_of,
            now=now,
            min_score=min_score,
            expand=expand,
            explain=explain,
        )
    prompt = hits.context(max_tokens=max_tokens) if context else None
    if json:
        print_json({"hits": hits, "explanation": hits.explanation, "context": prompt})
        return
    if not hits:
        why = hits.explanation.why_empty if hits.explanation else "--explain says why."
        tell(f"Nothing found in the namespace {namespace}. {why}")
    elif prompt:
        print(inert(prompt.text), flush=True)
    else:
        show(views.hit_list(hits, namespace))
    if hits.explanation:
        show("", views.explanation_list(hits.explanation))


def answer(
    question: Annotated[str, Argument(help="What to ask.")],
    namespace: Namespace = "default",
    shared: Shared = None,
    llm: Llm = None,
    steps: Annotated[int, Option(metavar="N", help="The most look-ups to make.")] = 1,
    kind: Annotated[
        str | None, Option(metavar="NAME", help="Such as temporal or multi-hop. Default: from the question.")
    ] = None,
    temperature: Annotated[float, Option(metavar="T", help="The model's temperature.")] = 0,
    max_tokens: Annotated[int, Option(metavar="N", help="The most tokens in the model's reply.")] = 256,
    context_tokens: Annotated[int | None, Option(metavar="N", help="The budget for the evidence.")] = None,
    limit: Limit = 10,
    scope: Scope = "all",
    session_id: SessionId = None,
    current_session: CurrentSession = None,
    speaker: Speaker = None,
    since: Since = None,
    until: Until = None,
    where: Where = None,
    exclude: Exclude = None,
    as_of: AsOf = None,
    now: Now = None,
    min_score: MinScore = None,
    ranking: Ranking = "fitted",
    expand: Expand = False,
    json: Json = False,
) -> None:
    """Have an LLM answer a question from memory, with citations."""
    metadata = _metadata(where)
    with Memory(namespace, shared=shared or (), ranking=ranking, llm=llm) as memory:
        result = memory.answer(
            question,
            steps=steps,
            kind=kind,
            temperature=temperature,
            max_tokens=max_tokens,
            context_tokens=context_tokens,
            limit=limit,
            scope=scope,
            session_id=session_id,
            current_session=current_session,
            speaker=speaker,
            since=since,
            until=until,
            where=metadata,
            exclude=exclude or (),
            as_of=as_of,
            now=now,
            min_score=min_score,
            expand=expand,
        )
    if result.cut_off:
        tell("The answer was cut off; raise --max-tokens.", "Warning")
    if json:
        print_json(result)
        return
    show(result.text, "")
    for number, step in enumerate(result.path, 1):
        show(line(f"Step {number}: {step.query} → {step.note}", "dim"))
    if result.citations:
        show(views.hit_list(result.citations, namespace), "")
    usage, timings = result.usage, result.timings
    tokens = f"{usage.input_tokens:,} tokens in, {usage.output_tokens:,} out"
    times = f"search {timings.search_ms:,.0f} ms, answer {timings.answer_ms:,.0f} ms"
    show(views.dotted(counted(usage.calls, "call"), tokens, times))


def _print_prompt(prompt: Context, json: bool, if_empty: str) -> None:
    if json:
        print_json(prompt)
    elif prompt:
        print(inert(prompt.text), flush=True)
    else:
        tell(if_empty)


def _metadata(pairs: list[str] | None) -> dict[str, Any]:
    """`n=3` is a number and `n='"3"'` a string. What is not JSON is a string too."""
    metadata: dict[str, Any] = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key and equals) or key in metadata:
            raise InvalidInputError(f"--where takes KEY=VALUE, with each key once, not {pair!r}.")
        try:
            metadata[key] = jsonlib.loads(value, parse_constant=str)
        except (ValueError, RecursionError):
            metadata[key] = value
    return metadata
