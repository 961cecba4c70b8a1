"""How often each domain's calls use each content word: the dictionaries of the `dd` baseline."""

from collections.abc import Iterable

import msgspec
import numpy as np

from callgist.arrays import Floats, Ints, owners
from callgist.text.pack import Batch
from callgist.text.vocabulary import Vocabulary, common_words, storable_stems

_PSEUDO_COUNT = 0.5


def domain_numbers(given: Iterable[str | None], domains: list[str]) -> Ints:
    """Return each given name's place among the domains, whatever its letter case, or -1."""
    places = {domain.casefold(): place for place, domain in enumerate(domains)}
    return np.array([places.get((name or "").strip().casefold(), -1) for name in given], np.int64)


def domains_of(batch: Batch) -> list[str]:
    """Return the calls' domains, each as it is first spelled."""
    given = [call.domain.strip() for call in reversed(batch.calls) if call.domain and call.domain.strip()]
    return sorted({domain.casefold(): domain for domain in given}.values())


def log_ratio(inside: Floats, inside_total: float, outside: Floats, outside_total: float, words: int) -> Floats:
    """Return log(P(word | inside) / P(word | outside)) from counts, with additive smoothing."""
    room = _PSEUDO_COUNT * words
    return np.log(
        (inside + _PSEUDO_COUNT) / (inside_total + room) / ((outside + _PSEUDO_COUNT) / (outside_total + room))
    )


class WordCounts(msgspec.Struct):
    stems: Vocabulary
    domains: list[str]
    counts: np.ndarray  # [domain, stem]; the last row is for calls with no domain

    def contrast(self, domain: int) -> Floats:
        """Return, for each stem, log(P(word | domain) / P(word | other domains))."""
        inside = self.counts[domain]
        outside = self.counts.sum(axis=0) - inside
        return log_ratio(inside, inside.sum(), outside, outside.sum(), len(self.stems))


def count_words(batch: Batch) -> WordCounts:
    """Count the training calls' content words by domain."""
    spellings, domains = storable_stems(batch), domains_of(batch)
    stems = common_words(batch, spellings)
    row = domain_numbers(batch.domains, domains)[owners(batch.call_tokens)] % (len(domains) + 1)
    cells = row * len(stems) + stems.number(spellings)[batch.tokens.word]
    counts = np.bincount(cells, minlength=(len(domains) + 1) * len(stems)).reshape(-1, len(stems))
    counts[:, 0] = 0
    return WordCounts(stems, domains, counts.astype(np.float32))
