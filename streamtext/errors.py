"""The errors that a user can cause and put right. Each message is one line."""


class StreamtextError(Exception):
    """Base of every error that streamtext raises on purpose."""


class SourceError(StreamtextError):
    """A source cannot be opened or read."""


class TruncatedError(SourceError):
    """A video breaks off early. The frames before the break have been delivered."""


class OutputError(StreamtextError):
    """An output cannot be created or written."""


class PipeClosedError(OutputError):
    """The program that reads an output has had enough, as `head` has."""


class ModelError(StreamtextError):
    """Weights are missing or damaged, or the device to run them on is absent."""


class SettingsError(StreamtextError, ValueError):
    """A setting has a value that cannot work."""


class DataError(StreamtextError):
    """Labelled data or training material is missing or malformed."""
