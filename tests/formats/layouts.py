"""Writes the same turns in each vendor's layout. The speed benchmark uses these too."""

import json
from collections.abc import Callable
from typing import NamedTuple


class Turn(NamedTuple):
    side: int  # 0 is the agent
    start: float
    end: float
    text: str

    @property
    def words(self):
        """Each word with its start and end."""
        said = self.text.split()
        step = (self.end - self.start) / len(said)
        return [
            (word, round(self.start + n * step, 2), round(self.start + (n + 1) * step, 2))
            for n, word in enumerate(said)
        ]


ROLES, EPOCH = ("AGENT", "CUSTOMER"), 1_772_020_920


def ms(seconds):
    return round(1000 * seconds)


def clock(seconds, sign="."):
    return f"{int(seconds) // 3600:02}:{int(seconds) // 60 % 60:02}:{int(seconds) % 60:02}{sign}{ms(seconds) % 1000:03}"


def iso(seconds):
    return f"2026-03-09T{clock(seconds)}Z"


def every_word(turns):
    return [(turn.side, *word) for turn in turns for word in turn.words]


def listed(key: str, entry: Callable, **others):
    return lambda turns: {key: [entry(turn) for turn in turns], **others}


def transcribe(turns):
    items = [
        {"start_time": str(a), "end_time": str(b), "speaker_label": f"spk_{side}", "alternatives": [{"content": word}]}
        for side, word, a, b in every_word(turns)
    ]
    return {"results": {"transcripts": [], "items": items}}


def google(turns):
    words = [
        {"word": w, "startTime": f"{a}s", "endTime": f"{b}s", "speakerTag": side + 1}
        for side, w, a, b in every_word(turns)
    ]
    return {"results": [{"alternatives": [{"words": words}]}]}


def deepgram(turns):
    words = [{"word": w, "start": a, "end": b, "speaker": side} for side, w, a, b in every_word(turns)]
    return {"results": {"channels": [{"alternatives": [{"words": words}]}]}}


def deepgram_utterances(turns):
    said = [{"transcript": t.text, "start": t.start, "end": t.end, "speaker": t.side, "channel": 0} for t in turns]
    return {"results": deepgram(turns)["results"] | {"utterances": said}}


def speechmatics(turns):
    def entry(side, w, a, b):
        return {
            "alternatives": [{"content": w, "speaker": f"S{side}"}],
            "start_time": a,
            "end_time": b,
        }  # noqa: E731

    return {"format": "2.9", "results": [entry(*word) for word in every_word(turns)]}


def watson(turns):
    results = [{"final": True, "alternatives": [{"transcript": t.text, "timestamps": t.words}]} for t in turns]
    return {"results": results, "speaker_labels": [{"from": a, "speaker": side} for side, _, a, _ in every_word(turns)]}


def genesys(turns):
    def phrase(t):
        purpose, length = ("internal", "external")[t.side], {"milliseconds": ms(t.end - t.start)}
        return {"text": t.text, "participantPurpose": purpose, "startTimeMs": ms(EPOCH + t.start), "duration": length}

    return {"startTime": ms(EPOCH), "transcripts": [{"phrases": list(map(phrase, turns))}]}


def lens_turn(t):
    return {
        "ParticipantRole": ROLES[t.side],
        "Content": t.text,
        "BeginOffsetMillis": ms(t.start),
        "EndOffsetMillis": ms(t.end),
    }


def lens_events(turns):
    events = [{"ContactId": "c", "EventType": "SEGMENTS", "Segments": [{"Transcript": lens_turn(t)}]} for t in turns]
    return "".join(json.dumps(event) + "\n" for event in [{"ContactId": "c", "EventType": "STARTED"}, *events])


def lines(form: Callable, head=""):
    return lambda turns: head + "".join(form(turn) for turn in turns)


