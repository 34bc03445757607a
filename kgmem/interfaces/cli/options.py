"""The options and exit codes that several commands share."""

from typing import Annotated, Literal

from typer import Option

FAILED = 1
INCOMPLETE = 3  # some of the work was done; 2 is a mistake on the command line

Namespace = Annotated[str, Option("--namespace", "-n", metavar="NAME", help="Whose memory to use.")]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Shared = Annotated[
    list[str] | None,
    Option("--shared", metavar="NAME", help="Also read this namespace's facts and documents. Repeatable."),
]
Ranking = Annotated[str, Option("--ranking", metavar="NAME|FILE", help="fitted, rrf or a weights file.")]
Llm = Annotated[
    list[str] | None,
    Option("--llm", metavar="MODEL", help="A litellm model; repeat it for fallbacks. Default: KGMEM_LLM."),
]
ExtractorName = Annotated[Literal["rules", "llm", "none"], Option("--extractor", help="What finds facts.")]
