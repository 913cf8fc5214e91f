from urllib.parse import quote, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from streamtext import urls


@pytest.mark.parametrize("password", ["p@ss", "a#b", "a/b", "a?b", "a:b", "100%", "@#/?:%"])
def test_raw_and_encoded_passwords_reach_the_same_url(password):
    raw, escaped = (
        f"rtsp://admin:{p}@cam:554/live?x=1" for p in (password, quote(password, safe=""))
    )
    assert urls.encoded(raw) == urls.encoded(escaped) == escaped
    assert unquote(urlsplit(urls.encoded(raw)).password) == password
    assert urls.shown(raw) == "rtsp://cam:554/live?x=1"


def test_a_password_that_looks_like_a_port_is_ambiguous_and_stays_hidden():
    url = "rtsp://admin:123/secret@cam/live"
    assert urls.fault(url) == urls.fault("http://a:secret@host/x?to=me@other") == urls.AMBIGUOUS
    assert urls.shown(url) == "rtsp://***"


def test_an_at_sign_in_a_path_is_no_login():
    assert urls.encoded("https://host/@name/a.mp4") == "https://host/@name/a.mp4"


def test_tokens_are_hidden_but_channels_are_not():
    assert urls.shown("http://c/v?channel=2&token=MARK&pwd=12#MARK") == "http://c/v?channel=2"
    assert "MARK" not in urls.shown("rtsp://c/user=a&password=MARK&channel=1.sdp")
    assert urls.origin("rtmp://a:MARK@host/live/MARK") == "rtmp://host"


@pytest.mark.parametrize(
    "text",
    [
        "rtsp://cam/Streaming/Channels/101",
        "rtsp://cam:554/cam/realmonitor?channel=1&subtype=0",
        "rtsp://cam/h264Preview_01_main",
        "http://[::1]:8080/axis-cgi/mjpg/video.cgi",
        "https://host/hls/index.m3u8",
        "https://host/Keynote-2024.mp4",
        "logo@2x.png",
        r"C:\me@work\a.mp4",
        "http/a.mp4",
    ],
)
def test_a_name_without_a_secret_is_shown_whole(text):
    assert urls.shown(text) == text


@pytest.mark.parametrize(
    ("url", "wanted"),
    [
        ("rtsps://nvr:7441/aB3dE5fG7hJ9kL1m?enableSrtp", "rtsps://nvr:7441/***"),
        ("https://host/hunter2/index.m3u8", "https://host/***/index.m3u8"),
        ("https://host/9f86d081884c7d65.mp4", "https://host/***"),
        ("rtmp://host/live/abc", "rtmp://host/live/***"),
        ("rtsp://c/user=a&password=ab&c=1&channel=2&stream=0.sdp", "rtsp://c/***?channel=2"),
        ("http://c:80/v?password=ab@tail", "http://***"),
        ("rtsp:c/v?password=ab@tail", "***"),
        ("rtsp://admin:forgot-the-host", "rtsp://***"),
    ],
)
def test_what_may_be_a_key_is_hidden(url, wanted):
    assert urls.shown(url) == wanted


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.sampled_from(["", " ", "\t", '"', "'", "“", "<", "\ufeff", "url="]),
    st.sampled_from(["rtsp://", "RTSP:/", "rtsp//", "rtsp:\\\\", "rtsp;//", "rtsp:", "//", ""]),
    st.sampled_from(["admin:{}@cam/live", "admin:{}@cam:554", "cam:554/live?password={}"]),
    st.text("a1@:/\\?#&=% ", max_size=4),
)
def test_no_slip_in_typing_shows_a_password(before, start, rest, awkward):
    assert "MARK" not in urls.shown(before + start + rest.format(f"MARK{awkward}MARK"))
