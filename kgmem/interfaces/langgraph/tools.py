"""Tools that a model may call. Their docstrings are what it reads."""

from langchain_core.tools import BaseTool, tool

from kgmem import Memory
from kgmem.interfaces.langgraph.runs import Runs, session_of

RECALLED_ITEMS = 60


def memory_tools(memory: Memory, *, namespace: str = "{user_id}", max_tokens: int = 1500) -> list[BaseTool]:
    """The tools `recall` and `remember`. The run's configuration says whose memory, never the model."""
    runs = Runs(memory, namespace)

    @tool
    def recall(query: str) -> str:
        """Search your memory of earlier conversations with this user. A whole question works better than
        keywords. Use it before you say that you do not know something about them."""
        hits = runs.memory().recall(query, limit=RECALLED_ITEMS)
        return hits.context(max_tokens=max_tokens).text or "Nothing relevant is stored."

    @tool
    def remember(text: str) -> str:
        """Store something for later conversations, in the user's own first-person words ("I moved to
        Ghent"). Leave out small talk, passwords and keys."""
        # A model chose these words, perhaps after reading a page that someone planted.
        runs.memory().add(text, session_id=session_of(()), trusted=False)
        return "Stored."

    return [recall, remember]
