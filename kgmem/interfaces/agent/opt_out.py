"""A project's way of saying that it is not to be remembered."""

import os
from pathlib import Path

from kgmem.interfaces.agent.projects import Project

MARKER = ".kgmem-off"


def is_off(project: Project, folder: Path | None = None) -> bool:
    """Whether the marker is in or above the project's root, or the folder, which may be in a worktree."""
    for start in (project.root, folder or project.root):
        for place in (start, *start.parents):
            if os.path.lexists(place / MARKER):
                return True
    return False
