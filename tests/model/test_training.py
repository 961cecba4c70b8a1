import json
import re

import msgspec
import pytest

import callgist
from callgist import Marks, Model, ModelError, storage
from callgist.model.inspection import describe
from callgist.model.model import BUNDLED
from callgist.papers.cshmm import topologies
from tests.helpers import call, themed, unseen_calls, write


def stored_words(model):
    return " ".join(re.findall(r'"words":(\[.*?\])', storage.serialise(model)[0].decode()))


def test_a_saved_model_gives_the_same_summaries(themed_model, tmp_path):
    themed_model.save(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["model.json", "model.safetensors"]
    assert callgist.summarize(themed(5), tmp_path) == callgist.summarize(themed(5), themed_model)


def test_a_damaged_newer_or_missing_model_is_named(themed_model, tmp_path):
    with pytest.raises(ModelError, match="cannot read model.json"):
        Model.load(tmp_path)
    themed_model.save(tmp_path)
    weights, header = tmp_path / "model.safetensors", tmp_path / "model.json"
    weights.write_bytes(weights.read_bytes()[:-9])
    with pytest.raises(ModelError, match="damaged"):
        Model.load(tmp_path)
    header.write_text(json.dumps(json.loads(header.read_text()) | {"format_version": 99}))
    with pytest.raises(ModelError, match="Upgrade"):
        Model.load(tmp_path)


def test_training_repeats_exactly(themed_model):
    again = callgist.train(themed(60), from_scratch=True, topics=6, phrase_support=5)
    assert storage.serialise(again) == storage.serialise(themed_model)


def test_a_model_keeps_no_names_digits_or_rare_words():
    calls = [call(id=str(number), domain="ab"[number % 2]) for number in range(12)]
    for each in calls:
        each.marks.personal = None
    calls[0].utterances[0].text += " Zanzibar"
    model = callgist.train(calls, from_scratch=True, topics=4)
    assert "refund" in stored_words(model)
    assert not re.search(r"priscilla|okonkwo|zanzibar|\d", stored_words(model))
    assert "priscilla" not in describe(model).lower()


def test_the_bundled_model_is_small_and_guesses_no_domain():
    assert (
        sum(path.stat().st_size for path in BUNDLED.parent.parent.rglob("*") if "__pycache__" not in path.parts) < 80e6
    )
    assert not re.search(r"\d", stored_words(Model.bundled()))
    assert callgist.summarize(call()).domain is None


def test_training_says_which_parts_are_whose():
    notes = repr(callgist.train([msgspec.structs.replace(each, marks=None) for each in themed(12)], topics=4))
    assert re.search("Class Speaker HMM: learned from 12 calls in 3 domains; converged", notes)
    assert re.search("Intent CRF.*from the bundled model", notes)


@pytest.mark.parametrize("from_scratch", [False, True])
@pytest.mark.parametrize("calls", [themed(1), themed(9, ["boiler"]), [*themed(9, ["boiler"]), *themed(1, ["parcel"])]])
def test_very_little_data_still_gives_a_working_model(calls, from_scratch):
    summary = callgist.summarize(calls[0], callgist.train(calls, from_scratch=from_scratch, topics=4))
    assert "went wrong" in summary.reason.text


def test_no_calls_and_missing_parts_are_explained():
    with pytest.raises(ModelError, match="nothing to train on"):
        callgist.train([])
    with pytest.raises(ModelError, match="two or more domains"):
        callgist.summarize(call(), callgist.train(themed(1), from_scratch=True), method="cshmm")


def test_a_teams_own_idea_of_the_reason_is_learned():
    def house_style(each):
        turns = [*each.utterances[:30], callgist.Utterance(role="agent", text="I'm logging this under code purple.")]
        return callgist.Call(id=each.id, utterances=turns + each.utterances[30:], marks=Marks(reason=[30]))

    calls = list(map(house_style, unseen_calls()))
    tuned = callgist.summarize(calls[24:], callgist.train(calls[:24]))
    assert sum(each.reason.index == 30 for each in tuned) >= 5
    assert all(each.section("outcome") for each in tuned)


def test_inspect_shows_domain_words_and_phrases(themed_model):
    shown = describe(themed_model)
    assert re.search(r"Domain parcel\n  words: [^\n]*courier", shown)
    assert re.search(r"before the reason: [^\n]*help", shown)


def test_tuning_reports_its_choice():
    calls = [msgspec.structs.replace(each, marks=None) for each in themed(40)]
    assert "domain accuracy 1.000 on 10 held-out calls" in repr(callgist.train(calls, tune=True, topics=4))


def test_ergodic_training_says_when_it_did_not_converge(monkeypatch):
    calls = [msgspec.structs.replace(each, marks=None) for each in themed(30)]
    monkeypatch.setattr(topologies, "_TOLERANCE", -1.0)
    assert "stopped before converging" in repr(
        callgist.train(calls, from_scratch=True, topics=4, topology="ergodic", common_speakers=2)
    )


def test_marks_reach_only_their_own_call_and_none_matching_is_refused(cli, tmp_path):
    for folder, text in (("a", "c I lost my card."), ("b", "a Hello. | c My kettle leaks.")):
        (tmp_path / folder).mkdir()
        write(tmp_path / folder / "calls.jsonl", [msgspec.structs.replace(call(text, "1"), marks=None)])
    for entry in ({"source": "b/calls.jsonl"}, {"content": callgist.read_calls("b")[0].key}):
        (tmp_path / "marks.jsonl").write_text(json.dumps({"id": "1", "marks": {"reason": [1]}} | entry))
        with pytest.warns(callgist.CallgistWarning):
            assert [
                bool(each.marks) for each in callgist.read_calls([tmp_path / "a", tmp_path / "b"], marks="marks.jsonl")
            ] == [False, True]
    assert "1 of the 1 call" in cli("train", "a", "b", "--marks", "marks.jsonl", "-o", "model").stderr
    with pytest.raises(callgist.UsageError, match="None of the marks"):
        callgist.train("a", marks="marks.jsonl")
