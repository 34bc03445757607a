"""`kgmem ingest` and `kgmem extract`."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from kgmem import Extractor, InvalidInputError, LLMExtractor, Memory, Problem, Report
from kgmem.interfaces.cli import reports
from kgmem.interfaces.cli.namespaces import Sorter
from kgmem.interfaces.cli.options import ExtractorName, Json, Llm, Namespace
from kgmem.interfaces.cli.terminal import fields, print_json, progress

Skill = Annotated[Path | None, Option(metavar="FILE", help="LLM extractor: a system prompt of your own.")]
Dump = Annotated[Path | None, Option(metavar="FOLDER", help="LLM extractor: save every reply here.")]
Replay = Annotated[
    Path | None, Option(metavar="FOLDER", help="LLM extractor: read saved replies, and call no model.")
]
KnownFacts = Annotated[
    int | None, Option(metavar="N", help="LLM extractor: the most live facts to show it (120); 0 for none.")
]
MaxCalls = Annotated[int | None, Option(metavar="N", help="LLM extractor: stop after this many calls.")]
MaxTokens = Annotated[int | None, Option(metavar="N", help="LLM extractor: stop after this many tokens.")]


def ingest(
    paths: Annotated[
        list[str], Argument(metavar="PATH", help="Files, folders or export zips; - is standard input.")
    ],
    namespace: Annotated[
        str | None,
        Option("--namespace", "-n", metavar="NAME", help="Whose memory to use. [default: default]"),
    ] = None,
    format: Annotated[
        str | None, Option(metavar="NAME", help="Such as chat, csv or markdown. Default: told from content.")
    ] = None,
    conversation: Annotated[
        str | None, Option(metavar="NAME", help="Take only this conversation of a file that has several.")
    ] = None,
    per_conversation: Annotated[
        bool,
        Option(
            "--per-conversation",
            help="Put each LoCoMo or LongMemEval conversation in a namespace named after it. "
            "--namespace is then a prefix.",
        ),
    ] = False,
    per_user: Annotated[
        bool,
        Option(
            "--per-user",
            help="Put each user's records, as in mem0's, Graphiti's or Zep's data, in a namespace named by "
            "their id. --namespace is then a prefix.",
        ),
    ] = False,
    per_project: Annotated[
        bool, Option("--per-project", help="Put each coding agent's session in its project's namespace.")
    ] = False,
    columns: Annotated[
        list[str] | None,
        Option(
            metavar="FIELD=HEADER",
            help='Which column of a table is what, such as speaker="Sent By". Repeat it.',
        ),
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="Such as cp1251. Default: UTF-8, UTF-16 or cp1252, as fits.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Show how each file is understood, and store nothing.")
    ] = False,
    prune: Annotated[bool, Option("--prune", help="Drop documents whose files are gone.")] = False,
    mask_secrets: Annotated[bool, Option(help="Mask API keys and private keys.")] = True,
    extractor: ExtractorName = "rules",
    llm: Llm = None,
    skill: Skill = None,
    dump: Dump = None,
    replay: Replay = None,
    known_facts: KnownFacts = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    json: Json = False,
) -> None:
    """Import conversations and documents. Again, it writes only what changed."""
    if per_conversation + per_user + per_project > 1:
        raise InvalidInputError("Give one of --per-conversation, --per-user and --per-project.")
    if per_project and namespace is not None:
        raise InvalidInputError("--per-project chooses the namespaces; leave out --namespace and --project.")
    if per_conversation and (conversation is not None or "-" in paths):
        raise InvalidInputError(
            "--per-conversation reads files, all of each; leave out - and --conversation."
        )
    if not any(path == "-" or _exists(path) for path in paths):  # say so before Neo4j is started
        raise InvalidInputError(f"There is no file or folder {', '.join(map(repr, paths))}; check the path.")
    headers = _headers(columns or ())
    finder = _extractor(extractor, llm, skill, dump, replay, known_facts, max_calls, max_tokens)
    own = "default" if namespace is None else namespace
    jobs = (
        list(_each_conversation(paths, namespace))
        if per_conversation
        else [(p, conversation, own) for p in paths]
    )
    sorter = Sorter(per_project=per_project, prefix=namespace) if per_user or per_project else None
    done = []
    with Memory(extractor=finder) as memory, progress() as advance:
        for path, picked, name in jobs:
            handle = memory.for_namespace(name)
            try:
                report = handle.ingest(
                    sys.stdin.buffer if path == "-" else path,
                    format=format,
                    conversation=picked,
                    prune=prune,
                    dry_run=dry_run,
                    mask_secrets=mask_secrets,
                    encoding=encoding,
                    columns=headers,
                    namespace_of=sorter,
                    progress=advance,
                )
            except InvalidInputError as error:
                if len(jobs) == 1:
                    raise
                report = Report(rejected=(Problem(place=path, reason=str(error)),))
            done.append(report)
    total = sum(done, Report())
    namespaces = list(sorter.namespaces if sorter else dict.fromkeys(name for _, _, name in jobs))
    if json:
        print_json(fields(total) | {"namespaces": namespaces, "dry_run": dry_run})
    else:
        reports.show_stored(total, namespaces, dry_run=dry_run)
    raise Exit(reports.conclude(total))


def extract(
    namespace: Namespace = "default",
    redo: Annotated[bool, Option("--redo", help="Read every message again, not only pending ones.")] = False,
    extractor: ExtractorName = "rules",
    llm: Llm = None,
    skill: Skill = None,
    dump: Dump = None,
    replay: Replay = None,
    known_facts: KnownFacts = None,
    max_calls: MaxCalls = None,
    max_tokens: MaxTokens = None,
    json: Json = False,
) -> None:
    """Finish pending work. That is missing vectors, and messages not yet read for facts."""
    finder = _extractor(extractor, llm, skill, dump, replay, known_facts, max_calls, max_tokens)
    with Memory(namespace, extractor=finder) as memory, progress() as advance:
        report = memory.extract(redo=redo, progress=advance)
    if json:
        print_json(report)
    else:
        reports.show_extracted(report)
    raise Exit(reports.conclude(report))


def _headers(pairs: Sequence[str]) -> dict[str, str]:
    headers = {}
    for pair in pairs:
        field, equals, header = pair.partition("=")
        if not equals:
            raise InvalidInputError(f'--columns takes FIELD=HEADER, such as speaker="Sent By", not {pair!r}.')
        headers[field.strip()] = header.strip()
    return headers


def _exists(path: str) -> bool:
    try:
        return bool(path) and Path(path).expanduser().exists()
    except (OSError, RuntimeError):  # such as a name too long, which `ingest` explains
        return True


def _each_conversation(paths: Sequence[str], prefix: str | None) -> Iterator[tuple[str, str, str]]:
    from kgmem.formats import conversations

    for path in paths:
        if not (names := conversations(path)):
            raise InvalidInputError(
                f"{path} holds no LoCoMo or LongMemEval conversations; leave out --per-conversation."
            )
        yield from ((path, name, f"{prefix}-{name}" if prefix else name) for name in names)


def _extractor(
    name: str,
    llm: Sequence[str] | None,
    skill: Path | None,
    dump: Path | None,
    replay: Path | None,
    known_facts: int | None,
    max_calls: int | None,
    max_tokens: int | None,
) -> str | Extractor:
    if name != "llm":
        if any(given is not None for given in (llm, skill, dump, replay, known_facts, max_calls, max_tokens)):
            raise InvalidInputError("These options are the LLM extractor's; add --extractor llm.")
        return name
    return LLMExtractor(
        llm,
        skill=skill,
        dump=dump,
        replay=replay,
        max_calls=max_calls,
        max_tokens=max_tokens,
        **({} if known_facts is None else {"known_facts": known_facts}),
    )
