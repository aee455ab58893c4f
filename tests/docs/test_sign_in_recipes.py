"""The recipes of sign-in.md, with the vendors' libraries, made-up credentials and only local hosts."""

import base64
import json
import os
import re
import socket
import ssl
import threading
import tomllib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import trustme

import judgemeter
from judgemeter.sim.config import SimConfig
from judgemeter.sim.server import serve
from judgemeter.spec.load import load_spec
from tests.conftest import ROOT
from tests.runner.rig import answers, assert_all_right, error, items, on_disk, response, scripted, spec


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Keeps the libraries from this machine's credentials and from every cloud's metadata address."""
    for name in list(os.environ):
        if re.match(r"(AWS|AZURE|GOOGLE|GCLOUD|CLOUDSDK|MSI|IDENTITY)_|.*_proxy$", name, re.I):
            monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "CLOUDSDK_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    # This is NO_GCE_CHECK, which the library reads when it is imported.
    monkeypatch.setattr("google.auth.compute_engine._metadata._NO_GCE_CHECK", True)
    monkeypatch.setenv("AZURE_TOKEN_CREDENTIALS", "EnvironmentCredential")
    look_up = socket.getaddrinfo

    def only_loopback(host, *args, **options):
        assert host in ("127.0.0.1", "localhost"), host
        return look_up(host, *args, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)


def run_recipe(heading, folder, origin, **changes):
    """Only the address's host differs from the page."""
    section = (ROOT / "docs/sign-in.md").read_text(encoding="utf-8").split(f"## {heading}")[1]
    table, code = re.findall(r"```\w+\n(.*?)```", section, re.S)[:2]
    (folder / code.split()[1]).write_text(code)
    [(name, provider)] = tomllib.loads(table)["providers"].items()
    provider |= changes
    address = load_spec({"providers": {name: provider}}).providers[name].base_url
    own = spec("") | {"providers": {name: provider | {"base_url": origin + urlsplit(address).path}}}
    own["judges"]["a"]["provider"] = name
    result = judgemeter.run(on_disk(folder, own, items(6)), folder / "run")
    assert result.stops == []
    assert_all_right(folder / "run", 6)


@contextmanager
def token_service(simulator, tls=None):
    """An OAuth server that hands out the simulator's keys. Yields its origin and the forms that it got."""
    forms = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            base = origin + self.path.split("/v2.0")[0].split("/.well-known")[0]
            self.answer(
                token_endpoint=f"{base}/token", authorization_endpoint=f"{base}/a", issuer=f"{base}/v2.0"
            )

        def do_POST(self):
            forms.append(parse_qs(self.rfile.read(int(self.headers["content-length"])).decode()))
            self.answer(**httpx.post(f"{simulator.origin}/token", trust_env=False).json(), expires_in=3600)

        def answer(self, **document):
            self.wfile.write(response(json.dumps(document).encode(), content_type="application/json"))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        origin = f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield origin, forms
        finally:
            server.shutdown()


@pytest.mark.parametrize("api", ["anthropic", "openai"])
def test_bedrock(api, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "MADEUP")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")

    def script(request):
        if request.attempt == 1:
            return error(403, "Bearer Token has expired")
        if api == "openai":
            return answers(request)
        text = json.loads(answers(request).split(b"\r\n\r\n")[1])["choices"][0]["message"]["content"]
        return response(
            json.dumps({"content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}).encode()
        )

    with scripted(script) as server:
        run_recipe("Amazon Bedrock", tmp_path, server.origin, api=api, concurrency=1)
    last = server.requests[-1]
    assert last.path == ("/openai/v1/chat/completions" if api == "openai" else "/anthropic/v1/messages")
    assert "output_config" not in last.body
    key = last.headers["authorization" if api == "openai" else "x-api-key"]
    assert b"X-Amz-Credential=MADEUP" in base64.b64decode(key.split("bedrock-api-key-")[1])


@pytest.mark.parametrize("api", ["gemini", "anthropic", "openai"])
def test_vertex(api, tmp_path, monkeypatch):
    key = trustme.CA(key_type=trustme.KeyType.RSA).private_key_pem.bytes().decode()
    with serve(SimConfig(token_uses=4)) as server, token_service(server) as (origin, forms):
        account = {"type": "service_account", "project_id": "my-project", "client_email": "a@example.org"}
        (tmp_path / "account.json").write_text(
            json.dumps(account | {"private_key": key, "token_uri": origin})
        )
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
        run_recipe("Vertex AI", tmp_path, server.origin, api=api)
    assert [form["grant_type"] for form in forms] == [["urn:ietf:params:oauth:grant-type:jwt-bearer"]] * 2


def test_azure(tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with serve(SimConfig(token_uses=4)) as server, token_service(server, tls) as (origin, forms):
        # With the tenant "adfs", the library does not ask Microsoft whether the authority is known.
        made_up = {
            "TENANT_ID": "adfs",
            "CLIENT_ID": "me",
            "CLIENT_SECRET": "made-up",
            "AUTHORITY_HOST": origin,
        }
        for name, value in made_up.items():
            monkeypatch.setenv(f"AZURE_{name}", value)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca.pem"))
        run_recipe("Azure with Entra", tmp_path, server.origin)
    assert [form["scope"] for form in forms] == [["https://cognitiveservices.azure.com/.default"]] * 2
