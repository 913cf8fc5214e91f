"""Tells an output which fields have changed."""

from streamtext.records import Field, FrameResult


class FieldChanges:
    """All count as changed on an output's first frame of a source, so a day's file has them all."""

    def __init__(self) -> None:
        self._texts: dict[tuple[str, str], str | None] = {}

    def of(self, result: FrameResult) -> list[Field]:
        changed = []
        for name, field in result.fields.items():
            if self._texts.get((result.source, name), "") != field.text:
                self._texts[result.source, name] = field.text
                changed.append(field)
        return changed
