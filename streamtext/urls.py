"""URLs as people type them, and the form of them that is safe to show."""

import re
from urllib.parse import quote, urlsplit

AMBIGUOUS = (
    "cannot tell the password from the path; in a password write / as %2F, ? as %3F and "
    "# as %23, and in a path write @ as %40"
)
NOT_A_FILE = (
    "as typed, it is neither a file nor a URL; a URL starts with a scheme such as rtsp://, "
    "with no space or quote before it"
)
HIDDEN = "***"
MAX_UNKNOWN = 4  # letters and digits, in a part of a path, that are too few to be a key

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/{1,2}(?=.)")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:/?#@]*)(:\d+)?[/?#]")
_SECRET = re.compile(r"(?i)(?:pass|pwd|token|key|secret|auth|sig)\w*=")
_NUMBER = re.compile(r"\w+=\d{1,2}")
_CHANNEL = re.compile(r"(?i)(?:channel|camera|stream|subtype|profile)=\d{1,2}")
# The words of which cameras' and servers' paths are made. `stream` must follow `streaming`.
_PATH_WORDS = re.compile(
    r"(?i)streaming|stream|channels?|camera|cam|video|live|media|main|sub|preview|profile|track"
    r"|realmonitor|unicast|onvif|axis|isapi|cgi|bin|api|play(?:list|back)?|index|master|snapshot"
    r"|front|back|door|yard|garage|lobby|office|high|low|hls|m3u8|m?jpe?g|mpe?g4?|h26[45]|sdp|amp"
)
# A video file that is named in words and short numbers, such as Keynote-2024.mp4.
_FILE_NAME = re.compile(r"(?:(?:[A-Za-z][a-z]{0,11}\d{0,2}|\d{1,4})[-_.]){1,4}(?:mp4|mkv|mov|webm)")
# What is left of a scheme after a slip such as `rtsp//` or `rtsp:\\`, and whatever precedes it.
_MISTYPED_SCHEME = re.compile(
    r"(?is)[^@]*?\b(?:((?:rtsp|rtmp|http|mqtt)s?)\s*[:;/\\]{2,}|([a-z][a-z0-9]+)://)"
)
# A URL without its scheme: a login, whose colon is no Windows drive's, or a host and a path.
_NO_SCHEME = re.compile(r"(?s)(?![A-Za-z]:[/\\]).*:.*@|\W*(?:[\w.-]+:\d+|\d+(?:\.\d+){3})/")


def scheme(text: str) -> str:
    """In lower case, or '' if the text is not a URL."""
    found = _SCHEME.match(text)
    return found[1].lower() if found else ""


def _parts(url: str) -> tuple[str, str, str]:
    """The scheme with its slashes, the login and the rest. A login may hold any character."""
    found = _SCHEME.match(url)
    assert found
    rest = url[found.end() :]
    host = _HOST_AND_PORT.match(rest)
    # After `host/` an @ is in the path. After `host:80/` it may as well end a password.
    login, _, rest = ("", "", rest) if host and not host[2] else rest.rpartition("@")
    return f"{found[1].lower()}://", login, rest


def fault(url: str) -> str | None:
    """Why a URL cannot be used, in words that do not quote it."""
    login = _parts(url)[1]
    # `name:123/a@b` and `user:secret@host/a@b` each have two readings, with different hosts.
    if _HOST_AND_PORT.match(login) or re.search(r"@[^/?#]+[/?#]", login):
        return AMBIGUOUS
    try:
        parts = urlsplit(encoded(url))
        return None if parts.hostname and parts.port != 0 else "the URL has no host or port"
    except ValueError:
        return "the URL's host or port is not valid"


def encoded(url: str) -> str:
    """With the login's special characters escaped, except where they already are."""
    prefix, login, rest = _parts(url)
    if not login:
        return prefix + rest
    raw = re.search(r"%(?![0-9A-Fa-f]{2})", login)
    user, colon, password = (quote(part, safe="" if raw else "%") for part in login.partition(":"))
    return f"{prefix}{user}{':' if colon else ''}{password}@{rest}"


def _cannot_be_key(segment: str) -> bool:
    unknown = re.sub(r"[-_.]", "", _PATH_WORDS.sub("", segment))
    short = len(unknown) <= MAX_UNKNOWN and re.fullmatch(r"\w*", unknown)
    return bool(short or _FILE_NAME.fullmatch(segment))


def _shown_path(protocol: str, rest: str) -> str:
    """`rest` is all that follows the host."""
    if re.search("(?s):.*@", rest):  # a login, after a slash that was not meant
        return f"/{HIDDEN}"
    # A raw password may hold any separator, so all that follows one may be its tail.
    rest, *after_secret = _SECRET.split(rest, maxsplit=1)
    path, asks, query = rest.partition("#")[0].partition("?")
    segments = [part if _cannot_be_key(part) else HIDDEN for part in path.split("/")]
    ends_in_key = protocol.startswith("rtmp") and segments[-1]
    if ends_in_key or (after_secret and not asks):
        segments[-1] = HIDDEN
    numbers = list(filter(_NUMBER.fullmatch, query.split("&")))
    numbers += filter(_CHANNEL.fullmatch, "".join(after_secret).split("&")[1:])
    return "/".join(segments) + ("?" + "&".join(numbers) if numbers else "")


def _shown_url(url: str, path: bool) -> str:
    prefix, login, rest = _parts(url)
    host = re.split(r"[/?#]", rest)[0]
    # In each of these cases, what looks like the host may be a part of a password.
    if fault(url) or _SECRET.search(login) or not re.fullmatch(r"[\w.:%\[\]-]+", host):
        return prefix + HIDDEN
    return prefix + host + (_shown_path(prefix, rest.removeprefix(host)) if path else "")


def shown(text: str, path: bool = True) -> str:
    """Anything that a user typed, without what may be a login, a token or a stream key.

    Every name of a source or a receiver is shown through this. A mistyped URL is treated as the
    URL that was meant, and any other text is unchanged. `path=False` stops after the host.
    """
    if scheme(text):
        return _shown_url(text, path)
    unquoted = text.strip(" \t\r\n\"'").replace("\\", "/")
    if found := _MISTYPED_SCHEME.match(unquoted):
        return _shown_url(f"{found[1] or found[2]}://{unquoted[found.end() :]}/", path).rstrip("/")
    if _NO_SCHEME.match(text):
        return _shown_url(f"any://{unquoted.lstrip(':/')}", path).removeprefix("any://")
    secret = _SECRET.search(text)
    return text[: secret.end()] + HIDDEN if secret else text


def origin(url: str) -> str:
    """The scheme and host alone: a webhook's or a broadcast's path is itself a secret."""
    return shown(url, path=False)
