"""Japanese tokens, with content words chosen by part of speech (Higashinaka et al., section 5.2)."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from typing import Any

import numpy as np

from callgist.arrays import Ints
from callgist.errors import require
from callgist.text import flags as F
from callgist.text.tokens import Tokens
from callgist.text.words import Word, describer

_CONTENT = {"名詞", "動詞", "形容詞", "形状詞", "感動詞"}  # Sudachi reads unknown words as nouns.
_SIGNS = {
    **dict.fromkeys("。!", F.AFTER_STOP), "?": F.AFTER_STOP | F.AFTER_QUESTION, ".": F.AFTER_DOT,
    **dict.fromkeys("、,", F.AFTER_COMMA), ":": F.AFTER_COLON, "@": F.AFTER_AT, **dict.fromkeys("¥$", F.MONEY),
}  # fmt: skip
_HONORIFICS = {"様", "さん", "さま", "氏"}
_CHUNK = re.compile(r"[^。]{1,4000}。?|。")  # Sudachi refuses more than about 49,000 bytes at a time.
_threads = threading.local()


@cache
def _dictionary() -> Any:
    require("sudachidict_core", "japanese")
    return require("sudachipy", "japanese").Dictionary()


@lru_cache(maxsize=1 << 16)
def _describe(normal: str, surface: str, speech: tuple[str, ...]) -> Word:
    flags, _, form = describer("ja")(normal)
    flags &= ~F.CONTENT
    if speech[1] == "数詞" and not flags & F.DIGITS:
        flags |= F.TENS
    if surface in _HONORIFICS and speech[0] == "接尾辞":
        flags = F.TITLE
    flags |= {"人名": F.PERSON, "地名": F.PLACE}.get(speech[2], 0) | (F.COURTESY if speech[0] == "感動詞" else 0)
    if speech[0] in _CONTENT:
        return Word(flags | F.CONTENT, normal, form)
    return Word(flags | F.FUNCTION, "", form)


def tokenise_japanese(text: str, characters: Ints) -> tuple[Tokens, list[Word]]:
    """Return what `tokens.tokenise` does, and a description of each distinct word."""
    if not hasattr(_threads, "tokeniser"):
        _threads.tokeniser = _dictionary().tokenizer()
    numbers: dict[tuple[str, Word], int] = {}
    rows: list[list[int]] = []
    offsets = [0]
    for first, stop in zip(characters[:-1].tolist(), characters[1:].tolist(), strict=True):
        gap = F.FIRST
        for chunk in _CHUNK.finditer(text, first, stop - 1):
            for morpheme in _threads.tokeniser.tokenize(chunk[0].encode(errors="replace").decode()):
                speech, surface = morpheme.part_of_speech(), unicodedata.normalize("NFKC", morpheme.surface())
                if speech[0] in ("補助記号", "空白") or not any(map(str.isalnum, surface)):
                    gap = gap & ~F.GLUED if speech[0] == "空白" else gap | _SIGNS.get(surface[:1], 0)
                    if gap & F.AFTER_STOP and len(rows) > offsets[-1]:
                        rows[-1][3] |= F.BEFORE_STOP | (F.BEFORE_QUESTION if gap & F.AFTER_QUESTION else 0)
                    continue
                normal = (surface if surface.isdecimal() else morpheme.normalized_form()).lower()
                number = numbers.setdefault((normal, _describe(normal, surface, speech)), len(numbers))
                rows.append([number, chunk.start() + morpheme.begin(), chunk.start() + morpheme.end(), gap])
                gap = F.GLUED
        offsets.append(len(rows))
    word, start, end, shape = np.array(rows, np.int32).reshape(-1, 4).T.copy()
    tokens = Tokens([key[0] for key in numbers], word, start, end, shape.astype(np.int16), np.array(offsets))
    return tokens, [key[1] for key in numbers]
