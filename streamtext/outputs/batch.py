"""The sources of one run, and what earlier runs have done of them: `--resume`."""

import os
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from streamtext.archive.stamps import Stamp, file_version
from streamtext.errors import OutputError, SettingsError
from streamtext.outputs.files.archive import finished_in
from streamtext.outputs.journal import Journal
from streamtext.outputs.targets import Target
from streamtext.records import SourceInfo


class Member(NamedTuple):
    name: str
    short_name: str  # for `{name}`
    stamp: Stamp


class Batch:
    def __init__(
        self,
        members: Sequence[Member],
        targets: Sequence[Target],
        began: datetime,
        resuming: bool = False,
    ) -> None:
        self.resuming = resuming
        self.finished: set[str] = set()  # the names of the sources that need not be read
        self.reusable: set[str] = set()  # files that exist and need no --force
        self._members, self._targets, self._began = members, targets, began
        self._stamps = {member.name: member.stamp for member in members}
        self._by_short_name = {member.short_name: member for member in members}
        self._journal = Journal(warn=resuming)

    def stamps(self, short_name: str | None = None) -> dict[str, Stamp]:
        """By name: those of all the sources, or of one."""
        if short_name is None:
            return self._stamps
        member = self._by_short_name.get(short_name)
        return {member.name: member.stamp} if member else {}

    def record(self, target: Target, place: str, source: SourceInfo, finished: bool) -> None:
        """Notes that a source's own file has been begun or finished."""
        own_file = target.is_file and target.per_source and not target.kind.resumable
        if own_file and not source.live and source.name in self._stamps:
            self._journal.record(place, self._stamps[source.name], finished)

    def find_finished(self, force: bool) -> None:
        """A source is finished if every output file has it whole."""
        files = [target for target in self._targets if target.is_file]
        for target in files:
            if not (target.per_source or target.kind.resumable):
                raise SettingsError(
                    f"{target.template}: --resume cannot add to it; use {{name}} or a .db"
                )
        if not files:
            raise SettingsError("--resume needs a .db output, or one with {name} in it")
        self.finished = set.intersection(*(self._finished_in(target) for target in files))
        for target in files:
            if not target.kind.resumable:
                self._claim_own_files(target, force)

    def _places(self, target: Target) -> dict[str, dict[str, Stamp]]:
        """Its files that exist, with the sources that go into each."""
        places: dict[str, dict[str, Stamp]] = defaultdict(dict)
        for name, short_name, stamp in self._members:
            places[target.place(short_name, self._began)][name] = stamp
        return {place: stamps for place, stamps in places.items() if os.path.isfile(place)}

    def _finished_in(self, target: Target) -> set[str]:
        finished: set[str] = set()
        for place, stamps in self._places(target).items():
            if target.kind.resumable:
                finished |= finished_in(Path(place), stamps)
                self.reusable.add(place)
            elif (written := self._journal.look_up(place)) and written.finished_as:
                finished |= {
                    name
                    for name, stamp in stamps.items()
                    if stamp.place == written.source.place
                    and stamp.is_unchanged_since(written.source)
                }
        return finished

    def _claim_own_files(self, target: Target, force: bool) -> None:
        """Only a file that was written from one of these sources, and not edited, is replaced."""
        sources = {stamp.place for stamp in self._stamps.values()}
        for place, stamps in self._places(target).items():
            written = self._journal.look_up(place)
            if not (force or stamps.keys() <= self.finished):
                if not (written and written.source.place in sources):
                    cause = "it exists, and is not known to be from these sources"
                    raise OutputError(f"{place}: {cause}; --force overwrites it")
                if written.finished_as not in (None, file_version(place)):
                    raise OutputError(f"{place}: it has been edited; --force overwrites it")
            self.reusable.add(place)

    def close(self) -> None:
        self._journal.close()
