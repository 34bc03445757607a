"""A namespace's side of the graph, on which the store's typed modules run their statements."""

from collections.abc import Callable
from typing import Any, TypeAlias

from kgmem.store.statements import statement

Row: TypeAlias = dict[str, Any]
Run: TypeAlias = Callable[[str, Row], list[Row]]


class Graph:
    """One namespace's side of the graph, inside a transaction or out of one."""

    def __init__(self, run: Run, namespace: str, generation: int) -> None:
        self._run = run
        self.namespace = namespace
        self.generation = generation

    def __call__(self, name: str, /, **parameters: Any) -> list[Row]:
        """Run a named statement, which gets the namespace as `$ns` and the embedder's `{{generation}}`."""
        return self._run(statement(name, generation=self.generation), {"ns": self.namespace, **parameters})

    def of_generation(self, generation: int) -> "Graph":
        """The same graph, with statements that name another embedder's vectors."""
        return Graph(self._run, self.namespace, generation)

    def column(self, name: str, /, **parameters: Any) -> list[Any]:
        """The values of a statement that returns one column."""
        return [value for row in self(name, **parameters) for value in row.values()]
