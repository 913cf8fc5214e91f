"""All the fields of one source."""

from collections.abc import Callable, Sequence

from streamtext.field_spec import FieldSpec
from streamtext.fields.confirmation import Confirmer
from streamtext.fields.reading import ReadTexts
from streamtext.fields.watcher import Observation, Watcher
from streamtext.records import Field, Frame
from streamtext.timing import stage

type Fields = frozendict[str, Field]


class Panel:
    """Takes frames with `add`, and gives their fields in the same order, a little later."""

    def __init__(
        self,
        specs: Sequence[FieldSpec],
        reader_for: Callable[[FieldSpec], ReadTexts],
        min_confidence: float,
    ) -> None:
        self._specs, self._min_confidence = specs, min_confidence
        self._readers = list(map(reader_for, specs))
        self._watchers: list[Watcher] = []
        self._size: tuple[int, int] | None = None
        self._confirmers = [Confirmer() for _ in specs]
        self._given: Fields = frozendict()

    @stage("read")
    def add(self, frame: Frame) -> None:
        if frame.size != self._size:
            self._size = frame.size
            self._watchers = [
                Watcher(spec, read, self._min_confidence, frame)
                for spec, read in zip(self._specs, self._readers, strict=True)
            ]
        camera_move = None
        for watcher, confirmer in zip(self._watchers, self._confirmers, strict=True):
            camera_move = watcher.follow(frame, camera_move)
            confirmer.add(frame.time, frame.duration, watcher.observe(frame))
        frame.forget_image()

    def finish(self) -> None:
        """Makes every frame's fields ready."""
        for confirmer in self._confirmers:
            confirmer.finish()

    @property
    def ready(self) -> bool:
        return all(confirmer.decided for confirmer in self._confirmers)

    def take(self) -> Fields:
        """The fields of the oldest frame. They must be `ready`."""
        pairs = zip(self._specs, self._confirmers, strict=True)
        self._given = frozendict(
            {spec.name: self._field(spec, c.decided.popleft()) for spec, c in pairs}
        )
        return self._given

    def _field(self, spec: FieldSpec, seen: Observation) -> Field:
        text, value = seen.value[:2] if seen.value else (None, None)
        before = self._given.get(spec.name)
        if before and before.text == text:
            return before
        confidence = round(seen.confidence, 3)
        return Field(spec.name, spec.kind, text, value, confidence, seen.quad, spec.unit)
