"""What the notes, the report and the archive have in common."""

from collections.abc import Mapping

from streamtext.archive.stamps import Stamp
from streamtext.outputs.document.builder import PageBuilder
from streamtext.outputs.document.page import Page
from streamtext.outputs.document.stills import Stills
from streamtext.outputs.output import Ending, Output
from streamtext.records import FrameResult, SourceInfo


class DocumentOutput(Output):
    """An output that takes each source as pages."""

    def __init__(self, stills: bool) -> None:
        self._stills = stills
        self.builders: dict[str, PageBuilder] = {}  # of the sources that are open

    def expect(self, batch: Mapping[str, Stamp]) -> None:
        """Called before `begin`, with all the sources that are planned for this output, by name."""

    def add_page(self, source: str, page: Page) -> None:
        raise NotImplementedError

    def begin(self, source: SourceInfo) -> None:
        self.builders[source.name] = PageBuilder(Stills() if self._stills else None)

    def write(self, result: FrameResult) -> None:
        for page in self.builders[result.source].add(result):
            self.add_page(result.source, page)

    def end(self, source: SourceInfo, ending: Ending) -> None:
        for page in self.builders.pop(source.name).finish(ending.lines):
            self.add_page(source.name, page)
