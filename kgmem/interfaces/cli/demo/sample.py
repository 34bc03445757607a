"""Five chats between Maya and her assistant, a page of her notes, and one mistake about her."""

from pathlib import Path

from kgmem import Fact, Memory, ModelError, Progress

NAMESPACE = "kgmem-demo"
FILES = Path(__file__).with_name("files")


def load(memory: Memory, progress: Progress | None = None) -> Fact:
    """Replace all that `memory`'s namespace holds with the sample, and return the retracted fact."""
    if memory.namespace in memory.namespaces():
        memory.forget(everything=True)
    memory.configure(user_name="Maya")
    report = memory.ingest(FILES, progress=progress)
    if problems := [*report.rejected, *report.errors]:
        raise ModelError(f"The sample could not be stored in full. {problems[0]}")
    # What an agent might conclude too soon.
    mistake = memory.assert_fact("Maya", "works_at", "Kestrel Robotics", valid_from="2025-09-01")
    return memory.retract(mistake.id, reason="It was only an interview; she said no.")
