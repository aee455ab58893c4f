import base64
import html
import json
from urllib.parse import quote, quote_plus

import pytest

import judgemeter
from judgemeter.spec.hosts.redaction import Redactor, without_secrets
from tests.runner.rig import completion, error, exported, items, response, scripted, spec

KEY = 'Zq81/kLm+Vw7="Tx&55 pRs<9='
ESCAPES = [
    str,
    quote,
    quote_plus,
    lambda key: quote(quote(key, safe="")),
    lambda key: quote(key, safe="").replace("%2F", "%2f"),
    lambda key: "".join(f"%{ord(c):02X}" for c in key),
    lambda key: json.dumps(key)[1:-1].replace("/", "\\/"),
    lambda key: json.dumps(key)[1:-1].replace("&", "\\u0026").replace("+", "\\u002B"),
    lambda key: "".join(f"\\u{ord(c):04x}" for c in key),
    html.escape,
    lambda key: html.escape(key).replace("/", "&#x2F;").replace("=", "&#61;"),
]


@pytest.mark.parametrize("escape", ESCAPES)
def test_every_secret_is_removed_in_any_escaping_and_json_stays_valid(escape):
    other = "another/secret+0123"
    text = f"got {escape(KEY)} and {escape(other)}."
    redactor = Redactor([KEY, other])
    assert redactor.in_message(text) == "got [key] and [key]."
    assert json.loads(redactor.in_body(json.dumps(text).encode())) == "got [key] and [key]."


@pytest.mark.parametrize("before", ["", "a", "Bearer:", "Bearer: "])
def test_a_secret_in_base64_cannot_be_decoded_afterwards(before):
    echoed = base64.b64encode((before + KEY).encode())
    assert len(Redactor([KEY]).in_body(echoed)) < 24


def test_ordinary_parameters_and_placeholder_keys_change_nothing():
    params = {
        "max_tokens": 9,
        "stop": ["token"],
        "prompt_cache_key": "audit",
        "user": "task-force-of-the-year",
    }
    assert without_secrets(params) == params
    assert Redactor(["EMPTY"]).in_body(b'"EMPTY"') == b'"EMPTY"'


def test_no_secret_reaches_a_file_or_a_result(tmp_path, monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    params = {
        "api_key": "first/Zq81-0123456789",
        "extra_headers": {"Authorization": "Bearer Zq81+second-012"},
    }

    def echo(request):
        text = " ".join(ESCAPES[request.number // 2](s) for s in (KEY, params["api_key"], "Zq81+second-012"))
        return error(413, text) if request.number % 2 else response(completion(text))

    with scripted(echo) as server:
        own = spec(server.base_url, provider={"key_env": "TEST_KEY"})
        own["judges"]["a"]["params"] = params | {"note": KEY}
        result = judgemeter.run(own, tmp_path / "run", items=items(2 * len(ESCAPES)))
    assert server.requests[0].body["api_key"] == params["api_key"]
    rows = exported(tmp_path / "run")
    assert all((row["reply"] or row["detail"]).endswith("[key] [key] [key]") for row in rows)
    assert "Zq81" not in repr(result) + (tmp_path / "run/manifest.json").read_text()
