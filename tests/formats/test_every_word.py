"""The rule for every reader: a file's words all arrive, once, with their speakers and times, or the user is told."""

import json
import os
from itertools import accumulate

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import callgist
from tests.formats.layouts import LAYOUTS, Turn, written
from tests.helpers import CASES, SHARED, needs_shared, said

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
SENTENCES = [
    "Right.",
    "No.",
    "Agent",
    "I was charged twice, for the café.",
    "So you were charged twice?",
    "no no no",
    "Note this: it's 10:30.",
]
FOUR_TURNS = [
    "Thanks for calling Acme, how can I help?", "Hi, I was charged twice for my order.",
    "Sorry about that, I will refund it today.", "My card is 4111 1111 1111 1111 and my name is Maria Lopez.",
]  # fmt: skip


@st.composite
def conversations(draw):
    texts = [
        "How can I help you with your account today?",
        "My parcel never came.",
        *draw(st.lists(st.sampled_from(SENTENCES), min_size=2, max_size=8)),
    ]
    starts = accumulate((draw(st.integers(4, 9)) / 2 for _ in texts[1:]), initial=0.0)
    return [
        Turn(number % 2, start, start + 1.5, text)
        for number, (start, text) in enumerate(zip(starts, texts, strict=True))
    ]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def from_bytes(data, name="export", **options):
        (path := tmp_path_factory.getbasetemp() / name).write_bytes(data if isinstance(data, bytes) else data.encode())
        return callgist.read_calls(path, **options)

    return from_bytes


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=20)
@given(turns=conversations())
def test_generated_calls_come_back_from_every_layout(read, layout, turns):
    (found,) = read(written(layout, turns))
    sides = list(dict.fromkeys(utterance.speaker for utterance in found.utterances))
    assert [(sides.index(u.speaker), u.text, u.start) for u in found.utterances] == [
        (t.side, t.text, approx(t.start)) for t in turns
    ]
    assert all(" ".join(word.text for word in u.words) == u.text for u in found.utterances if u.words)


MISREAD = [
    "connect_gettranscript.json",
    "dg_multi_diarize_utt.json",
    "lens_stream.jsonl",
    "lens_v2.json",
    "pascal_segments.json",
    "rev.txt",
    "teams_old.vtt",
    "twilio_list.json",
    "vapi.json",
    "vapi_tool.json",
    "vcon_b64json.json",
    "vcon_legs.json",
    "vcon_stereo.json",
    "vcon_transfer.json",
    "wcpp.txt",
    "zoom_dr.vtt",
]


SAME_CALL = [
    *(f"formats/{path.name}" for path in sorted((CASES / "formats").iterdir())),
    *(f"misread/{name}" for name in MISREAD),
]  # fmt: skip


@pytest.mark.parametrize("name", SAME_CALL)
def test_the_same_four_turns_in_each_products_file(name):
    (found,) = callgist.read_calls(CASES / name)
    agent, caller, again, last = (utterance.speaker for utterance in found.utterances)
    assert [utterance.text for utterance in found.utterances] == FOUR_TURNS
    assert agent == again != caller == last and agent and caller
    assert found.utterances[0].role in (None, "agent") and found.utterances[1].role in (None, "caller")
    assert found.utterances[0].start is None or found.utterances[1].start - found.utterances[0].start == approx(3)


@pytest.mark.parametrize(
    ("name", "speakers"),
    [
        ("otter_right.txt", ["Speaker 1", "Speaker 2"] * 2),
        ("lastfirst.txt", ["Sackey, Jerome", "Albright, Judith"] * 2),
        ("phonelabel.txt", ["Agent", "+447700900123"] * 2),
        ("zoom_cc_dash.txt", ["Ann Lee", "Acme - Bob"] * 2),
        ("first-lower.txt", ["owen", "Agent", "Agent"]),
        ("echo.txt", ["Caller", "Agent"]),
        ("cut.vtt", ["Agent", "Caller", "Agent"]),
        ("vcon_transfer.json", ["Ann", "Bob"] * 2),
        ("whisper_highlight.srt", [None] * 2),
        ("whisper_quote.tsv", [None] * 3),
    ],
)
def test_speakers_are_decided_from_the_whole_file(name, speakers):
    assert [speaker for speaker, _ in said(callgist.read_calls(CASES / "misread" / name)[0])] == speakers


