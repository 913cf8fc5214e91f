"""Tells when a field is news to an output."""

from streamtext.records import Field, FrameResult


class FieldChanges:
    """Every field is news on an output's first frame of a source, so a day's file stands alone."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, str], str | None] = {}

    def of(self, result: FrameResult) -> list[Field]:
        changed = []
        for name, field in result.fields.items():
            if self._texts.get((result.source, name), "") != field.text:
                self._texts[result.source, name] = field.text
                changed.append(field)
        return changed
