import base64
import io
import json
import os
import shutil
import struct
import wave
from pathlib import Path
from types import SimpleNamespace as Fake

import av
import numpy as np
import pytest

import callgist
from callgist.audio import transcription
from callgist.audio.channels import distinct_channels, without_echoes
from callgist.audio.decoding import RATE, blocks
from callgist.audio.recognition import Stretch, recognise, stretches_of, windows_of
from callgist.schema.calls import Word
from tests.helpers import ROOT, rows, texts

pytestmark = pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
EXAMPLE = ROOT / "examples/audio/delivery-06.wav"
RECOGNIZER = os.environ.get("CALLGIST_TEST_RECOGNIZER")
needs_model = pytest.mark.skipif(not RECOGNIZER, reason="no speech model is at hand; set CALLGIST_TEST_RECOGNIZER")


def samples_of(audio):
    return np.hstack([block for _, block in blocks(audio if isinstance(audio, bytes) else Path(audio).read_bytes())])


def encoded(samples, container="wav", codec="pcm_s16le", rate=8000):
    file, layout = io.BytesIO(), ("mono", "stereo")[len(samples) - 1]
    with av.open(file, "w", container) as out:
        out.metadata["title"] = "Priscilla Okonkwo"
        stream = out.add_stream(codec, rate=rate, layout=layout)
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples, np.float32), "fltp", layout)
        frame.rate = RATE
        out.mux([*stream.encode(frame), *stream.encode()])
    return file.getvalue()


@pytest.fixture
def heard(monkeypatch):
    """Stands in for the speech model: each stretch of speech is one word. Returns the calls that were made to it."""
    made = []

    def hear(_, stretches, __):
        made.append(stretches)
        return [[Word("hello", s.start, s.start + s.seconds)] for s in stretches]

    monkeypatch.setattr(transcription, "recogniser", lambda *_: None)
    monkeypatch.setattr(transcription, "recognise", hear)
    return made


