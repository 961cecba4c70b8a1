import gzip
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import httpx
import msgspec
import pytest
from fastapi.testclient import TestClient

import callgist
from callgist.server.app import create_app
from callgist.settings import Serving
from tests.helpers import COMMAND, EXAMPLES, call, run, unseen_calls

CALL = msgspec.to_builtins(call())
client = TestClient(create_app(Serving(max_megabytes=1)))


def test_a_call_a_list_and_a_file():
    wanted = callgist.summarize(call()).to_dict() | {"source": "request"}
    assert client.post("/v1/summarize", json=CALL).json() == wanted
    assert client.post("/v1/summarize", json=[CALL]).json() == [wanted]
    assert len(client.post("/v1/summarize?max_lines=1", json=CALL).json()["summary"]) == 1
    data = (EXAMPLES / "insurance-03.vtt").read_bytes()
    for body in ({"content": data}, {"files": {"file": data}}):
        assert "water damage" in client.post("/v1/summarize", **body).json()[0]["reason"]["text"]


def test_redact_health_and_schema():
    assert client.post("/v1/redact", json=CALL).json()["utterances"][5]["text"] == "[NUMBER]."
    assert client.get("/health").json() == {"status": "ok"}
    assert {"Call", "Summary"} <= client.get("/openapi.json").json()["components"]["schemas"].keys()


@pytest.mark.parametrize(
    ("query", "body", "status", "cause"),
    [
        ("", b'{"utterances": [{}]}', 422, "text"),
        ("", b'{"utterances": [', 422, "not valid JSON"),
        ("", b"", 422, "empty"),
        ("?ratio=2", b"A: hi", 422, "ratio"),
        ("", b"A: hello\n" * 200_000, 413, "1 MB"),
        ("", gzip.compress(b"A: hello\n" * 200_000), 413, "decompressed"),
    ],
    ids=range(6),
)
def test_bad_input_is_named(query, body, status, cause):
    response = client.post(f"/v1/summarize{query}", content=body)
    assert response.status_code == status and cause in response.text


def test_another_address_needs_a_token_and_the_token_is_checked():
    environment = {name: value for name, value in os.environ.items() if name != "CALLGIST_TOKEN"}
    assert "CALLGIST_TOKEN" in run("serve", "--host", "0.0.0.0", status=2, env=environment).stderr
    guarded = TestClient(create_app(Serving(token="sesame")))
    for token, status in (("sesame", 200), ("wrong", 401)):
        assert guarded.post("/v1/redact", json=CALL, headers={"Authorization": f"Bearer {token}"}).status_code == status


def test_thirty_two_clients_get_the_librarys_results_and_nothing_is_logged():
    calls = unseen_calls() * 4
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            with (
                httpx.Client(base_url=server.stderr.readline().split()[-1], trust_env=False, timeout=60) as http,
                ThreadPoolExecutor(32) as pool,
            ):
                answers = list(
                    pool.map(lambda own: http.post("/v1/summarize", json=msgspec.to_builtins(own)).json(), calls)
                )
        finally:
            server.terminate()
        assert server.stderr.read() == ""
    assert answers == [own.to_dict() | {"source": "request"} for own in callgist.summarize(calls)]
