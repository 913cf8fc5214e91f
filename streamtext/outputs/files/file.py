"""The one way in which output files are created, written and replaced."""

import os
import stat
import sys
from contextlib import closing, suppress
from pathlib import Path

from streamtext.errors import OutputError
from streamtext.outputs.output import reported

if sys.platform != "win32":
    import fcntl


def exists_error(path: str | Path, resumable: bool = False) -> OutputError:
    advice = "--resume adds to it, and " if resumable else ""
    return OutputError(f"{path}: it exists; {advice}--force overwrites it")


class OutputFile:
    """Reserves a path at once, and changes nothing there until `commit`.

    After that each write goes straight to the operating system, so a killed process loses none.
    An old file is overwritten in place rather than renamed over, which keeps its links and
    permissions and lets `tail -f` go on following it.
    """

    def __init__(self, path: Path, force: bool, keep: bool = False) -> None:
        """Without `force` or `keep`, the file must not exist. `keep` adds to its contents."""
        self.path = path
        self._created = None if (force or keep) and path.exists() else Path(os.path.realpath(path))
        if self._created:
            self._created.parent.mkdir(parents=True, exist_ok=True)
            try:
                self._file = self._created.open("xb")
            except FileExistsError:
                raise exists_error(path) from None
        else:
            self._file = open(path, "wb", opener=_open_untruncated)  # noqa: SIM115
        self.regular = stat.S_ISREG(os.fstat(self._file.fileno()).st_mode)  # no pipe or device
        if self.regular and _is_locked_elsewhere(self._file.fileno()):
            self._file.close()
            raise OutputError(f"{path}: another run is writing it")
        self._held = b""  # written before the commit
        self._committed, self._replaced = False, keep
        if keep and self.regular:
            self._file.seek(0, os.SEEK_END)

    def commit(self) -> None:
        """Lets the first bytes that are written, or else `close`, replace the old contents."""
        if not self._committed:
            self._committed = True
            self.write(self._held)

    def write(self, data: bytes) -> None:
        """Appends to what this run has written."""
        if not self._committed:
            self._held += data
        elif data:
            if not self._replaced:
                self.rewrite(b"")
            self._file.write(data)
            self._file.flush()

    def rewrite(self, data: bytes, start: int = 0) -> None:
        """Replaces all from byte `start` on. A pipe cannot take back what it has been given."""
        if not self._committed:
            self._held = self._held[:start] + data
            return
        self._replaced = True
        if self.regular:
            self._file.seek(start)
        self._file.write(data)
        self._file.flush()
        if self.regular:
            self._file.truncate()

    def hand_over(self) -> Path:
        """Empties the file, unless it is kept, for a library that opens it by name."""
        self.commit()
        if not self._replaced:
            self.rewrite(b"")
        if sys.platform not in ("linux", "win32"):  # there our lock would shut out SQLite's
            with suppress(OSError):
                fcntl.flock(self._file, fcntl.LOCK_UN)
        return self.path

    def close(self) -> None:
        """Without a commit, an old file stays as it was and a new one is removed."""
        with self._file:
            if self._committed and not self._replaced:
                self.rewrite(b"")
        if self._created and not self._committed:
            self._created.unlink(missing_ok=True)


def save(path: Path, data: bytes, force: bool) -> None:
    """Writes a file whose contents are all known."""
    with reported(str(path)), closing(OutputFile(path, force)) as file:
        file.commit()
        file.rewrite(data)


def _open_untruncated(path: str, flags: int) -> int:
    return os.open(path, flags & ~os.O_TRUNC, 0o666)


def _is_locked_elsewhere(descriptor: int) -> bool:
    """Takes the lock if it is free. Windows is left out, as its locks shut out readers too."""
    if sys.platform != "win32":
        with suppress(OSError):  # some network file systems have no locks
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
    return False
