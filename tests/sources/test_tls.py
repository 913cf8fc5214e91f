import shutil
from base64 import b64encode
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler
from itertools import islice
from threading import Event

import pytest

import streamtext
from streamtext import tls
from streamtext.settings import Settings
from streamtext.sources.opening import open_source
from tests import servers
from tests.support import picture, write_video

FRAMES = 50


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        pytest.skip("openssl is not installed")
    return servers.Certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, frames = tmp_path_factory.mktemp("site"), [picture("EXIT")] * FRAMES
    hls = {"hls_list_size": "0", "hls_time": "1"}
    write_video(folder / "a.mp4", frames, movflags="faststart")
    write_video(folder / "a.m3u8", frames, **hls)
    write_video(folder / "ranges.m3u8", frames, hls_flags="single_file", **hls)
    write_video(folder / "fragments.m3u8", frames, hls_segment_type="fmp4", **hls)
    (folder / "aes.key").write_bytes(bytes(range(16)))
    (folder / "key.txt").write_text(f"aes.key\n{folder / 'aes.key'}\n")
    write_video(folder / "aes.m3u8", frames, hls_key_info_file=str(folder / "key.txt"), **hls)
    (folder / "gap.m3u8").write_text((folder / "a.m3u8").read_text().replace("a1.ts", "gone.ts"))
    (folder / "local.m3u8").write_text(
        (folder / "a.m3u8").read_text().replace("\na", f"\nfile://{folder}/a")
    )
    return partial(Site, directory=folder)


class Site(SimpleHTTPRequestHandler):
    def do_GET(self):
        login = f"Basic {b64encode(b'admin:p@ss').decode()}"
        if self.path.startswith("/private/") and self.headers["Authorization"] != login:
            return self.answer(401, {"WWW-Authenticate": 'Basic realm="camera"'})
        if self.path == "/moved/there.m3u8":
            return self.answer(302, {"Location": "/fragments.m3u8"})
        self.path = self.path.removeprefix("/private")
        if self.path == "/ranges.ts":
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            with open(self.translate_path(self.path), "rb") as file:
                return self.answer(206, {}, file.read()[first : last + 1])
        return super().do_GET()

    def answer(self, status, headers, body=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def count_frames(url, limit=None, **settings):
    with closing(open_source(url, Settings.of(**settings), Event())) as source:
        return len(list(islice(source.frames(), limit)))


@pytest.mark.parametrize(
    "name", ["a.mp4", "a.m3u8", "ranges.m3u8", "fragments.m3u8", "aes.m3u8", "moved/there.m3u8"]
)
def test_https_trusts_ssl_cert_file(certificates, site, monkeypatch, name):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    with servers.http_server(site, certificates.signed) as url:
        assert count_frames(f"{url}/{name}") == FRAMES


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
def test_https_trusts_the_system_s_bundle(certificates, site, monkeypatch, name):
    monkeypatch.delenv("SSL_CERT_FILE", raising=False)
    monkeypatch.setattr(tls, "LINUX_BUNDLES", ("absent.pem", str(certificates.authority)))
    with servers.http_server(site, certificates.signed) as url:
        assert count_frames(f"{url}/{name}") == FRAMES


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
def test_an_authority_vouches_only_for_the_name_in_the_certificate(certificates, site, name):
    with (
        servers.http_server(site, certificates.misnamed) as url,
        pytest.raises(streamtext.SourceError, match=r"not valid for '127\.0\.0\.1'"),
    ):
        count_frames(f"{url}/{name}", ca_file=certificates.authority)


def assert_trusted_only_by_its_own_certificate(url, certificates):
    for other in (None, certificates.authority, certificates.misnamed):
        with pytest.raises(streamtext.SourceError, match=r"not trusted \(self.signed.*--ca-file"):
            count_frames(url, 3, ca_file=other)
    assert count_frames(url, 3, ca_file=certificates.own) == 3


@pytest.mark.parametrize("name", ["a.mp4", "a.m3u8"])
def test_a_camera_s_own_certificate_can_be_trusted_over_https(certificates, site, name):
    with servers.http_server(site, certificates.own) as url:
        assert_trusted_only_by_its_own_certificate(f"{url}/{name}", certificates)


def test_a_camera_s_own_certificate_can_be_trusted_over_rtsps_and_rtmps(
    certificates, rtsp, live_clip
):
    server = rtsp(live_clip, certificate=certificates.own)
    for url in server.secure_urls():
        assert_trusted_only_by_its_own_certificate(url, certificates)


def test_rtsps_and_rtmps_trust_ssl_cert_file(certificates, rtsp, live_clip, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(certificates.authority))
    server = rtsp(live_clip, certificate=certificates.signed)
    assert [count_frames(url, 3) for url in server.secure_urls()] == [3, 3]


def test_a_missing_ssl_cert_file_is_named(certificates, site, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with servers.http_server(site, certificates.signed) as url:
        for name in ("a.mp4", "a.m3u8"):
            with pytest.raises(streamtext.SourceError, match=r"absent\.pem"):
                count_frames(f"{url}/{name}")


def test_a_playlist_s_login_is_used_for_its_segments(site):
    with servers.http_server(site) as url:
        assert count_frames(url.replace("//", "//admin:p@ss@") + "/private/a.m3u8") == FRAMES
        with pytest.raises(streamtext.SourceError, match="password was refused"):
            count_frames(url.replace("//", "//admin:wrong@") + "/private/a.m3u8")


def test_a_missing_segment_is_reported(site):
    with servers.http_server(site) as url, pytest.raises(streamtext.TruncatedError, match="404"):
        count_frames(f"{url}/gap.m3u8")


def test_a_playlist_cannot_read_local_files(site):
    with servers.http_server(site) as url, pytest.raises(streamtext.SourceError, match="than HTTP"):
        count_frames(f"{url}/local.m3u8")
