"""A source's text in order, with times: as plain text, or as Markdown with pictures."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from streamtext.outputs.document.outline import Outline, Section
from streamtext.outputs.document.output import DocumentOutput
from streamtext.outputs.document.page import Page
from streamtext.outputs.files.file import OutputFile
from streamtext.outputs.output import Ending
from streamtext.outputs.wording import printable, timecode
from streamtext.records import SourceInfo

REMARKS = {
    "truncated": "The source broke off before its end.",
    "failed": "The source could not be read.",
    "stopped": "The run was stopped here.",
}
# What CommonMark or its common dialects would take for markup, a link or a formula.
MARKUP = re.compile(r"[\\`*_\[\]<>&#|~$^{@]|^[-+=:]|=(?==)|%(?=%)|:(?=//)|(?<=www)\.", re.M)


def inert_markdown(text: str) -> str:
    return re.sub(r"(?m)^(\d+)([.)])(?=\s|$)", r"\1\\\2", MARKUP.sub(r"\\\g<0>", text))


def is_notes_picture(path: str) -> bool:
    """Whether notes wrote it. A run on their folder must not take it for a source."""
    return bool(re.search(r"-pictures[/\\][0-9a-f]{16}\.jpg$", path))


class _Page(NamedTuple):
    when: str  # empty for a picture
    texts: tuple[str, ...]  # of its passages
    headings: tuple[bool, ...]
    picture: Path | None


@dataclass
class _Draft:
    """A source that is still being read."""

    source: SourceInfo
    outline: Outline = field(default_factory=Outline)
    pages: list[_Page] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)  # one for each page, as they came
    written: int = 0  # how many of those are in the file


class Notes(DocumentOutput):
    """Pages are appended as they end. When their source ends they are rewritten in order."""

    def __init__(self, file: OutputFile) -> None:
        self._markdown = file.path.suffix.lower() == ".md"
        super().__init__(stills=self._markdown)
        self._file = file
        self._folder = file.path.with_name(f"{file.path.stem}-pictures")
        self._drafts: dict[str, _Draft] = {}
        self._final_size = 0  # of the part of the file that is not rewritten again
        self._titled: str | None = None  # the source whose draft the file ends with
        self._unused: set[Path] = set()  # pictures that this run made and no final text shows

    def begin(self, source: SourceInfo) -> None:
        super().begin(source)
        self._drafts[source.name] = _Draft(source)

    def add_page(self, source: str, page: Page) -> None:
        draft, still = self._drafts[source], page.entries[0].still
        if page.epoch:
            when = f"{(page.epoch + timedelta(seconds=page.start)).astimezone():%Y-%m-%d %H:%M:%S}"
        else:
            when = "" if draft.source.still else timecode(page.start).partition(".")[0]
        picture = self._save(still.jpeg) if still and still.whole and not page.scrolling else None
        texts, headings = zip(*((p.text, p.heading) for p in page.passages), strict=True)
        draft.pages.append(_Page(when, texts, headings, picture))
        draft.sections.append(draft.outline.add(page))

    def _save(self, jpeg: bytes) -> Path:
        """A picture is named after its contents, so it never replaces a different one."""
        path = self._folder / f"{hashlib.sha256(jpeg).hexdigest()[:16]}.jpg"
        self._folder.mkdir(exist_ok=True)
        if not path.exists():
            self._unused.add(path)
        path.write_bytes(jpeg)
        return path

    def flush(self) -> None:
        for name, draft in self._drafts.items() if self._file.regular else ():
            if sections := draft.sections[draft.written :]:
                title = [self._title(name)] if name != self._titled else []
                self._file.write(_encoded([*title, *self._blocks(draft, sections)]))
                draft.written, self._titled = len(draft.sections), name

    def end(self, source: SourceInfo, ending: Ending) -> None:
        super().end(source, ending)
        draft = self._drafts.pop(source.name)
        sections = draft.outline.sections()
        remark = REMARKS.get(ending.status, "" if sections else "No text was found.")
        remarks = [f"*{remark}*" if self._markdown else f"({remark})"] if remark else []
        text = _encoded([self._title(source.name), *self._blocks(draft, sections), *remarks])
        self._file.rewrite(text, self._final_size)
        self._final_size, self._titled = self._final_size + len(text), None
        self._unused -= {draft.pages[section.pictured].picture for section in sections}
        for other in self._drafts.values():
            other.written = 0
        self.flush()

    def close(self) -> None:
        for path in self._unused:
            path.unlink(missing_ok=True)
        if self._unused:
            with suppress(OSError):  # it holds other pictures
                self._folder.rmdir()

    def _text(self, text: str, indent: str = "") -> str:
        lines = [printable(line).strip() for line in text.split("\n")]
        if self._markdown:  # two spaces keep a line break
            return f"  \n{indent}".join(map(inert_markdown, lines))
        return f"\n{indent}".join(lines)

    def _title(self, source: str) -> str:
        name = self._text(printable(source))
        return f"# {name}" if self._markdown else f"{name}\n{'=' * len(name)}"

    def _blocks(self, draft: _Draft, sections: Iterable[Section]) -> Iterable[str]:
        for section in sections:
            pages = [draft.pages[part.page] for part in section.parts]
            texts = [draft.pages[part.page].texts[part.passage] for part in section.parts]
            when = min(page.when for page in pages)
            if not self._markdown:
                for i, (page, text) in enumerate(zip(pages, texts, strict=True)):
                    stamp = page.when if section.scrolling else "" if i else when
                    yield f"[{stamp}]\n" * bool(stamp) + self._text(text)
            elif section.scrolling:
                yield f"## {when}"
                items = zip(pages, texts, strict=True)
                yield "\n".join(f"- `{page.when}` {self._text(text, '  ')}" for page, text in items)
            else:
                heading = texts.pop(0) if pages[0].headings[section.parts[0].passage] else ""
                if title := f"{when} {self._text(heading.replace('\n', ' '))}".strip():
                    yield f"## {title}"
                if picture := draft.pages[section.pictured].picture:
                    address = quote(os.fsencode(f"{self._folder.name}/{picture.name}"))
                    yield f"![{f'The frame at {when}' if when else 'The picture'}]({address})"
                yield from map(self._text, texts)


def _encoded(blocks: Iterable[str]) -> bytes:
    return "".join(f"{block}\n\n" for block in blocks).encode()
