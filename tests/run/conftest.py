import msgspec
import pytest

from tests.helpers import run, unseen_calls, write

FAST = ("--method", "fast")


@pytest.fixture(scope="session")
def big(tmp_path_factory):
    """A file of several tasks' worth, and its summaries from one thread."""
    calls = [
        msgspec.structs.replace(
            unseen_calls()[number % 30], id=str(number), marks=None, metadata={"agent": "x" * 28_000}
        )
        for number in range(1600)
    ]
    path = write(tmp_path_factory.mktemp("big") / "calls.jsonl", calls)
    return path, run("summarize", path, "--format", "jsonl", "--jobs", 1, *FAST).stdout
