import json
import re

import pytest

import callgist
from tests.helpers import SHARED, needs_shared

HELLO, BILL = "How can I help?", "My bill is wrong."
TURNS = [(HELLO, 1.0, 2.0), (BILL, 3.0, 4.0)]


def each(make):
    return [make(side, *turn) for side, turn in enumerate(TURNS)]


def each_word(make):
    return [
        make(side, word, a + n / 4, a + (n + 1) / 4)
        for side, (text, a, _) in enumerate(TURNS)
        for n, word in enumerate(text.split())
    ]


def amazon_word(side, word, a, b):
    return {
        "type": "pronunciation",
        "start_time": str(a),
        "end_time": str(b),
        "speaker_label": f"spk_{side}",
        "alternatives": [{"content": word}],
    }


DOCUMENTS = {
    "transcribe": {"results": {"transcripts": [{"transcript": ""}], "items": each_word(amazon_word)}},
    "contact lens": {
        "Participants": [{"ParticipantId": each, "ParticipantRole": each} for each in ("AGENT", "CUSTOMER")],
        "Transcript": each(
            lambda side, text, a, b: {
                "ParticipantId": ("AGENT", "CUSTOMER")[side],
                "Content": text,
                "BeginOffsetMillis": a * 1000,
                "EndOffsetMillis": b * 1000,
            }
        ),
    },
    "google v1": {
        "results": [
            {"alternatives": [{"transcript": f"{HELLO} {BILL}"}]},
            {
                "alternatives": [
                    {
                        "words": each_word(
                            lambda side, word, a, b: {
                                "word": word,
                                "startTime": f"{a}s",
                                "endTime": f"{b}s",
                                "speakerTag": side + 1,
                            }
                        )
                    }
                ]
            },
        ]
    },
    "google v2": {
        "results": each(
            lambda side, text, a, b: {
                "channelTag": side + 1,
                "alternatives": [
                    {"transcript": text, "words": [{"word": text, "startOffset": f"{a}s", "endOffset": f"{b}s"}]}
                ],
            }
        )[::-1]
    },
    "azure": {
        "recognizedPhrases": each(
            lambda side, text, a, b: {
                "channel": side,
                "offsetInTicks": a * 1e7,
                "durationInTicks": 1e7,
                "nBest": [{"display": text}],
            }
        )[::-1]
    },
    "deepgram": {
        "results": {
            "channels": [
                {
                    "alternatives": [
                        {
                            "transcript": "",
                            "words": each_word(
                                lambda side, word, a, b: {"word": word, "start": a, "end": b, "speaker": side}
                            ),
                        }
                    ]
                }
            ]
        }
    },
    "assemblyai": {
        "audio_url": "",
        "text": "",
        "utterances": each(
            lambda side, text, a, b: {"speaker": "AB"[side], "text": text, "start": a * 1000, "end": b * 1000}
        ),
    },
    "whisperx": {
        "segments": each(
            lambda side, text, a, b: {"speaker": f"SPEAKER_0{side}", "text": f" {text}", "start": a, "end": b}
        )
    },
    "whisper.cpp": {
        "transcription": each(
            lambda side, text, a, b: {"speaker": str(side), "text": text, "offsets": {"from": a * 1000, "to": b * 1000}}
        )
    },
}


def read(tmp_path, document):
    (tmp_path / "export").write_text(json.dumps(document, indent=1))
    return callgist.read_calls(tmp_path / "export")[0]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_words_speakers_and_times_are_kept(tmp_path, name):
    utterances = read(tmp_path, DOCUMENTS[name]).utterances
    assert [(each.text, each.start, each.end) for each in utterances] == TURNS
    assert len({each.speaker for each in utterances} - {None}) == 2


@pytest.mark.parametrize(
    "document",
    [
        {
            "entries": each(
                lambda side, text, a, b: {
                    "text": text,
                    "role": ("AGENT", "CUSTOMER")[side],
                    "start_timestamp_usec": int(a * 1e6),
                }
            )
        },
        {"messages": each(lambda side, text, a, b: {"role": ("assistant", "user")[side], "content": text})},
        {
            "vcon": "0.0.1",
            "parties": [{"role": "agent"}, {"role": "customer"}],
            "dialog": each(
                lambda side, text, a, b: {"type": "text", "originator": side, "parties": [side], "body": text}
            ),
        },
    ],
)
def test_roles_are_read(tmp_path, document):
    assert [(each.role, each.text) for each in read(tmp_path, document).utterances] == [
        ("agent", HELLO),
        ("caller", BILL),
    ]


def test_a_doubled_channel_is_said_once(tmp_path):
    phrases = [each | {"channel": channel} for each in DOCUMENTS["azure"]["recognizedPhrases"] for channel in (0, 1)]
    assert [each.text for each in read(tmp_path, {"recognizedPhrases": phrases}).utterances] == [HELLO, BILL]


def test_segments_with_no_time_or_speaker_stay_in_order(tmp_path):
    first, last = DOCUMENTS["whisperx"]["segments"]
    assert [each.text for each in read(tmp_path, {"segments": [first, {"text": "Um."}, last]}).utterances] == [
        HELLO,
        "Um.",
        BILL,
    ]


def _words(text):
    return re.findall(r"\w+", text.lower())


@needs_shared
@pytest.mark.parametrize(
    ("folder", "whole"),
    [
        ("amazon-call-analytics", lambda each: " ".join(turn["Content"] for turn in each["Transcript"])),
        ("amazon-transcribe", lambda each: each["results"]["transcripts"][0]["transcript"]),
        ("deepgram", lambda each: each["results"]["channels"][0]["alternatives"][0]["transcript"]),
        ("assemblyai", lambda each: each["text"]),
        ("whisper", lambda each: " ".join(segment["text"] for segment in each["segments"])),
    ],
)
def test_real_files_convert_whole(folder, whole):
    paths = sorted((SHARED / "samples" / folder).glob("*.json"))
    assert paths
    for path in paths:
        document, (call,) = json.loads(path.read_bytes()), callgist.read_calls(path)
        order = sorted if "channel_labels" in document.get("results", {}) else list
        assert order(_words(" ".join(each.text for each in call.utterances))) == order(_words(whole(document))), path
        assert all(each.start is not None for each in call.utterances)


@needs_shared
@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
def test_every_sample_is_read_and_amazons_issue_is_our_reason():
    calls = callgist.read_calls(SHARED / "samples")
    files = {str(path) for path in (SHARED / "samples").rglob("*") if path.suffix in (".json", ".vtt", ".srt")}
    assert {each.source for each in calls if each.utterances} >= files
    assert "my card fell into the water" in callgist.summarize(SHARED / "samples/amazon-call-analytics")[0].reason.text
