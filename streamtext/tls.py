"""Which certificates an encrypted connection trusts."""

import os
import re
import socket
import ssl
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

# Where Debian, Alpine and Arch, then Fedora, then SUSE keep their certificate authorities.
LINUX_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)
PORTS = {"https": 443, "rtmps": 443, "rtsps": 322}
HANDSHAKE_TIMEOUT = 3.0  # seconds


class TrustError(OSError):
    """The file of trusted certificates is missing or damaged."""


def _trusted_file(ca_file: Path | None) -> str | None:
    """None leaves it to the system, which FFmpeg asks properly on macOS and Windows."""
    if chosen := ca_file or os.environ.get("SSL_CERT_FILE"):
        return os.fspath(chosen)
    if sys.platform != "linux":
        return None
    return next(filter(os.path.isfile, LINUX_BUNDLES), ssl.get_default_verify_paths().cafile)


def ffmpeg_options(ca_file: Path | None = None) -> dict[str, str]:
    """Options for `av.open`, to read or to write.

    They trust `ca_file`, or else `SSL_CERT_FILE`, or else the system's authorities. Left to
    itself, the GnuTLS in PyAV's wheels looks only where Red Hat keeps them.

    A URL without TLS has no use for them. That does no harm, except that PyAV warns of unused
    options when it writes to `rtmp://`, so leave them out there.
    """
    trusted = _trusted_file(ca_file)
    return {"tls_verify": "1"} | ({"ca_file": trusted} if trusted else {})


def context(ca_file: Path | None = None) -> ssl.SSLContext:
    """The same trust, for connections that Python makes."""
    trusted = _trusted_file(ca_file)
    try:
        made = ssl.create_default_context(cafile=trusted)
    except OSError:
        raise TrustError(f"no certificate can be read from {trusted}") from None
    # FFmpeg accepts certificates that lack optional fields, as most cameras' do.
    made.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return made


def describe(error: ssl.SSLError) -> str:
    if not isinstance(error, ssl.SSLCertVerificationError):
        return f"the TLS handshake failed ({error.reason or 'the connection was closed'})"
    return (
        f"its certificate is not trusted ({error.verify_message.rstrip('.')}); "
        "a camera's own is trusted with --ca-file, and an authority with SSL_CERT_FILE"
    )


def _handshake(url: str, trust: ssl.SSLContext) -> ssl.SSLSocket:
    parts = urlsplit(url)
    place = parts.hostname, parts.port or PORTS[parts.scheme]
    with socket.create_connection(place, HANDSHAKE_TIMEOUT) as plain:
        return trust.wrap_socket(plain, server_hostname=parts.hostname)


def refusal(url: str, ca_file: Path | None = None) -> str | None:
    """Why TLS fails with a URL's host, if it does. FFmpeg says only "Input/output error"."""
    if urlsplit(url).scheme in PORTS:
        with suppress(OSError):
            try:
                _handshake(url, context(ca_file)).close()
            except ssl.SSLError as error:
                return describe(error)
            except TrustError as error:
                return str(error)
    return None


def pinned_name(url: str, ca_file: Path | None) -> str | None:
    """The name in the host's certificate, if `ca_file` is that very certificate.

    A camera's certificate seldom names the address that it is reached at. One that the user has
    picked out identifies the camera by itself, so its own name is the one to expect.
    """
    if not (ca_file and urlsplit(url).scheme in PORTS):
        return None
    with suppress(OSError, ValueError):
        trust = context(ca_file)
        trust.check_hostname = False
        with _handshake(url, trust) as link:
            offered, fields = link.getpeercert(binary_form=True), link.getpeercert()
        pem = ca_file.read_text("latin-1")  # the certificates are ASCII, whatever surrounds them
        blocks = re.findall("(?s)-----BEGIN CERT.*?END CERTIFICATE-----", pem)
        if fields and [offered] == [ssl.PEM_cert_to_DER_cert(block) for block in blocks]:
            return _first_name(fields)
    return None


def _first_name(certificate: dict[str, Any]) -> str | None:
    subject = [pair for part in certificate["subject"] for pair in part]
    pairs = (*certificate.get("subjectAltName", ()), *subject)
    return next((name for kind, name in pairs if kind in ("DNS", "IP Address", "commonName")), None)
