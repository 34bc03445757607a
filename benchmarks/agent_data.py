"""The invented projects of `benchmarks.agent`, as repositories and as each agent's transcripts."""

import json
import uuid
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml

DATA = Path(__file__).parent / "data"
FIRST_DAY = datetime(2026, 5, 4, 9, tzinfo=UTC)

Turn = Sequence[Any]  # the prompt, any steps, and the reply


def load(name: str = "agent_projects") -> dict[str, Any]:
    return dict(yaml.safe_load((DATA / f"{name}.yaml").read_text("utf-8")))


def write_project(folder: Path, name: str, project: dict[str, Any]) -> tuple[Path, dict[str, Path]]:
    """Gives the repository, and each conversation's id with its transcript."""
    root, logs = folder / "code" / name, folder / "logs" / name
    (root / ".git").mkdir(parents=True)
    (root / "src").mkdir()
    logs.mkdir(parents=True)
    transcripts = {}
    for number, turns in enumerate(project["conversations"]):
        session_id = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{name}/{number}"))
        began = FIRST_DAY + timedelta(days=2 * number)
        transcripts[session_id] = path = logs / f"{session_id}.jsonl"
        path.write_text(transcript(project["agent"], session_id, root, turns, began), encoding="utf-8")
    return root, transcripts


def transcript(agent: str, session_id: str, root: Path, turns: Sequence[Turn], began: datetime) -> str:
    """With more turns, it is the same text and then more."""
    records = (_claude_code if agent == "claude-code" else _codex)(session_id, root, turns)
    lines = []
    for number, record in enumerate(records):
        at = began + timedelta(seconds=20 * number)
        lines.append(json.dumps({"timestamp": at.isoformat()} | record) + "\n")
    return "".join(lines)


def _claude_code(session_id: str, root: Path, turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    said: list[tuple[str, Any]] = []
    for prompt, *steps, reply in turns:
        said.append(("user", prompt))
        for step in steps:
            call = {"type": "tool_use", "id": f"toolu_{len(said)}"}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": "Done."}
            if "edit" in step:
                call |= {"name": "Edit", "input": {"file_path": str(root / step["edit"])}}
            else:
                call |= {"name": "Bash", "input": {"command": step["run"]}}
            if "error" in step:
                result |= {"content": f"Exit code 1\n{step['error']}", "is_error": True}
            said += [("assistant", [call]), ("user", [result])]
        said.append(("assistant", [{"type": "text", "text": reply}]))
    place = {"sessionId": session_id, "cwd": str(root), "gitBranch": "main"}
    for number, (role, content) in enumerate(said):
        links = {"uuid": f"u{number}", "parentUuid": f"u{number - 1}" if number else None}
        yield {"type": role, "message": {"role": role, "content": content}} | links | place


def _codex(session_id: str, root: Path, turns: Sequence[Turn]) -> Iterator[dict[str, Any]]:
    yield {"type": "session_meta", "payload": {"id": session_id, "cwd": str(root), "git": {"branch": "main"}}}
    items: list[dict[str, Any]] = []
    for prompt, *steps, reply in turns:
        items.append({"type": "message", "role": "user", "content": [{"type": "input_text", "text": prompt}]})
        for step in steps:
            items += _codex_step(step, f"call_{len(items)}")
        content = [{"type": "output_text", "text": reply}]
        items.append({"type": "message", "role": "assistant", "content": content})
    for item in items:
        yield {"type": "response_item", "payload": item}


def _codex_step(step: dict[str, str], call_id: str) -> list[dict[str, Any]]:
    if "edit" in step:
        patch = f"*** Begin Patch\n*** Update File: {step['edit']}\n@@\n-a\n+b\n*** End Patch"
        call = {"type": "custom_tool_call", "name": "apply_patch", "input": patch}
    else:
        call = {"type": "function_call", "name": "shell_command"}
        call["arguments"] = json.dumps({"command": step["run"]})
    output = f"Exit code: {int('error' in step)}\nWall time: 1 seconds\nOutput:\n{step.get('error', 'Done.')}"
    return [
        call | {"call_id": call_id},
        {"type": f"{call['type']}_output", "call_id": call_id, "output": output},
    ]
