import os
import signal
import subprocess
import time

import boto3
import pytest
from distributed import Client, LocalCluster
from moto.server import ThreadedMotoServer

from tests.batch.test_parts import parts
from tests.helpers import COMMAND, EXAMPLES, rows, run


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


def test_reading_writing_and_resuming_on_s3(s3):
    s3.create_bucket(Bucket="calls")
    paths = sorted(EXAMPLES.iterdir())
    for some in (paths[:2], paths[2:]):
        for path in some:
            s3.upload_file(str(path), "calls", f"in/{path.name}")
        run("summarize", "s3://calls/in/", "-o", "s3://calls/out/")
    keys = [
        own["Key"]
        for own in s3.list_objects_v2(Bucket="calls", Prefix="out/")["Contents"]
        if own["Key"].endswith(".jsonl")
    ]
    found = rows("".join(s3.get_object(Bucket="calls", Key=key)["Body"].read().decode() for key in keys))
    local = rows(run("summarize", EXAMPLES, "--format", "jsonl").stdout)
    assert len(keys) == 2
    assert [own | {"source": None} for own in found] == [own | {"source": None} for own in local]


def test_a_cluster_splits_one_file_and_survives_a_killed_worker(big, tmp_path):
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    with cluster, Client(cluster) as client:
        command = ["summarize", big[0], "--scheduler", cluster.scheduler_address]
        assert run(*command, "--format", "jsonl").stdout == big[1]
        workers = client.run(os.getpid)
        with subprocess.Popen([*COMMAND, *command, "-o", f"{tmp_path}/"]) as process:
            busy = []
            while not busy and process.poll() is None:
                busy = [worker for worker, tasks in client.processing().items() if "write_parts" in str(tasks)]
                time.sleep(0.005)
            os.kill(workers[busy[0]], signal.SIGKILL)
        assert process.returncode == 0
    assert parts(tmp_path) == big[1]
