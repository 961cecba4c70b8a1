import gzip
import os
import socket
import subprocess
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import httpx
import msgspec
import pytest
from fastapi.testclient import TestClient

import callgist
from callgist.server import app
from callgist.server.app import create_app
from callgist.settings import Serving, Summarizing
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
    calls = unseen_calls() * 2
    with subprocess.Popen([*COMMAND, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as server:
        try:
            with (
                httpx.Client(base_url=server.stderr.readline().split()[-1], trust_env=False, timeout=60) as http,
                ThreadPoolExecutor(32) as pool,
            ):
                with socket.create_connection((http.base_url.host, http.base_url.port)) as leaving:
                    leaving.sendall(b"POST /v1/summarize HTTP/1.1\r\nHost: x\r\nContent-Length: 999\r\n\r\nAgent: ")
                answers = list(
                    pool.map(lambda each: http.post("/v1/summarize", json=msgspec.to_builtins(each)).json(), calls)
                )
        finally:
            server.terminate()
        assert server.stderr.read() == ""
    assert answers == [each.to_dict() | {"source": "request"} for each in callgist.summarize(calls)]


def test_an_upload_keeps_its_name():
    (found,) = client.post("/v1/summarize", files={"file": ("dir/monday.csv", b"text\nI need a refund\n")}).json()
    assert (found["id"], found["source"]) == ("monday", "monday.csv")


def test_a_gzip_bomb_is_refused_before_it_is_unpacked():
    bomb = gzip.compress(b"1" * (200 << 20), 9)
    tracemalloc.start()
    status, peak = client.post("/v1/summarize", content=bomb).status_code, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert status == 413 and peak < 20 << 20


def test_rules_apply_to_every_request():
    checked = TestClient(create_app(settings=Summarizing(rules=EXAMPLES / "rules.toml")))
    assert [check["passed"] for check in checked.post("/v1/summarize", json=CALL).json()["checks"]] == [None, True]


def test_requests_past_the_queue_are_told_to_come_back(monkeypatch):
    monkeypatch.setattr(app, "_WAITING_A_CORE", 0)
    assert TestClient(create_app()).post("/v1/summarize", json=CALL).status_code == 503
