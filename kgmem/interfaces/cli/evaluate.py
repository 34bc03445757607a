"""`kgmem eval`. Every command loads this file, so kgmem.evaluation is only imported on use."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer import Argument, Option

from kgmem import InvalidInputError, Memory
from kgmem.interfaces.cli import evaluate_views as views
from kgmem.interfaces.cli.options import INCOMPLETE, ExtractorName, Json, Llm, Ranking
from kgmem.interfaces.cli.terminal import counted, print_json, progress, show, tell
from kgmem.settings import home_dir

if TYPE_CHECKING:
    from kgmem.evaluation.jobs import Job
    from kgmem.evaluation.runs import Run

app = typer.Typer(no_args_is_help=True, help="Score recall and answers on labelled questions.")

BUDGET = 1_764

Data = Annotated[Path, Argument(help="LoCoMo, LongMemEval or your own questions: a file or a folder.")]
Conversations = Annotated[
    list[str] | None,
    Option("--conversation", metavar="NAME", help="Only this one, such as conv-26. Repeatable."),
]
Limit = Annotated[
    int | None, Option(min=1, help="Ask only this many questions, in the same mix of categories.")
]
Seed = Annotated[int, Option(help="Decides which questions --limit takes.")]
Out = Annotated[Path | None, Option(help="Where the results go. Default: runs/ in KGMEM_HOME.")]
Resume = Annotated[bool, Option("--resume", help="Go on with the run at --out, and ask its failures again.")]
K = Annotated[int, Option("-k", min=1, help="How many hits a question gets.")]
Scope = Annotated[Literal["all", "session", "knowledge"], Option(help="What recall searches.")]
MinScore = Annotated[float | None, Option(help="The floor on scores. Default: the ranking's own.")]
Delay = Annotated[float, Option(min=0, metavar="SECONDS", help="Wait this long between calls to a model.")]
Judge = Annotated[str | None, Option(metavar="MODEL", help="Also have this litellm model judge each answer.")]
Assignments = list[str] | None


@app.command()
def recall(
    data: Data,
    conversation: Conversations = None,
    k: K = 10,
    scope: Scope = "all",
    min_score: MinScore = None,
    budget: Annotated[
        int, Option(min=0, help="Also score a context of this many tokens; 0 skips it.")
    ] = BUDGET,
    ranking: Ranking = "fitted",
    extractor: ExtractorName = "rules",
    limit: Limit = None,
    seed: Seed = 0,
    out: Out = None,
    resume: Resume = False,
    json: Json = False,
) -> None:
    """Measure how much of each question's evidence recall finds."""
    from kgmem.evaluation.configuration import Client
    from kgmem.evaluation.retrieval import RecallSetup, evaluate_recall

    client = Client(ranking=ranking, extractor=extractor)
    setup = RecallSetup(k=k, scope=scope, min_score=min_score, budget=budget)
    corpora = _dataset(data, conversation)
    with _job(data, limit, seed, _out(out, "recall.jsonl", resume), resume) as job, client.open() as memory:
        run = evaluate_recall(memory, corpora, setup, client.labelled(job))
    _report(run, json)


