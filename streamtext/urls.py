"""URLs as people type them, and the form of them that is safe to show."""

import re
from urllib.parse import quote, urlsplit

AMBIGUOUS = (
    "cannot tell the password from the path; in a password write / as %2F, ? as %3F and "
    "# as %23, and in a path write @ as %40"
)

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]+):/{1,2}(?=.)")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:/?#@]*)(:\d+)?[/?#]")
_SECRET = re.compile(r"(?i)((?:pass|pwd|token|key|secret|auth|sig)\w*=)[^&/]*")
_CHANNEL = re.compile(r"\w+=\d{1,2}")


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


def without_secrets(text: str) -> str:
    """Any text that a user typed, which may be a URL with or without its scheme."""
    if scheme(text):
        return redacted(text)
    login = re.match(r"[^/\\:]+:(?![/\\]).*@", text)
    return redacted(f"any://{text}").removeprefix("any://") if login else text


def encoded(url: str) -> str:
    """With the login's special characters escaped, except where they already are."""
    prefix, login, rest = _parts(url)
    if not login:
        return prefix + rest
    raw = re.search(r"%(?![0-9A-Fa-f]{2})", login)
    user, colon, password = (quote(part, safe="" if raw else "%") for part in login.partition(":"))
    return f"{prefix}{user}{':' if colon else ''}{password}@{rest}"


def redacted(url: str) -> str:
    """Without the login, and without the query but for the numbers that tell channels apart."""
    prefix, _, rest = _parts(url)
    place, _, query = rest.partition("#")[0].partition("?")
    kept = [p for p in query.split("&") if _CHANNEL.fullmatch(p) and not _SECRET.search(p)]
    return prefix + _SECRET.sub(r"\1***", place) + ("?" + "&".join(kept) if kept else "")


def origin(url: str) -> str:
    """The scheme and host alone: a webhook's or a broadcast's path is itself a secret."""
    prefix, _, rest = _parts(url)
    return prefix + re.split("[/?#]", rest)[0]
