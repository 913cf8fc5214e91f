"""Which certificates an encrypted connection trusts."""

import os
import ssl
import sys
from pathlib import Path

# Where Debian, Alpine and Arch, then Fedora, then SUSE keep their certificate authorities.
LINUX_BUNDLES = (
    "/etc/ssl/certs/ca-certificates.crt",
    "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem",
)


def _trusted_file(ca_file: Path | None) -> str | None:
    """None leaves it to the system, which FFmpeg asks properly on macOS and Windows."""
    if chosen := ca_file or os.environ.get("SSL_CERT_FILE"):
        return os.fspath(chosen)
    if sys.platform != "linux":
        return None
    return next(filter(os.path.isfile, LINUX_BUNDLES), ssl.get_default_verify_paths().cafile)


def ffmpeg_options(ca_file: Path | None = None) -> dict[str, str]:
    """Options for `av.open`, to read or to write. A URL without TLS ignores them.

    They trust `ca_file`, or else `SSL_CERT_FILE`, or else the system's authorities. Left to
    itself, the GnuTLS in PyAV's wheels looks only where Red Hat keeps them.
    """
    trusted = _trusted_file(ca_file)
    return {"tls_verify": "1"} | ({"ca_file": trusted} if trusted else {})
