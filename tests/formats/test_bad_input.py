import gzip
import json

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import callgist
from callgist import Call, Utterance
from callgist.io import limits
from callgist.io.writers import json_lines
from tests.formats.test_text_and_tables import FRAME, ROWS, workbook
from tests.formats.test_vendors import DOCUMENTS
from tests.helpers import EXAMPLES

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
GOOD = b'{"utterances": [{"text": "Hello"}]}\n'
SAMPLES = [
    *(path.read_bytes()[:1500] for path in sorted(EXAMPLES.glob("*-0*"))),
    *(json.dumps(each).encode() for each in DOCUMENTS.values()),
    workbook(ROWS),
    FRAME.to_parquet(),
    gzip.compress(GOOD * 9, mtime=0),
]
times = st.none() | st.floats(0, 1e4)
utterances = st.builds(Utterance, text=st.text(), speaker=st.none() | st.text(), start=times, end=times)
calls = st.builds(Call, id=st.text(min_size=1), utterances=st.lists(utterances, max_size=4))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def from_bytes(data, name="calls.jsonl"):
        path, errors = tmp_path_factory.getbasetemp() / name, []
        path.write_bytes(data)
        return callgist.read_calls(path, on_error=errors.append), errors

    return from_bytes


@given(written=st.lists(calls, min_size=1, max_size=3))
def test_the_call_format_round_trips(read, written):
    found, errors = read(json_lines(written))
    assert ([msgspec.structs.replace(each, source=None) for each in found], errors) == (written, [])


@pytest.mark.parametrize("sample", range(len(SAMPLES)))
@given(
    at=st.floats(0, 1),
    lost=st.sampled_from([0, 1, 9, 10**6]),
    added=st.binary(max_size=3) | st.sampled_from([b'"', b"null", b"[]", b"\n"]),
)
def test_a_damaged_file_gives_calls_or_our_own_error(read, sample, at, lost, added):
    data = SAMPLES[sample]
    at = int(at * len(data))
    found, errors = read(data[:at] + added + data[at + lost :], "damaged")
    assert all(error.source.endswith("damaged") for error in errors)
    assert all(isinstance(said.text, str) for each in found for said in each.utterances)


@pytest.mark.parametrize(
    "bad", [b'{"utterances": [{"text": "4111 1111"', b"\xff\xfe\xfd", b'{"utterances": [{"x": 1}]}', b"[" * 10**5]
)
def test_a_bad_line_costs_that_call_alone(read, bad):
    found, (error,) = read(GOOD + bad + b"\n" + GOOD)
    assert (len(found), error.line) == (2, 2)
    assert "4111" not in str(error)


def test_each_limit_is_refused_by_name(read, monkeypatch):
    for name, value in (("LINE_BYTES", 10_000), ("UTTERANCES", 3), ("WHOLE_BYTES", 3 << 20)):
        monkeypatch.setattr(limits, name, value)
    deep = b'{"utterances": [], "metadata": {"a": %b}}' % (b"[" * 60 + b"]" * 60)
    for data, name, cause in (
        (GOOD.replace(b"Hello", b"a" * 20_000), "calls.jsonl", "line is longer"),
        (b"A: one\nB: two\n" * 2, "call.txt", "4 utterances"),
        (deep, "calls.jsonl", "nested"),
        (gzip.compress(b"A: hello\n" * 10**6), "call.txt.gz", "decompressed"),
    ):
        found, (error,) = read(data, name)
        assert not found and cause in error.cause
