from urllib.parse import quote, unquote, urlsplit

import pytest

from streamtext import urls


@pytest.mark.parametrize("password", ["p@ss", "a#b", "a/b", "a?b", "a:b", "100%", "@#/?:%"])
def test_raw_and_encoded_passwords_reach_the_same_url_l5(password):
    raw, escaped = (
        f"rtsp://admin:{p}@cam:554/live?x=1" for p in (password, quote(password, safe=""))
    )
    assert urls.encoded(raw) == urls.encoded(escaped) == escaped
    assert unquote(urlsplit(urls.encoded(raw)).password) == password
    assert urls.redacted(raw) == "rtsp://cam:554/live?x=1"


def test_a_password_that_looks_like_a_port_is_ambiguous_and_stays_hidden():
    url = "rtsp://admin:123/secret@cam/live"
    assert urls.fault(url) == urls.fault("http://a:secret@host/x?to=me@other") == urls.AMBIGUOUS
    assert urls.redacted(url) == "rtsp://cam/live"


def test_an_at_sign_in_a_path_is_no_login():
    assert urls.encoded("https://host/@name/a.mp4") == "https://host/@name/a.mp4"


def test_tokens_are_hidden_but_channels_are_not_l6():
    assert urls.redacted("http://c/v?channel=2&token=MARK&pwd=12#MARK") == "http://c/v?channel=2"
    assert "MARK" not in urls.redacted("rtsp://c/user=a&password=MARK&channel=1.sdp")
    assert urls.origin("rtmp://a:MARK@host/live/MARK") == "rtmp://host"