@app.command()
def answers(
    data: Data,
    conversation: Conversations = None,
    llm: Llm = None,
    judge: Judge = None,
    k: K = 10,
    scope: Scope = "all",
    min_score: MinScore = None,
    budget: Annotated[int, Option(min=0, help="The most tokens of context that the reader gets.")] = BUDGET,
    steps: Annotated[int, Option(min=1, help="The most look-ups for one question.")] = 1,
    temperature: Annotated[float | None, Option(min=0, help="The reader's. Default: 0.")] = None,
    max_tokens: Annotated[int | None, Option(min=1, help="The longest reply. Default: 256.")] = None,
    gold_category: Annotated[
        bool, Option("--gold-category", help="Choose the reader's hint by the label. The report says so.")
    ] = False,
    ranking: Ranking = "fitted",
    extractor: ExtractorName = "rules",
    prompts: Annotated[
        Path | None, Option(help="Call no model: write the prompts here, as JSON Lines.")
    ] = None,
    replies: Annotated[Path | None, Option(help="Call no model: score the replies in this file.")] = None,
    delay: Delay = 0,
    limit: Limit = None,
    seed: Seed = 0,
    out: Out = None,
    resume: Resume = False,
    json: Json = False,
) -> None:
    """Answer each question with an LLM, and score the answers."""
    from kgmem.evaluation.answering import AnswerSetup
    from kgmem.evaluation.configuration import Client, Configuration, Sampling
    from kgmem.evaluation.readers import FileReader

    client = Client(ranking=ranking, extractor=extractor, llm=",".join(llm) if llm else None)
    setup = AnswerSetup(
        k=k, scope=scope, min_score=min_score, budget=budget, steps=steps, gold_category=gold_category
    )
    configuration = Configuration(
        client, setup, Sampling(temperature=temperature or 0, max_tokens=max_tokens or 256)
    )
    only_prompts = prompts and not replies
    if only_prompts and (judge or delay or out or resume):
        raise InvalidInputError("Nothing is scored yet; keep --judge, --delay and --out for --replies.")
    files = None
    if prompts or replies:
        if temperature is not None or max_tokens is not None:
            raise InvalidInputError(
                "No model is called here; set temperature and max_tokens where yours runs."
            )
        files = FileReader(client.llm or "replies from a file", prompts=prompts, replies=replies)
    reader = files or configuration.model_reader(delay)
    corpora = _dataset(data, conversation)
    saved = None if only_prompts else _out(out, "answers.jsonl", resume)
    with _job(data, limit, seed, saved, resume, lines=not (json or prompts)) as job:
        run = configuration.run(reader, corpora, job)
    if files and (files.written or only_prompts):
        if json:
            print_json({"prompts": files.written, "file": str(prompts)})
        else:
            show(f"Wrote {counted(files.written, 'prompt')} to {prompts}. Score the replies with --replies.")
        return
    _judge([run], judge, delay)
    _report(run, json)


@app.command()
def ab(
    data: Data,
    a: Annotated[
        Assignments, Option("-a", metavar="NAME=VALUE", help="A setting of side A. Repeatable.")
    ] = None,
    b: Annotated[
        Assignments, Option("-b", metavar="NAME=VALUE", help="A setting of side B. Repeatable.")
    ] = None,
    both: Annotated[Assignments, Option(metavar="NAME=VALUE", help="A setting of both. Repeatable.")] = None,
    repeats: Annotated[int, Option(min=1, max=100, help="Runs of each side; their spread is the noise.")] = 3,
    conversation: Conversations = None,
    judge: Judge = None,
    delay: Delay = 0,
    limit: Limit = None,
    seed: Seed = 0,
    out: Out = None,
    resume: Resume = False,
    json: Json = False,
) -> None:
    """Compare the answers of two configurations, such as -a extractor=rules -b extractor=llm.

    The names are those of `kgmem eval answers`: llm, extractor, ranking, k, scope, min-score, budget, steps,
    temperature, max-tokens and gold-category.
    """
    from kgmem.evaluation.configuration import Configuration, run_both

    first = Configuration.parse([*(both or ()), *(a or ())])
    second = Configuration.parse([*(both or ()), *(b or ())])
    corpora, folder = _dataset(data, conversation), _out(out, "ab", resume)
    with _job(data, limit, seed, folder, resume) as job:
        runs_a, runs_b = run_both(first, second, corpora, job, repeats, delay)
    _judge([*runs_a, *runs_b], judge, delay)
    _report_comparison(runs_a, runs_b, json)
    _exit_if_unfinished([*runs_a, *runs_b])


@app.command()
def regrade(
    run: Annotated[Path, Argument(help="A saved run.")],
    data: Annotated[Path | None, Option(help="Take the labels from this data set, not from the run.")] = None,
    judge: Judge = None,
    delay: Delay = 0,
    json: Json = False,
) -> None:
    """Score a saved run again. It needs no database, and no model but for --judge."""
    from kgmem.evaluation import runs

    if data and judge:
        raise InvalidInputError(
            "Verdicts are saved with the run's own labels; give --data or --judge, not both."
        )
    saved = runs.load(run)
    if data:
        saved = runs.relabelled(saved, _dataset(data, None))
    _judge([saved], judge, delay)
    if saved.header.kind == "answers" and not json:
        show(*map(views.answer_line, saved.results))
    _report(saved, json)


