import gzip
import io

import openpyxl
import pandas as pd
import polars as pl
import pytest

import callgist
from callgist import CallgistWarning, InputError
from tests.helpers import said

WANTED = [("Agent", "How can I help?"), ("Customer", "My café bill is wrong, again.")]
ROWS = [
    ["Call ID", "Speaker", "Text", "Queue"],
    ["a", *WANTED[0], "x"],
    ["b", "Agent", "Hi.", "y"],
    ["a", *WANTED[1], "x"],
]
FRAME = pd.DataFrame(ROWS[1:], columns=ROWS[0])


@pytest.fixture
def read(tmp_path):
    def from_content(content, name="calls.txt", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return callgist.read_calls(tmp_path / name, **options)

    return from_content


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("layout", "start"),
    [
        ("{0}: {1}\n{2}: {3}", None),
        ("[00:01] {0}: {1}\r\n\r\n[00:05] {2}: {3}\r\n", 5),
        ("{0} (0:01): {1}\n{2} (0:05): {3}", 5),
        ("{0}  0:01\n{1}\n\n{2}  0:05\n{3}", 5),
        ("{0}:\n{1}\n{2}:\n{3}", None),
        ("{0}: How can\nI help?\n{2}: {3}", None),
        ("WEBVTT\n\n00:01.000 --> 00:02.000\n<v {0}>{1}</v>\n\n00:05.000 --> 00:06.000\n<v {2}>{3}</v>", 5),
        ("WEBVTT\n\n1\n00:00:01.000 --> 00:00:02.000\n{0}: {1}\n\n2\n00:00:05.000 --> 00:00:06.000\n{2}: {3}", 5),
        ("1\n00:00:01,000 --> 00:00:02,000\n{0}: {1}\n\n2\n00:00:05,000 --> 00:00:06,000\n{2}: {3}", 5),
    ],
)
def test_plain_text_and_captions(read, layout, start):
    (call,) = read(layout.format(*WANTED[0], *WANTED[1]))
    assert said(call) == WANTED
    assert call.utterances[1].start == start


def test_rolling_captions_say_each_line_once(read):
    cues = ["my bill", "my bill\nis wrong", "is wrong\nthis month"]
    text = "WEBVTT\n\n" + "".join(f"00:0{n}.000 --> 00:0{n + 1}.000\n{cue}\n\n" for n, cue in enumerate(cues))
    assert " ".join(each.text for each in read(text)[0].utterances) == "my bill is wrong this month"


@pytest.mark.parametrize(
    "content",
    [
        FRAME.to_csv(index=False),
        FRAME.to_csv(index=False, sep=";").encode("cp1252"),
        FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
        "March export\n\n" + FRAME.rename(columns=str.upper).to_csv(index=False) + "\n,,,\n",
        gzip.compress(FRAME.to_csv(index=False).encode("utf-8-sig"), mtime=0),
        FRAME.to_json(orient="records", lines=True),
        FRAME.to_parquet(),
        workbook([["March export"], [], *ROWS]),
    ],
    ids=["csv", "semicolons", "utf-16", "title", "gzip", "json lines", "parquet", "excel"],
)
def test_a_table_however_it_was_saved(read, content):
    first, second = read(content, "export")
    assert (first.id, second.id, said(first), list(first.metadata.values())) == ("a", "b", WANTED, ["x"])


@pytest.mark.parametrize("frame", [FRAME, pl.DataFrame(ROWS[1:], schema=ROWS[0], orient="row")])
def test_data_frames(frame):
    assert said(callgist.read_calls(frame)[0]) == WANTED


def test_one_row_a_call_with_a_column_for_the_domain(read):
    text = 'id,transcript,queue\n7,"Agent: How can I help?\nCustomer: My café bill is wrong, again.",billing\n'
    (call,) = read(text, "calls.csv", columns={"domain": "queue"})
    assert (call.id, call.domain, said(call)) == ("7", "billing", WANTED)


def test_an_unknown_column_is_named_with_its_fix(read):
    text = "call_id,who,blurb\n1,Agent,How can I help you today\n1,Caller,I have lost my card\n"
    with pytest.raises(InputError, match="Found: call_id, who, blurb. Name it with --column text=blurb"):
        read(text, "calls.csv")
    assert len(read(text, "calls.csv", columns={"text": "blurb"})[0].utterances) == 2


def test_an_unquoted_separator_in_the_last_column_is_kept(read):
    assert read("speaker;text\nAgent;Yes;no\n", "calls.csv")[0].utterances[0].text == "Yes;no"


def test_an_ambiguous_date_is_not_guessed(read):
    text = "call,speaker,text,date\n1,Agent,Hello,03/04/2026\n"
    with pytest.warns(CallgistWarning, match="--date-order"):
        assert read(text, "calls.csv")[0].started_at is None
    assert read(text, "calls.csv", date_order="dmy")[0].started_at.startswith("2026-04-03")


def test_roles_and_a_crm_export_are_joined(read, tmp_path):
    (tmp_path / "crm.csv").write_text("File name,Domain,Date,Wrap-up\nrec-1.wav,billing,2026-03-09,refund\n")
    (call,) = read("ch_0: Hello.\nch_1: Hi.", "rec-1.txt", roles={"ch_1": "rep"}, metadata=tmp_path / "crm.csv")
    assert (call.domain, call.started_at[:10], call.metadata["Wrap-up"]) == ("billing", "2026-03-09", "refund")
    assert call.utterances[1].role == "agent"


def test_a_folder_passes_over_other_files_and_keeps_ids_apart(tmp_path):
    for name in ("a/call.txt", "b/call.txt", "call.wav"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("Agent: Hello.\nCaller: Hi.")
    with pytest.warns(CallgistWarning, match="Passed over 1 recording"):
        assert len({each.id for each in callgist.read_calls(tmp_path)}) == 2


@pytest.mark.parametrize("text", ["Leë Lânî-Vuçmüsé", "Ñandú à côté", "荷物が届きません", "£5 ✅"])
def test_utf_8_is_never_taken_for_another_encoding(read, text):
    assert said(read(f"Agent: {text}")[0]) == [("Agent", text)]


def test_shift_jis_with_full_width_times(read):
    (call,) = read("話者,発話,開始\nお客様,荷物が届きません。確認してください。,１．５\n".encode("cp932"), "calls.csv")
    assert (call.utterances[0].text, call.utterances[0].start) == ("荷物が届きません。確認してください。", 1.5)


def test_a_call_whose_rows_have_no_words_is_kept(read):
    assert [each.id for each in read("call,speaker,text\n1,Agent,\n2,Agent,Hello\nTotal,,\n", "calls.csv")] == [
        "1",
        "2",
    ]