@pytest.mark.parametrize(
    ("container", "codec", "rate"),
    [
        ("wav", "pcm_mulaw", 8000),
        ("wav", "pcm_alaw", 8000),
        ("mp3", "mp3", 16000),
        ("flac", "flac", 8000),
        ("ogg", "libopus", 16000),
        ("ipod", "aac", 16000),
    ],
)
def test_what_phone_systems_write_is_decoded(container, codec, rate):
    tone = 0.5 * np.sin(np.arange(2 * RATE) * 2 * np.pi * 440 / RATE)
    left, right = samples_of(encoded(np.stack((tone, 0 * tone)), container, codec, rate))
    assert np.argmax(abs(np.fft.rfft(left[RATE // 2 :][:RATE]))) == 440 and abs(right).max() < 0.05


def test_gsm_in_a_wav_file_is_decoded():
    layout, sound = struct.pack("<HHIIHHHH", 0x31, 1, 8000, 1625, 65, 0, 2, 320), bytes(65 * 50)  # 40 ms a frame
    body = b"WAVEfmt %b%bdata%b%b" % (struct.pack("<I", len(layout)), layout, struct.pack("<I", len(sound)), sound)
    assert samples_of(b"RIFF" + struct.pack("<I", len(body)) + body).shape == (1, 2 * RATE)


def test_a_word_timed_at_the_end_of_the_stretch_before_goes_back_to_its_own():
    timed = [(" Hello?", 0.1, 0.6), (" Of", 0.8, 1.0), (" course.", 1.7, 2.2)]
    segment = Fake(
        no_speech_prob=0,
        compression_ratio=1,
        words=[Fake(word=text, start=start, end=end) for text, start, end in timed],
    )
    model = Fake(transcribe=lambda *_, **__: ([segment], None), model=Fake(model=Fake(is_multilingual=False)))
    first, second = recognise(model, [Stretch(0, start, np.zeros(RATE, np.float32)) for start in (0, 40)], None)
    assert first == [Word("Hello?", 0.1, 0.6)] and second == [Word("Of", 40, 40.2), Word("course.", 40.2, 40.7)]


def test_a_window_in_which_the_recogniser_loops_is_heard_again():
    def transcribe(_, beam_size, **__):
        words = [Fake(word=" six", start=0.1, end=0.4)] * (50 if beam_size == 1 else 2)
        return [Fake(no_speech_prob=0, compression_ratio=len(words), start=0.1, words=words)], None

    model = Fake(transcribe=transcribe, model=Fake(model=Fake(is_multilingual=False)))
    assert len(recognise(model, [Stretch(0, 0, np.zeros(RATE, np.float32))], None)[0]) == 2


def test_identical_and_silent_channels_are_not_speakers():
    agent, caller = samples_of(EXAMPLE)
    assert [
        len(distinct_channels([np.stack(pair)])) for pair in ((agent, caller), (agent, agent / 2), (0 * agent, caller))
    ] == [2, 1, 1]


def test_an_echo_is_silenced_and_the_speech_beside_it_is_not():
    agent, caller = samples_of(EXAMPLE)
    _, cleaned = without_echoes(np.stack((agent, caller + 0.25 * np.roll(agent, RATE // 8))))
    ours, theirs = ([s.start for s in stretches_of(samples, 1, 0)] for samples in (cleaned, caller))
    assert ours == pytest.approx(theirs, abs=0.3)


def test_silence_tones_and_music_hold_no_speech():
    time = np.arange(10 * RATE) / RATE
    keys = (np.sin(2 * np.pi * 697 * time) + np.sin(2 * np.pi * 1209 * time)) * (time % 0.4 < 0.15) / 4
    music = sum(np.sin(2 * np.pi * pitch * 2 ** (np.floor(2 * time) % 5 / 6) * time) for pitch in (262, 330, 392)) / 8
    assert [stretches_of(sound.astype(np.float32), 0, 0) for sound in (0 * time, keys, music)] == [[], [], []]


def test_windows_are_packed_across_channels():
    stretches = [Stretch(number % 2, 0, np.zeros(9 * RATE)) for number in range(7)]
    assert list(map(len, windows_of(stretches))) == [3, 3, 1]


def test_turns_stand_in_the_order_spoken(heard):
    utterances = callgist.read_calls(EXAMPLE)[0].utterances
    assert [u.start for u in utterances] == sorted(u.start for u in utterances)
    assert [u.speaker for u in utterances][0] == "ch_0" and {u.channel for u in utterances} == {0, 1}


def test_a_damaged_recording_is_named_and_the_rest_goes_on(heard, cli):
    os.mkdir("in")
    shutil.copy(EXAMPLE, "in/good.wav")
    Path("in/bad.mp3").write_bytes(b"not sound at all" * 99)
    Path("in/empty.wav").write_bytes(b"")
    result = cli("convert", "in", status=1)
    assert (
        [row["id"] for row in rows(result.stdout)] == ["good"]
        and "in/bad.mp3: " in result.stderr
        and "in/empty.wav: " in result.stderr
    )


def test_a_transcript_stands_for_its_recording_and_strays_wait_to_be_asked_for(heard, cli):
    os.mkdir("in")
    for name in "ab":
        shutil.copy(EXAMPLE, f"in/{name}.wav")
    Path("in/a.txt").write_text("Agent: Hello.\nCaller: Hi.")
    result = cli("convert", "in")
    assert ([row["id"] for row in rows(result.stdout)], heard) == (["a"], []) and "--recognizer" in result.stderr
    assert [row["id"] for row in rows(cli("convert", "in", "--recognizer", "small").stdout)] == ["a", "b"]


def test_no_finished_recording_is_recognised_again_even_once_it_has_moved(heard, cli):
    os.mkdir("in")
    for name in "ab":
        shutil.copy(EXAMPLE, f"in/{name}.wav")
        cli("convert", "in", "-o", "out/")
    os.rename("in", "archive")
    cli("convert", "archive", "-o", "out/")
    assert len(heard) == len(callgist.read_calls("out")) == 2


def test_a_vcon_with_its_recording_inside_names_its_parties(heard, tmp_path):
    dialog = {
        "type": "recording",
        "parties": [0, 1],
        "encoding": "base64url",
        "body": base64.urlsafe_b64encode(EXAMPLE.read_bytes()).decode(),
    }
    parties = [{"name": "Ann", "role": "agent"}, {"name": "Bob", "role": "customer"}]
    (path := tmp_path / "call.json").write_text(json.dumps({"vcon": "0.0.1", "parties": parties, "dialog": [dialog]}))
    assert {(u.speaker, u.role) for u in callgist.read_calls(path)[0].utterances} == {
        ("Ann", "agent"),
        ("Bob", "caller"),
    }


def test_masked_words_are_silent_on_every_channel_and_no_tag_is_kept(monkeypatch, heard, cli):
    words = [
        Word(word, 1 + n, 1.9 + n)
        for n, word in enumerate(["Hello", "my", "name", "is", "Priscilla", "Okonkwo", "and", "I", "need", "help"])
    ]
    monkeypatch.setattr(transcription, "recognise", lambda _, stretches, __: [words] + [[]] * (len(stretches) - 1))
    original = samples_of(EXAMPLE) + 0.01
    Path("+14155550134.wav").write_bytes(encoded(original))
    cli("redact", "+14155550134.wav", "--audio-out", "masked")
    (path,) = Path("masked").iterdir()
    assert "555" not in path.name[:12] and b"Okonkwo" not in path.read_bytes()
    with wave.open(str(path)) as file:
        assert (file.getnchannels(), file.getframerate()) == (2, 8000)
    levels = abs(samples_of(path)).max(axis=0)
    assert (
        levels[5 * RATE : 7 * RATE].max() == 0 < levels[: int(4.5 * RATE)].mean()
        and levels[int(7.5 * RATE) :].mean() > 0
    )


@needs_model
@pytest.mark.parametrize("mono", [False, True])
def test_from_a_recording_to_a_masked_summary(tmp_path, mono):
    samples = samples_of(EXAMPLE)
    (path := tmp_path / "call.wav").write_bytes(encoded(samples.mean(axis=0, keepdims=True) if mono else samples))
    (summary,) = callgist.summarize(path, recognizer=RECOGNIZER)
    assert summary.section("reason")[0].role == "caller" and "broken" in texts(summary, "reason").lower()
    assert "replacement" in texts(summary, "outcome") and "Martin" not in repr(summary)


@needs_model
def test_a_masked_recording_no_longer_says_the_name(tmp_path):
    callgist.redact(EXAMPLE, audio_out=tmp_path, recognizer=RECOGNIZER)
    before, after = (
        " ".join(u.text for u in callgist.read_calls(path, recognizer=RECOGNIZER)[0].utterances)
        for path in (EXAMPLE, tmp_path)
    )
    assert "Martin" in before and "Martin" not in after and "replacement" in after
