"""Times and names as the outputs write them."""

from datetime import datetime


def timecode(seconds: float, decimal: str = ".") -> str:
    """HH:MM:SS.mmm, rounded down so that a player shows the frame that begins there."""
    minutes, milliseconds = divmod(int(seconds * 1000 + 1e-3), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(".", decimal)


def utc(clock: datetime) -> str:
    return clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return "".join(c if c.isprintable() or (c.isspace() and c > "\x9f") else "\ufffd" for c in text)
