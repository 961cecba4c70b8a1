"""The rivals: sumy, and the two papers' pipeline built from hmmlearn and python-crfsuite."""

import json
import re
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import pycrfsuite
import Stemmer
from hmmlearn.hmm import CategoricalHMM
from tokenizers import Tokenizer

from benchmarks.data import WORD
from callgist import Call, Model
from callgist.chain.hmm import Hmm
from callgist.network.runner import open_session
from callgist.reasons.encoders import fetch_minilm

SUMY_METHODS = ("luhn", "sum_basic", "text_rank")


class _Words:
    """Stands in for sumy's tokeniser, which needs a download and is slower."""

    language = "english"

    def to_words(self, text: str) -> list[str]:
        return WORD.findall(text.lower())


def sumy(method: str) -> Callable[[list[str]], object]:
    """Return a function that picks 8 of a call's utterances."""
    from importlib import import_module

    from sumy.models.dom import ObjectDocumentModel, Paragraph, Sentence
    from sumy.nlp.stemmers import Stemmer as SumyStemmer
    from sumy.utils import get_stop_words

    kind = getattr(import_module(f"sumy.summarizers.{method}"), method.title().replace("_", "") + "Summarizer")
    summarizer, words = kind(SumyStemmer("english")), _Words()
    summarizer.stop_words = get_stop_words("english")
    return lambda texts: summarizer(ObjectDocumentModel([Paragraph([Sentence(each, words) for each in texts])]), 8)


def hmmlearn_model(hmm: Hmm, iterations: int = 1, implementation: str = "scaling") -> CategoricalHMM:
    """Return the same model with a state for each (voice, state), and a symbol for each (voice, symbol)."""
    voices, symbols, states = hmm.emissions.shape
    peer = CategoricalHMM(
        voices * states, n_features=voices * symbols, n_iter=iterations, tol=-np.inf, init_params="",
        implementation=implementation,
    )  # fmt: skip
    peer.startprob_ = hmm.chain.start.ravel()
    peer.transmat_ = hmm.chain.transitions.transpose(0, 2, 1, 3).reshape(voices * states, -1)
    peer.emissionprob_ = np.einsum("vw,vsk->vkws", np.eye(voices), hmm.emissions).reshape(voices * states, -1)
    return peer


def crf_features(utterances: list[tuple[str, str]]) -> list[list[str]]:
    """Return the basic CRF's features for (role, text) pairs: words, speaker and position."""
    return [
        [*dict.fromkeys(WORD.findall(text.lower())), f"role={role}", f"at={min(place, 40)}"]
        for place, (role, text) in enumerate(utterances)
    ]


def _features_of(call: Call) -> list[list[str]]:
    return crf_features([(said.role, said.text) for said in call.utterances])


def train_crfsuite(calls: list[Call], path: Path, **parameters: float) -> list[float]:
    """Train the basic CRF on reason marks, and return the loss after each iteration."""
    trainer = pycrfsuite.Trainer(params={"c2": 1.0, **parameters}, verbose=False)
    for call in calls:
        marked = {index for index, _, _ in call.spans(call.marks.reason)}
        trainer.append(_features_of(call), [str(int(place in marked)) for place in range(len(call.utterances))])
    trainer.train(str(path))
    return [iteration["loss"] for iteration in trainer.logparser.iterations]


def open_tagger(path: Path) -> pycrfsuite.Tagger:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(path))
    return tagger


def crfsuite_mrr(calls: list[Call], path: Path) -> float:
    """Return the mean reciprocal rank of the reason, ranking by marginals."""
    tagger, ranks = open_tagger(path), []
    for call in calls:
        tagger.set(_features_of(call))
        order = np.argsort([-tagger.marginal("1", place) for place in range(len(call.utterances))], kind="stable")
        marked = {index for index, _, _ in call.spans(call.marks.reason)}
        ranks.append(next((1 / rank for rank, place in enumerate(order[:10], 1) if place in marked), 0))
    return float(np.mean(ranks))


def papers_pipeline(model: Model, crf: Path) -> Callable[[Path, Path], None]:
    """Return a file-to-file summariser: topic labels and Viterbi, and the basic CRF's likeliest utterance.

    It has no context phrases and no N-best, which would only slow it down.
    """
    symbols, tagger, hmm = model.domains.symbols, open_tagger(crf), hmmlearn_model(model.domains.hmm)
    stem, states = Stemmer.Stemmer("english").stemWord, model.domains.hmm.emissions.shape[2]
    number = lru_cache(None)(lambda word: int(symbols.stems.number([stem(word)])[0]))

    def run(source: Path, target: Path) -> None:
        with source.open() as lines, target.open("w") as output:
            for call in map(json.loads, lines):
                said = [(each["role"], each["text"]) for each in call["utterances"]]
                features, labels = crf_features(said), []
                for (role, _), words in zip(said, features, strict=True):
                    known = [each for each in map(number, words[:-2]) if each]
                    label = symbols.topics[known].sum(axis=0).argmax() + 1 if known else 0
                    labels.append([label + symbols.alphabet * (role != "caller")])
                particular = hmm.decode(np.array(labels))[1] % states >= model.domains.common
                tagger.set(features)
                reason = max(range(len(said)), key=lambda place: tagger.marginal("1", place))
                summary = [text for (_, text), kept in zip(said, particular, strict=True) if kept]
                print(json.dumps({"id": call["id"], "reason": said[reason][1], "summary": summary}), file=output)

    return run


def _words_of(call: Call) -> str:
    """Each run of a vendor's tags is one word."""
    return re.sub(r"(\[\w+\] ?)+", "tag ", " ".join(said.text for said in call.utterances))


def plain_minilm() -> Callable[[Call], None]:
    """Return a function that reads a call in windows of 128 tokens, unquantised and on one thread."""
    model, tokenizer_file = fetch_minilm()
    session, tokenizer = open_session(model), Tokenizer.from_file(str(tokenizer_file))
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def read(call: Call) -> None:
        tokens = np.array([tokenizer.encode(_words_of(call)).ids])
        for ids in np.split(tokens, range(128, tokens.size, 128), axis=1):
            session.run(None, {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids})

    return read


def bart() -> Callable[[Call], object]:
    """Return a function that writes a summary with bart-large-cnn as it comes, on one thread."""
    import torch
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    torch.set_num_threads(1)
    tokenizer, model = (
        kind.from_pretrained("facebook/bart-large-cnn") for kind in (AutoTokenizer, AutoModelForSeq2SeqLM)
    )
    return lambda call: model.generate(
        **tokenizer(_words_of(call), truncation=True, max_length=1024, return_tensors="pt")
    )