LAYOUTS = {
    "Call format": listed("utterances", lambda t: {"speaker": ROLES[t.side], "text": t.text, "start": t.start}),
    "Amazon Transcribe": transcribe,
    "Amazon analytics": listed("Transcript", lens_turn),
    "Connect events": lens_events,
    "Connect GetTranscript": listed(
        "Transcript",
        lambda t: {
            "Type": "MESSAGE",
            "Content": t.text,
            "ParticipantRole": ROLES[t.side],
            "AbsoluteTime": iso(t.start),
        },
    ),
    "Bedrock Data Automation": listed(
        "audio_segments",
        lambda t: {
            "text": t.text,
            "speaker": {"speaker_label": f"spk_{t.side}"},
            "start_timestamp_millis": ms(t.start),
        },
    ),
    "Google": google,
    "Google inline": lambda turns: {"results": {"gs://b/a.wav": {"inlineResult": {"transcript": google(turns)}}}},
    "Azure batch": listed(
        "recognizedPhrases",
        lambda t: {"channel": t.side, "offsetInTicks": ms(t.start) * 10**4, "nBest": [{"display": t.text}]},
    ),
    "Azure fast": listed(
        "phrases", lambda t: {"speaker": t.side + 1, "offsetMilliseconds": ms(t.start), "text": t.text}
    ),
    "Deepgram": deepgram,
    "Deepgram utterances": deepgram_utterances,
    "AssemblyAI": listed(
        "utterances", lambda t: {"speaker": "AB"[t.side], "text": t.text, "start": ms(t.start)}, audio_url="", text=""
    ),
    "Whisper": listed("segments", lambda t: {"text": t.text, "start": t.start, "speaker": f"SPEAKER_0{t.side}"}),
    "Genesys": genesys,
    "Twilio": listed(
        "sentences", lambda t: {"media_channel": t.side + 1, "start_time": str(t.start), "transcript": t.text}
    ),
    "Speechmatics": speechmatics,
    "Watson": watson,
    "Rev.ai": listed(
        "monologues",
        lambda t: {"speaker": t.side, "elements": [{"value": w, "ts": a, "end_ts": b} for w, a, b in t.words]},
    ),
    "Gladia": lambda turns: {
        "transcription": {
            "utterances": [{"text": t.text, "start": t.start, "speaker": t.side, "channel": 0} for t in turns]
        }
    },
    "ElevenLabs": lambda turns: {
        "language_code": "en",
        "words": [
            {"text": w, "start": a, "end": b, "speaker_id": f"speaker_{side}"} for side, w, a, b in every_word(turns)
        ],
    },
    "ElevenLabs Agents": listed(
        "transcript", lambda t: {"role": ("agent", "user")[t.side], "message": t.text, "time_in_call_secs": t.start}
    ),
    "Dialpad": listed("lines", lambda t: {"name": ("Ann", "Bob")[t.side], "content": t.text, "time": iso(t.start)}),
    "Vapi": listed(
        "messages", lambda t: {"role": ("bot", "user")[t.side], "message": t.text, "secondsFromStart": t.start}
    ),
    "Retell": listed(
        "transcript_object",
        lambda t: {
            "role": ("agent", "user")[t.side],
            "content": t.text,
            "words": [{"word": w, "start": a, "end": b} for w, a, b in t.words],
        },
    ),
    "LiveKit": listed(
        "items",
        lambda t: {
            "type": "message",
            "role": ("assistant", "user")[t.side],
            "content": [t.text],
            "created_at": EPOCH + t.start,
        },
    ),
    "vCon": listed(
        "dialog",
        lambda t: {"type": "text", "originator": t.side, "body": t.text, "start": iso(t.start)},
        parties=[{}, {}],
    ),
    "Plain text": lines(lambda t: f"[{clock(t.start)}] {('Dr. Bob van Dijk', 'Lee, Ann')[t.side]}: {t.text}\n"),
    "Otter text": lines(lambda t: f"Speaker {t.side + 1}  {clock(t.start)}\n{t.text}\n\n"),
    "WebVTT": lines(lambda t: f"{clock(t.start)} --> {clock(t.end)}\n<v {ROLES[t.side]}>{t.text}\n\n", "WEBVTT\n\n"),
    "Zoom captions": lines(
        lambda t: (
            f"{clock(t.start)} --> {clock(t.end)}\n{('ann@example.com', '+1 415 555 0134')[t.side]}: {t.text}\n\n"
        ),
        "WEBVTT\n\n",
    ),
    "CSV": lines(lambda t: f'{t.start},{ROLES[t.side]},"{t.text}"\n', "start,speaker,text\n"),
    "whisper.cpp CSV": lines(lambda t: f'{ms(t.start)},{ms(t.end)},{t.side},"{t.text}"\n', "start,end,speaker,text\n"),
}


def written(name, turns):
    """Return a file's bytes."""
    made = LAYOUTS[name](turns)
    return (made if isinstance(made, str) else json.dumps(made)).encode()
