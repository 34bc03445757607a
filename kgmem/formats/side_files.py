"""The files that coding agents keep beside their logs. They look like notes or chats, and are neither."""

import re

_SESSION = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_TOOL_OUTPUT = "It is a tool's output, which a coding agent saved beside its log."
_SUBAGENT = "It is a subagent's log: agents talking to each other."
_PROMPTS = "It repeats the prompts in a coding agent's session logs."
_HOUSEKEEPING = "It is one of a coding agent's own working files."

_CLAUDE_CODE = (
    "backups|cache|debug|file-history|ide|paste-cache|plugins|session-env|sessions|shell-snapshots|skills"
    "|statsig|tasks|telemetry|todos"
)
_CODEX = "cache|log|plugins|rules|shell_snapshots|skills|tmp|vendor_imports|worktrees"

# Anyone may call a folder "tool-results", so each pattern also needs something that only the agent writes.
_REASONS = (
    (rf"(?:{_SESSION}|\.claude/projects/.+)/tool-results/.+|tool-results/(?:toolu_|mcp-)[^/]+", _TOOL_OUTPUT),
    (rf"(?:{_SESSION}|\.claude/projects/.+)/subagents/.+|subagents/agent-[^/]+\.jsonl?", _SUBAGENT),
    (r"\.(?:claude|codex)/history\.jsonl", _PROMPTS),
    (rf"{_SESSION}/(?:session-memory|workflows|remote-agents)/.+", _HOUSEKEEPING),
    (rf"\.claude/(?:{_CLAUDE_CODE})/.+|\.codex/(?:{_CODEX})/.+", _HOUSEKEEPING),
    (r"\.(?:claude|codex)/[^/]+\.json|sessions-index\.json|\.codex/session_index\.jsonl", _HOUSEKEEPING),
)


def why_nobodys_words(path: str) -> str | None:
    """Why the file at this full path is not imported with its folder. None for any other file."""
    path = path.replace("\\", "/")
    for pattern, reason in _REASONS:
        if re.search(rf"(?:^|/)(?:{pattern})\Z", path):
            return reason
    return None