@pytest.mark.parametrize(
    ("name", "calls"),
    [
        ("ticket-id.csv", 2),
        ("blank-id.csv", 2),
        ("one-per-row.csv", 3),
        ("two-calls.txt", 2),
        ("two-sheets.xlsx", 2),
        ("skipped", 5),
    ],
)
def test_every_call_is_read_on_its_own(name, calls):
    assert len({found.id for found in callgist.read_calls(CASES / "misread" / name)}) == calls


def test_times_that_are_not_plain_seconds():
    def starts(name):
        return [utterance.start for utterance in callgist.read_calls(CASES / name)[0].utterances]

    assert starts("misread/vcon_transfer.json") == [0.5, 3.5, 300.5, 303.5]
    assert starts("misread/whisper_quote.tsv") == [0, 2, 4]
    assert starts("summaries/segments-out-of-order.json") == [0, 4, 8, 12, 16, 20]


def test_an_id_column_under_any_name_is_known_by_its_runs(read):
    table = "job_ref,speaker,text\nJ7,Agent,Hello\nJ7,Caller,Hi\nJ9,Agent,Hello\nJ9,Caller,Help\n"
    assert [found.id for found in read(table, "t.csv")] == ["J7", "J9"]


def test_words_that_were_really_said_twice_are_not_a_rolling_caption(read):
    lines = ["Hello there.", "It is four four", "It is four four one two.", "Thanks.", "Goodbye.", "Bye."]
    cues = "".join(f"00:00:0{n}.000 --> 00:00:0{n + 1}.000\n{line}\n\n" for n, line in enumerate(lines))
    assert [text for _, text in said(read(f"WEBVTT\n\n{cues}")[0])] == lines


def test_prompts_and_tool_results_are_not_speech_but_a_phone_menu_is(read):
    def roles(*given):
        messages = [{"role": role, "content": "Some words."} for role in given]
        return [utterance.role for utterance in read(json.dumps({"messages": messages}))[0].utterances]

    assert roles("system", "assistant", "user", "tool") == ["agent", "caller"]
    assert roles("system", "agent", "customer") == ["system", "agent", "caller"]


def test_a_stray_byte_is_told_and_an_encoding_can_be_named():
    path = CASES / "misread/one-bad-byte.txt"
    with pytest.raises(callgist.InputError, match="--encoding"):
        callgist.read_calls(path)
    assert "£20 for the café" in callgist.read_calls(path, encoding="utf-8")[0].utterances[1].text


def test_a_linked_folder_is_read_once_and_what_is_passed_over_is_named(cli, tmp_path):
    for folder in ("in", "elsewhere"):
        (tmp_path / folder).mkdir()
    (tmp_path / "elsewhere/a.txt").write_text("Agent: Hello.\nCaller: Hi.")
    (tmp_path / "in/README.md").write_text(
        "# Exports\n\nNote: these come from the phone system.\nOwner: the data team.\n"
    )
    os.symlink("../elsewhere", "in/linked")
    os.symlink("../in", "elsewhere/loop")
    result = cli("convert", "in")
    assert result.stdout.count("\n") == 1 and "in/README.md" in result.stderr


@needs_shared
@pytest.mark.parametrize(
    ("name", "utterances", "opening"),
    [
        ("genesys/genesys_transcript.json", 4, "you are treating me well"),
        ("speechmatics/sm-transcript.json", 12, "Now, immediate"),
        ("rev-ai/transcript.json", 26, "Hi, my name's"),
        ("gladia/gladia-result.json", 11, "Galileo was"),
        ("elevenlabs/elevenlabs-transcription.json", 1, "Hello from the"),
        ("openai/openai-transcription.json", 1, "Galileo was an American robotic space pr"),
        ("amazon-bda/bda-standard.json", 51, "Hello. Sleepaway"),
        ("teams/transcript-01.docx", 7, "Hi! I'm Jane"),
        ("deepgram/dg_utterances.json", 6, "Yeah. As as"),
    ],
)
def test_real_files_of_more_products(name, utterances, opening):
    (found,) = callgist.read_calls(SHARED / "samples" / name)
    assert len(found.utterances) == utterances and found.utterances[0].text.startswith(opening)
    assert len(json.dumps(found.metadata)) < 200
