import http.client
import json
from urllib.parse import urlsplit

import pytest

from streamtext.errors import SettingsError
from streamtext.viewers.web.access import Access
from tests.support import result

TOKEN = "a-token-of-enough-letters"
REGION = {"kind": "region", "box": [0, 0, 0.5, 0.5]}
FIELD = {"kind": "field", "name": "volts", "box": [0, 0, 0.5, 0.5]}


def ask(site, path="/", body=None, **headers):
    connection = http.client.HTTPConnection(urlsplit(site.url).netloc)
    connection.request("GET" if body is None else "POST", path, body, headers)
    answer = connection.getresponse()
    return answer.status, answer.read().decode()


def change(*boxes, camera="a.mp4"):
    return json.dumps({"camera": camera, "boxes": boxes})


def test_other_hosts_and_origins_are_refused(serve):
    site = serve()
    assert site.url.startswith("http://127.0.0.1:")
    assert ask(site)[0] == ask(site, Origin=f"http://{site.address}")[0] == 200
    assert ask(site, Host="other.example")[0] == 403
    assert ask(site, "/live", Origin="http://other.example")[0] == 403


def test_only_a_request_with_the_token_and_the_pages_origin_changes_a_box(serve, monkeypatch):
    monkeypatch.setenv("STREAMTEXT_TOKEN", TOKEN)
    site = serve()
    site.write(result(0))
    path, own = f"/boxes?token={TOKEN}", f"http://{site.address}"
    refused = [
        *(ask(site, page) for page in ("/", "/live", "/field", "/overlay?token=%C3%A9")),
        ask(site, "/boxes", change(REGION), Origin=own),
        ask(site, path, change(REGION)),
        ask(site, path, change(REGION), Origin="null"),
        ask(site, path, change(REGION), Origin="http://other.example"),
    ]
    assert {status for status, _ in refused} == {403} and not site.applied
    assert ask(site, path, change(REGION), Origin=own)[0] == 200
    assert site.applied[0].region == ((0, 0, 0.5, 0.5),)


def test_a_change_that_cannot_work_gets_one_line_and_changes_nothing(serve):
    site = serve()
    site.write(result(0))
    for body, reason in {
        "{": "takes JSON",
        change(REGION, camera="nope"): "no camera",
        change({"kind": "models", "box": []}): "needs a kind",
        change(REGION | {"box": [0, 0, 1]}): "four numbers",
        change(REGION, REGION | {"kind": "exclude"}): "leave nothing",
        change(FIELD, FIELD): "has that name",
        change(FIELD | {"name": "a b"}): "letters, digits",
        change(FIELD | {"details": {"kind": "colour"}}): "unknown kind",
        change(FIELD | {"box": [300, 0, 90, 40]}): "outside",
    }.items():
        status, text = ask(site, "/boxes", body, Origin=f"http://{site.address}")
        assert status in (400, 404) and reason in text and "\n" not in text
    assert not site.applied


def test_an_open_address_has_a_private_token_that_outlives_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr("click.get_app_dir", lambda _: tmp_path / "config")
    assert Access.at("[::1]:80").token is None and not any(tmp_path.iterdir())
    token = Access.at("0.0.0.0:80").token
    assert len(token) > 20 and Access.at("0.0.0.0:80").token == token
    assert (tmp_path / "config" / "token").stat().st_mode & 0o077 == 0
    monkeypatch.setenv("STREAMTEXT_TOKEN", "short")
    with pytest.raises(SettingsError, match="16 or more"):
        Access.at("0.0.0.0:80")
