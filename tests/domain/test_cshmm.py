import msgspec
import numpy as np
import pytest
from pytest import approx

import callgist
from callgist.arrays import Ragged
from callgist.chain.hmm import Hmm, normalise
from callgist.chain.inference import Chain
from callgist.papers.cshmm.topics import label_utterances
from callgist.papers.cshmm.topologies import merge, split
from callgist.text.pack import pack
from tests.helpers import call, themed


def unmarked(count):
    return [msgspec.structs.replace(each, marks=None) for each in themed(count)]


def test_an_utterance_takes_the_topic_with_the_largest_sum():
    topics = np.array([[0, 0], [0.9, 0.1], [0.25, 0.75], [0.25, 0.75]], np.float32)
    words = Ragged(np.array([1, 2, 1, 2, 3], np.int32), np.array([0, 2, 5, 5]))
    assert label_utterances(topics, words).tolist() == [1, 2, 0]


def test_splitting_shares_the_other_domains_between_the_self_loop_and_this_one():
    def pair(stay):
        moves = np.array([[[[stay, 1 - stay], [0.5, 0.5]]]])
        return Hmm(Chain(np.array([[0.5, 0.5]]), moves), normalise(np.ones((1, 2, 2)), 1))

    merged = merge([pair(0.8), pair(0.4)])
    assert merged.chain.transitions[0, 0] == approx(np.array([[0.6, 0.1, 0.3], [0.5, 0.5, 0], [0.5, 0, 0.5]]))
    assert split(merged, 1, 0).chain.transitions[0, 0, 0] == approx([0.6 + 0.15, 0.1 + 0.15])


@pytest.mark.parametrize("emission", ["label", "mixture", "words"])
def test_the_summary_is_the_domain_talk_and_the_domain_is_inferred(emission):
    model = callgist.train(unmarked(90), from_scratch=True, topics=6, emission=emission, seed=1)
    for each in themed(6):
        summary = callgist.summarize(msgspec.structs.replace(each, domain=None), model, method="cshmm")
        assert summary.domain == each.domain
        chosen = {line.index for line in summary.summary}
        assert {each.marks.reason[0].index, each.marks.outcome[0].index} <= chosen
        assert len(chosen) < len(each.utterances)


@pytest.mark.parametrize(("topology", "common"), [("ergodic", 0), ("ergodic", 3), ("concat", 1), ("concat", 3)])
def test_each_topology_is_a_distribution_with_distinct_common_states(topology, common):
    model = callgist.train(unmarked(30), from_scratch=True, topics=6, topology=topology, common_speakers=common)
    hmm = model.domains.hmm
    assert hmm.chain.transitions.sum(axis=(1, 3)) == approx(1)
    assert hmm.emissions.sum(axis=1) == approx(1)
    assert len({hmm.emissions[:, :, state].round(6).tobytes() for state in range(common)}) == common
    assert (hmm.chain.transitions[:, :, -1, -2] > 0).all() == (topology == "ergodic")


def test_direct_moves_let_one_domain_follow_another():
    joined = pack([call("c The radiator valve went wrong. | a I replaced the heating pressure. | "
                        "c The courier depot went wrong. | a I replaced the package label.")])  # fmt: skip
    model = callgist.train(unmarked(60), from_scratch=True, topics=6, direct_moves=True).domains
    assert [model.domains[each] for each in model.decode(joined)] == ["boiler", "boiler", "parcel", "parcel"]


def test_a_named_speaker_gets_states_of_its_own():
    calls = unmarked(30)
    for each in calls:
        each.utterances[-1].speaker = "Supervisor"
    model = callgist.train(calls, from_scratch=True, topics=6, speakers=("caller", "agent", "supervisor")).domains
    goodbye, valve = model.symbols.stems.number(["goodby", "valv"])
    assert model.hmm.emissions[2, goodbye, 0] > 100 * model.hmm.emissions[2, valve, 0]


def test_unseen_words_and_domains_get_finite_scores(themed_model):
    reading = themed_model.domains.read(pack([call("c Zyx qwv. | a Plugh xyzzy.", domain="unheard of")]))
    assert np.isfinite(reading.particular).all()
    assert reading.particular == approx(reading.uncommon)
