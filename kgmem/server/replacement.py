"""A new store made beside a folder's own, and the two renames that put it in that one's place."""

import shutil
from contextlib import suppress

from kgmem.server import supervisor
from kgmem.server.folder import Folder, read, write


class Replacement:
    """The caller holds the folder's control lock."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._path = folder.path / "rebuild"
        self._retired = self._path / "retired"
        self.new = Folder(self._path / "new")
        # Its ports are recorded where no client looks, so that none can write to it.
        self.old = Folder(folder.path)
        self.old.state = self._path / "state.json"

    def begin(self) -> None:
        self.new.create()
        write(self.new.password, read(self._folder.password))

    def commit(self) -> None:
        """Make the new store the one that `settle` keeps."""
        self._stop_servers()
        for log in self._folder.log.parent.iterdir():  # an error there may quote any text
            log.unlink()
        self._folder.data.rename(self._retired)

    def settle(self) -> None:
        """Leave one whole store, from wherever the work stopped: the new one if it was committed."""
        if not self._path.exists():
            return
        self._stop_servers()
        if self._retired.exists() and self.new.data.exists():
            self.new.data.rename(self._folder.data)
        with suppress(FileNotFoundError):
            shutil.rmtree(self._path)

    def _stop_servers(self) -> None:
        supervisor.stop(self.new.path)
        supervisor.stop(self.old.path)
