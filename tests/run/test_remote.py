import os
import signal
import subprocess
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import boto3
import pytest
from distributed import Client, LocalCluster
from moto.server import ThreadedMotoServer

import callgist
from callgist.run import cluster
from tests.helpers import COMMAND, EXAMPLES, rows, run
from tests.run.conftest import FAST
from tests.run.test_parts import parts


@pytest.fixture
def s3(monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://{}:{}".format(*server.get_host_and_port()))
    for name, value in (
        ("ACCESS_KEY_ID", "test"),
        ("SECRET_ACCESS_KEY", "test"),
        ("DEFAULT_REGION", "us-east-1"),
        ("EC2_METADATA_DISABLED", "true"),
    ):
        monkeypatch.setenv(f"AWS_{name}", value)
    yield boto3.client("s3")
    server.stop()


def test_reading_writing_and_resuming_on_s3(s3, cli):
    s3.create_bucket(Bucket="calls")
    paths = sorted(EXAMPLES.glob("*-0*"))
    for some in (paths[:2], paths[2:]):
        for path in some:
            s3.upload_file(str(path), "calls", f"in/{path.name}")
        run("summarize", "s3://calls/in/", "-o", "s3://calls/out/")
    keys = [
        each["Key"]
        for each in s3.list_objects_v2(Bucket="calls", Prefix="out/")["Contents"]
        if each["Key"].endswith(".jsonl")
    ]
    found = rows("".join(s3.get_object(Bucket="calls", Key=key)["Body"].read().decode() for key in keys))
    local = rows(cli("summarize", EXAMPLES, "--format", "jsonl").stdout)
    assert len(keys) == 2
    assert [each | {"source": None} for each in found] == [each | {"source": None} for each in local]


def test_a_cluster_splits_one_file_and_survives_a_killed_worker(big, tmp_path):
    local = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with local, Client(local) as client:
        command = ["summarize", *FAST, big[0], "--scheduler", local.scheduler_address]
        assert run(*command, "--format", "jsonl").stdout == big[1]
        workers = client.run(os.getpid)
        with subprocess.Popen([*COMMAND, *command, "-o", f"{tmp_path}/"]) as process:
            busy = []
            while not busy and process.poll() is None:
                busy = [worker for worker, tasks in client.processing().items() if "write_share" in str(tasks)]
                time.sleep(0.005)
            os.kill(workers[busy[0]], signal.SIGKILL)
        assert process.returncode == 0
    assert parts(tmp_path) == big[1]


def test_odd_keys_and_globs_that_match_folders(s3):
    s3.create_bucket(Bucket="odd")
    keys = ("call [1].txt", "call 1.txt", "a::b.txt", "day1/x.txt", "day2/y.txt")
    for key in keys:
        s3.put_object(Bucket="odd", Key=key, Body=f"Agent: Hello.\nCaller: This is {key[:3]}.".encode())
    found = rows(run("convert", "s3://odd/call [1].txt", "s3://odd/a::b.txt", "s3://odd/day*").stdout)
    assert [each["id"] for each in found] == ["call [1]", "a::b", "x", "y"]


def test_missing_credentials_are_named(s3, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
    assert "AWS_ACCESS_KEY_ID" in run("convert", "s3://calls/in/", status=1).stderr


def test_a_web_address_is_read_and_its_signature_never_shown():
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=EXAMPLES))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    errors, base = [], f"http://127.0.0.1:{server.server_port}"
    try:
        (found,) = callgist.read_calls(
            [f"{base}/billing-01.txt?sig=SECRET", f"{base}/no.txt?sig=SECRET"], on_error=errors.append
        )
    finally:
        server.shutdown()
    assert (found.id, found.source, len(found.utterances)) == ("billing-01", f"{base}/billing-01.txt", 37)
    assert [str(error) for error in errors] == [f"{base}/no.txt: cannot be read (there is no such file)."]


def test_a_worker_with_other_code_and_the_loss_of_the_last_are_told(monkeypatch):
    with (
        LocalCluster(n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address=None) as local,
        Client(local) as client,
    ):
        watched = cluster._Cluster(client, "here")
        watched._ours = "another digest"
        with pytest.raises(callgist.CallgistError, match="another version of callgist"):
            watched.check_workers("")
        monkeypatch.setattr(cluster, "PATIENCE", 0.2)
        client.retire_workers(list(client.nthreads()))
        with pytest.raises(callgist.CallgistError, match="lost its last worker"):
            watched.result(client.submit(abs, 1))
