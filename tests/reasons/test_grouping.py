import json

import numpy as np
import pytest

import callgist
from benchmarks.reasons import matched_accuracy
from callgist import ModelError
from callgist.components.requests import core
from callgist.reasons import encoders
from callgist.reasons.clusters import find_centroids, nearest
from tests.helpers import CASES, corpus, indexes

THEMES = {
    "password": ["I forgot my password", "my password needs resetting", "reset my password", "my password is wrong"],
    "parcel": ["my parcel has not arrived", "where is my parcel", "the parcel never arrived", "track my parcel"],
    "mortgage": ["what is my mortgage rate", "change my mortgage", "pay off my mortgage", "a mortgage quote"],
}


def requests(*themes):
    return [
        {"id": f"{theme}-{number}", "utterances": [{"text": text}]}
        for theme in themes
        for number, text in enumerate(THEMES[theme])
    ]


def group(calls, **options):
    return callgist.group_reasons(calls, **options)


def by_theme(grouping):
    return {(each.id.split("-")[0], each.group) for each in grouping.assignments}


def test_it_finds_the_groups_and_names_them_in_the_callers_words():
    grouping = group(requests(*THEMES))
    assert len(by_theme(grouping)) == len(grouping.groups) == 3
    assert all(each.id.split("-")[0] in each.label.lower() for each in grouping.assignments)
    assert [(each.count, each.share) for each in grouping.groups] == [(4, pytest.approx(1 / 3))] * 3
    assert group(requests(*THEMES)[::-1]).assignments == grouping.assignments[::-1]
    assert len(group(requests(*THEMES), groups=2).groups) == 2


def test_clusters_of_uneven_sizes_are_recovered():
    random = np.random.default_rng(0)
    truth = np.repeat(np.arange(8), [600, 300, 200, 100, 80, 60, 40, 30])
    vectors = encoders.unit((random.normal(size=(8, 64))[truth] + random.normal(size=(len(truth), 64))).astype("f4"))
    assert matched_accuracy(truth, nearest(vectors, find_centroids(vectors))[0]) > 0.98


def test_identical_calls_one_call_and_none():
    assert [each.count for each in group(requests("parcel")[:1] * 50).groups] == [50]
    assert group(requests("parcel")[:1]).groups[0].label == "Parcel has not arrived"
    assert group([]).groups == []
    assert group([{"utterances": []}]).assignments[0].group is None


def test_framing_is_not_part_of_a_request():
    assert (
        core("Hi, um, my name is [NAME]. I'm calling to to close my account, please.").strip(" ,.")
        == "close my account"
    )
    assert core("I don't want to cancel") == "I don't want to cancel"


def test_saved_groups_can_be_renamed_and_merged_and_new_ones_are_offered(tmp_path):
    path, first = tmp_path / "groups.json", group(requests("password", "parcel"))
    first.save(path)
    assert group(requests("password", "parcel"), using=path).assignments == first.assignments
    saved = json.loads(path.read_text())
    for each in saved["groups"]:
        each["label"] = "Old hat"
    path.write_text(json.dumps(saved))
    old, new = group(requests(*THEMES), using=path).groups
    assert (old.label, old.count, old.new) == ("Old hat", 8, False)
    assert (new.group, new.count, new.new) == (3, 4, True)
    path.write_text(json.dumps(saved | {"encoder": "another"}))
    with pytest.raises(ModelError, match="made with the encoder another"):
        group(requests("parcel"), using=path)
    path.write_text('{\n"groups": [,]}')
    with pytest.raises(ModelError, match="line 2"):
        group(requests("parcel"), using=path)


def test_labels_are_masked():
    calls = [{"utterances": [{"text": "My name is Priscilla Okonkwo and card 4111 1111 1111 1111 was stolen."}]}] * 4
    assert not {"Priscilla", "4111"} & set(repr(group(calls)).split())


def test_one_reason_in_different_words_is_one_group_and_nothing_is_downloaded(monkeypatch):
    monkeypatch.setattr(encoders, "fetch_minilm", None)
    calls = callgist.read_calls(CASES / "summaries/one-reason-many-groups.jsonl")
    groups = [assignment.group for assignment in group(calls).assignments]
    assert len(set(groups)) == len(set(zip(groups, (each.marks.category for each in calls), strict=True))) == 3


def test_a_call_that_fits_no_group_is_counted_as_such():
    odd = {"id": "odd", "utterances": [{"text": "a giraffe is eating the chimney"}]}
    grouping = group([*requests(*THEMES) * 10, odd])
    assert (len(grouping.groups), grouping.ungrouped, grouping.assignments[-1].label) == (3, 1, None)
    assert "(fit no group)" in repr(grouping) and not any("," in each.label for each in grouping.groups)


@pytest.mark.filterwarnings("ignore::callgist.CallgistWarning")
def test_a_sentence_model_loads_from_a_folder():
    try:
        encoder = encoders.load_encoder(encoders.fetch_minilm()[1].parent)
    except ModelError:
        pytest.skip("MiniLM cannot be downloaded here")
    lost, missing, other = encoder.encode(["where is the parcel", "track a package", "where is the bank"])
    assert missing @ lost > missing @ other + 0.1


def test_a_hundred_small_reasons_stay_apart():
    random, truth = np.random.default_rng(0), np.repeat(np.arange(120), 30)
    vectors = encoders.unit((random.normal(size=(120, 64))[truth] + random.normal(size=(3600, 64))).astype("f4"))
    assert matched_accuracy(truth, nearest(vectors, find_centroids(vectors))[0]) > 0.95


def test_calls_that_share_no_reason_are_swept_under_no_label():
    calls = [each for each in corpus("everyday/dev")[:80] if each.marks.reason]
    strays = [each.utterances[min(indexes(each, "reason"))].text for each in calls]
    found = group([*requests("parcel") * 10, *({"id": "stray", "utterances": [{"text": text}]} for text in strays)])
    placed = [each.group is not None for each in found.assignments if each.id == "stray"]
    assert min(saved.reach for saved in found.saved.groups) > 0.35
    assert found.groups[0].count < 45 and sum(placed) < len(placed) / 2