@app.command()
def compare(
    a: Annotated[Path, Argument(help="A saved run, or a folder of runs that repeat one configuration.")],
    b: Annotated[Path, Argument(help="The same, for the other configuration.")],
    json: Json = False,
) -> None:
    """Compare saved runs question by question. A difference inside the noise is called no difference."""
    from kgmem.evaluation.runs import load_repeats

    _report_comparison(load_repeats(a), load_repeats(b), json)


@app.command()
def fit(
    data: Annotated[list[Path], Argument(help="One or more data sets, as for `kgmem eval recall`.")],
    out: Annotated[Path, Option(help="The weights file to write, for --ranking.")],
    extractor: ExtractorName = "rules",
    json: Json = False,
) -> None:
    """Fit the ranking's weights to labelled questions."""
    from kgmem.evaluation.configuration import Client
    from kgmem.evaluation.fitting import refit

    datasets = [_dataset(path, None) for path in data]
    with progress() as advance, Client(extractor=extractor).open() as memory:
        ranking = refit(memory, datasets, out, advance)
    if json:
        print_json({"file": str(out), "weights": dict(ranking.weights)})
    else:
        show(f"Wrote {counted(len(ranking.weights), 'weight')} to {out}. Score them on other questions.")


@app.command()
def clean(json: Json = False) -> None:
    """Erase the namespaces that evaluations made. Saved runs stay."""
    from kgmem.evaluation import namespaces

    with Memory() as memory:
        erased = namespaces.clean(memory)
    if json:
        print_json({"erased": erased})
    else:
        show(f"Erased {counted(len(erased), 'namespace')}.")


def _dataset(path: Path, names: Sequence[str] | None) -> Any:
    from kgmem.evaluation.datasets import Dataset

    dataset = Dataset(path, names or ())
    next(iter(dataset))  # so that a wrong path or name is refused before a server starts
    return dataset


def _out(out: Path | None, name: str, resume: bool) -> Path:
    if resume and not out:
        raise InvalidInputError("--resume needs the run to go on with; give it as --out.")
    return out or home_dir() / "runs" / f"{datetime.now(UTC):%Y%m%d-%H%M%S-%f}-{name}"


@contextmanager
def _job(
    data: Path, limit: int | None, seed: int, out: Path | None, resume: bool, *, lines: bool = False
) -> Iterator["Job"]:
    """With `lines`, each answer is printed as it comes, in place of a bar for the questions."""
    from kgmem.evaluation.jobs import Job

    untold = [f"Saving to {out}"] if out else []  # held back, so that a refusal is the only line
    with ExitStack() as bar:
        advance = bar.enter_context(progress())

        def on_result(result: Any) -> None:
            if untold:
                tell(untold.pop())
            if lines:
                bar.close()
                show(views.answer_line(result))

        yield Job(
            limit=limit,
            seed=seed,
            out=out,
            resume=resume,
            labels={"data": data.resolve().name},
            progress=advance,
            on_result=on_result,
        )


def _judge(runs: Sequence["Run[Any]"], model: str | None, delay: float) -> None:
    from kgmem.evaluation.judge import judge
    from kgmem.evaluation.readers import ModelReader
    from kgmem.models.llm import Chat

    if model is None:
        return
    if runs[0].header.kind != "answers":
        raise InvalidInputError("A run of recall has no answers to judge; leave out --judge.")
    reader = ModelReader(Chat(model), delay=delay)
    with progress() as advance:
        for run in runs:
            judge(run, reader, advance)


def _report(run: "Run[Any]", json: bool) -> None:
    from kgmem.evaluation.summaries import summarise

    summary = summarise(run)
    if json:
        print_json(summary)
    else:
        show(*views.summary(summary))
    _exit_if_unfinished([run])


def _report_comparison(a: Sequence["Run[Any]"], b: Sequence["Run[Any]"], json: bool) -> None:
    from kgmem.evaluation import comparison

    compared = comparison.compare(a, b)
    if json:
        print_json(compared)
    else:
        show(*views.comparison(compared))


def _exit_if_unfinished(runs: Sequence["Run[Any]"]) -> None:
    if not all(run.finished for run in runs):
        raise typer.Exit(INCOMPLETE)
