"""The commands, put together."""

from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from kgmem import KgmemError
from kgmem.interfaces.cli import (
    agent,
    api,
    beliefs,
    control,
    demo,
    evaluate,
    read_commands,
    server,
    serving,
    write_commands,
)
from kgmem.interfaces.cli.namespaces import or_project
from kgmem.interfaces.cli.options import FAILED
from kgmem.interfaces.cli.terminal import show, tell


class _Commands(TyperGroup):
    """Turns kgmem's errors into one line. Typer itself deals with Ctrl-C and closed pipes."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except KgmemError as error:
            tell(error, "Error", "red")
            raise typer.Exit(FAILED) from None


# Markup is off because Typer quotes the user's arguments in its messages, and plain tracebacks hide locals.
app = typer.Typer(
    cls=_Commands,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        show(f"kgmem {version('kgmem')}")
        raise typer.Exit


@app.callback()
def kgmem(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Long-term memory for AI agents, kept in Neo4j. Start with `kgmem demo`.

    kgmem runs a Neo4j of its own unless NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD name yours.
    """


app.command()(demo.demo)
app.command()(or_project(write_commands.ingest, stores=True))
app.command()(or_project(write_commands.extract))
app.command()(or_project(read_commands.context))
app.command()(or_project(read_commands.profile))
app.command()(or_project(read_commands.recall))
app.command()(or_project(read_commands.answer))
app.command()(or_project(beliefs.facts))
app.command("assert")(or_project(beliefs.assert_fact, stores=True))
app.command()(or_project(beliefs.retract))
app.command()(or_project(control.forget))
app.command()(or_project(control.export))
app.command()(or_project(control.restore, stores=True))
app.command()(control.reembed)
app.command()(or_project(control.status))
app.command()(or_project(serving.mcp, stores=True))
app.command()(or_project(serving.ui))
app.add_typer(api.app, name="api")
app.add_typer(agent.app, name="agent")
app.add_typer(server.app, name="server")
app.add_typer(evaluate.app, name="eval")
