"""Trains the personal-data tagger."""

from pathlib import Path

from callgist.components.masking.tagger import Tagger, train_tagger
from callgist.text.pack import pack
from training.drafts import call_of
from training.mixture import DRAWN, drafts_for

_DRAWN = DRAWN | {"spoken": 230, "generated": 150, "personal": 500, "evi": 500, "sgd": 350, "places": 350}
_PASSES = 2


def build_tagger(corpora: Path) -> Tagger:
    """Train on the calls whose personal data is all marked."""
    drafts = [draft for seed in range(_PASSES) for draft in drafts_for(corpora, seed, _DRAWN, roles=False)]
    return train_tagger(pack([call_of(draft) for draft in drafts if "personal" in draft.known]))
