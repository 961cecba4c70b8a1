"""Finds a batch's personal data, by the network or the tagger, by rule, and by the user's own patterns."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from callgist.annotated import Annotated, Masks, NetworkReading
from callgist.arrays import Bools, Ints, offsets_of
from callgist.components.masking.cards import mask_expiries, mask_pieces
from callgist.components.masking.contacts import mask_contacts
from callgist.components.masking.context import (
    BIRTH_DATE,
    EMAIL,
    FIRST_UNSPACED,
    LOWER,
    NAME,
    SECRET,
    Context,
    context_of,
)
from callgist.components.masking.fields import label_names, names_in
from callgist.components.masking.lexicon import GIVEN, LISTED_NAME, ORDINARY, SAYS_NOTHING, describe
from callgist.components.masking.names import mask_introduced, mask_repeats, mask_spelled, mask_unlisted
from callgist.components.masking.numbers import mask_numbers
from callgist.components.masking.places import TOWARDS, WITHIN, placed_after
from callgist.components.masking.restraint import fill_out, unmask_ordinary, unmask_strays
from callgist.components.masking.tagger import Tagger, bundled_tagger, may_be_name
from callgist.components.masking.unspaced import Span, unspaced_spans
from callgist.schema.names import KINDS
from callgist.settings import Masking
from callgist.text import flags as F
from callgist.text.pack import Batch
from callgist.text.words import describer

# Chosen on development sets. A leak costs more than a masked word.
PERSONAL = 0.4  # the network's probability at which a word is masked
SECONDS = 0.02  # and at which one that the tagger or a rule found is
NO_PLACE = 0.25  # The second, for a name that stands where a town might.
FIXED_DIGITS = 7  # A run with so many digits is masked whatever the network says.
_UNSPACED_MONEY = tuple(map(ord, "円元块圓원万萬만"))  # These follow an amount with no space between.
_HOW_TYPED, _LONGEST_TYPED = ("all one word", "no spaces", "all lower"), 4  # said after a key of up to so many words


def add_masks(annotated: Annotated, english: Annotated, settings: Masking) -> None:
    """Sets `masks`. `english` is the same calls packed as English, with `network` set unless speed comes first."""
    views = [english] if annotated.batch.language != "ja" else [english, annotated]
    spans = [span for view in views for span in _spans(view.batch, personal_tokens(view.batch, settings, view.network))]
    extra = [*unspaced_spans(english.batch), *_matches(english.batch, settings, allowed=False)]
    if extra or len(views) > 1:
        spans = _merged(extra + spans)
    annotated.masks = Masks(*map(list, zip(*spans, strict=True))) if spans else Masks([], [], [])


def personal_tokens(
    batch: Batch, settings: Masking, network: NetworkReading | None = None, tagger: Tagger | None = None
) -> Ints:
    """Return each token's kind of personal data, counted from 1, or 0."""
    tagger = tagger or bundled_tagger()
    words = describe(batch, tagger.vocabulary)
    context = context_of(batch, words)
    kinds = _apply_rules(context, _trusted(context, tagger.tag(batch, words, context)))
    if network is None:
        kinds[placed_after(batch, context, kinds, WITHIN)] = 0
    else:
        kinds[placed_after(batch, context, kinds, TOWARDS) & (network.personal < NO_PLACE)] = 0
        kinds = _weighed(batch, context, kinds, network)
    _mask_typed(batch, context, kinds)
    fill_out(context, kinds)
    unmask_strays(context, kinds)
    mask_pieces(context, kinds)
    mask_expiries(context, kinds)
    _read_brackets(context, kinds)
    # A function word has no stem, and Will is a name.
    stems = np.where((batch.stem < 0) & (words.english & GIVEN != 0), np.arange(len(batch.stem)), batch.stem)
    mask_repeats(context, stems.take(batch.tokens.word), len(batch.stem), *_known_names(batch, settings), kinds)
    for start, end, _ in _matches(batch, settings, allowed=True):
        kinds[_tokens_within(batch, start, end)] = 0
    return kinds


def _trusted(context: Context, guessed: Ints) -> Ints:
    """What learned from English takes any other language's words for names."""
    places = np.flatnonzero(context.foreign)
    flags = context.flags[places]
    listed = (flags & LISTED_NAME != 0) & (flags & SAYS_NOTHING == 0) & (context.case[places] != LOWER)
    guessed[places] *= listed | (flags & (F.DIGITS | F.CODE) != 0)
    places = np.flatnonzero(guessed)
    particle = (context.points[context.start[places]] > FIRST_UNSPACED) & (context.flags[places] & F.FUNCTION != 0)
    guessed[places[particle | np.isin(context.points[context.end[places]], _UNSPACED_MONEY)]] = 0
    return guessed


def _apply_rules(context: Context, kinds: Ints) -> Ints:
    for rule in (unmask_ordinary, mask_contacts, mask_numbers, mask_spelled, mask_introduced, mask_unlisted):
        rule(context, kinds)
    return kinds


def _weighed(batch: Batch, context: Context, quick: Ints, network: NetworkReading) -> Ints:
    """Mask what the network is sure of, and what it does not rule out of what the tagger and the rules found."""
    stands = _has_fixed_shape(context, quick) | (network.personal > SECONDS) | context.foreign
    guessed = _trusted(context, network.kinds * (network.personal > np.where(quick > 0, SECONDS, PERSONAL)))
    # An agent who reads a date of birth back is caught by rule. Any other date of theirs is an appointment.
    agents_date = (guessed == BIRTH_DATE) & (batch.role == F.AGENT).repeat(np.diff(context.tokens))
    guessed[(quick == 0) & (_is_amount(context) | agents_date)] = 0
    return np.where((quick == EMAIL) | (guessed == 0), quick * stands, guessed)


def _is_amount(context: Context) -> Bools:
    """Find the numbers that have a currency sign or a unit, or are written as a time of day."""
    flags, shape = context.flags, context.shape
    before_unit = np.roll((flags & F.UNIT != 0) & (shape & F.FIRST == 0), -1)
    timed = shape & (F.GLUED | F.AFTER_COLON) == F.GLUED | F.AFTER_COLON
    written = np.cumsum(shape & F.GLUED == 0)  # numbers the stretches between spaces
    return (flags & F.NUMERIC != 0) & (np.bincount(written, (shape & F.MONEY != 0) | before_unit | timed)[written] > 0)


def _mask_typed(batch: Batch, context: Context, kinds: Ints) -> None:
    """Mask the words before "all one word", which spell a key or a login whether or not anyone asked for it."""
    for found in (found for phrase in _HOW_TYPED if phrase in batch.text for found in re.finditer(phrase, batch.text)):
        after = _tokens_within(batch, *found.span()).start
        for token in range(after - 1, after - 1 - _LONGEST_TYPED, -1):
            if context.shape[token + 1] & F.FIRST or context.flags[token] & (SAYS_NOTHING | F.ASKS | F.ASK_WORD):
                break
            kinds[token] = kinds[token] or SECRET


def _has_fixed_shape(context: Context, ruled: Ints) -> Bools:
    """Find the emails and the long numbers among what is masked."""
    span = np.cumsum((np.diff(ruled, prepend=0) != 0) | (context.shape & F.FIRST != 0))
    digits = np.where(
        context.flags & F.DIGITS, context.end - context.start, context.flags & (F.DIGIT_WORD | F.TENS) != 0
    )
    return (ruled == EMAIL) | (np.bincount(span, digits)[span] >= FIXED_DIGITS)


def _read_brackets(context: Context, kinds: Ints) -> None:
    """A vendor's [PERSON_NAME] or a recogniser's [noise] stays as it is, and [OWEN PRESCOTT] does not."""
    places = np.flatnonzero(context.shape & F.BRACKETED)
    flags, found = context.flags[places], kinds[places]
    underscored = (context.points[context.end[places]] == ord("_")) | (
        context.points[context.start[places] - 1] == ord("_")
    )
    plain = (flags & ORDINARY != 0) & (flags & LISTED_NAME == 0)
    is_tag = (flags & F.NOTE != 0) | plain | underscored & (flags & LISTED_NAME == 0)
    decided = (found == EMAIL) | (flags & F.NUMERIC != 0) | context.foreign[places] & (flags & LISTED_NAME == 0)
    kinds[places] = np.where(decided, found, np.where(is_tag, 0, NAME))


def _known_names(batch: Batch, settings: Masking) -> tuple[Ints, Ints]:
    """Return, for each call, the stems of the names in its speaker labels and its metadata."""
    # A label such as "Billing" is hidden to be safe, but is no reason to mask the word.
    in_labels = [list(filter(may_be_name, label_names(label) or ())) for label in batch.labels]
    names = [names_in(call.metadata, settings) if call.metadata else [] for call in batch.calls]
    for call, known in enumerate(names if any(in_labels) else ()):
        speakers = np.unique(batch.speaker[batch.offsets[call] : batch.offsets[call + 1]])
        known += [word for speaker in speakers for word in in_labels[speaker]]
    stems = dict(zip(batch.word_stems, batch.stem.tolist(), strict=True)) if any(names) else {}
    seeds = [stems.get(describer(batch.language)(word).stem, -1) for known in names for word in known]
    return np.array(seeds, np.int64), offsets_of(list(map(len, names)))


@lru_cache(maxsize=16)
def compiled_patterns(settings: Masking, allowed: bool) -> list[tuple[str, re.Pattern[str]]]:
    """Return the allow-list, or the user's patterns with their kinds."""
    phrases = [r"\s+".join(map(re.escape, phrase.split())) for phrase in settings.allow if phrase.strip()]
    entries = (
        [("", rf"(?<![A-Za-z\d]){phrase}(?![A-Za-z\d])") for phrase in phrases]
        if allowed
        else settings.kinds_and_patterns()
    )
    return [(kind, re.compile(pattern, re.IGNORECASE | re.MULTILINE)) for kind, pattern in entries]


def _matches(batch: Batch, settings: Masking, allowed: bool) -> Iterator[Span]:
    """Yield the whole tokens that each match touches."""
    for kind, pattern in compiled_patterns(settings, allowed):
        for start, stop in zip(batch.characters[:-1].tolist(), batch.characters[1:].tolist(), strict=True):
            for found in pattern.finditer(batch.text, start, stop - 1):
                touched = _tokens_within(batch, *found.span())
                if found[0] and touched.stop > touched.start:
                    whole = int(batch.tokens.start[touched.start]), int(batch.tokens.end[touched.stop - 1])
                    yield (*(whole if found[0].isascii() else found.span()), kind)


def _tokens_within(batch: Batch, start: int, end: int) -> slice:
    return slice(
        batch.tokens.end.searchsorted(np.int32(start), "right"), batch.tokens.start.searchsorted(np.int32(end))
    )


def _spans(batch: Batch, kinds: Ints) -> Iterator[Span]:
    """Join neighbouring tokens of one kind."""
    tokens, places = batch.tokens, np.flatnonzero(kinds)
    opens = (tokens.shape[places] & F.FIRST != 0) | (kinds[places - 1] != kinds[places])
    firsts, lasts = places[opens], places[np.roll(opens, -1)]
    names = [KINDS[kind - 1] for kind in kinds[firsts].tolist()]
    return zip(tokens.start[firsts].tolist(), tokens.end[lasts].tolist(), names, strict=True)


def _merged(spans: list[Span]) -> list[Span]:
    """Sort spans, and join those that overlap under the kind of the one that starts first, or is listed first."""
    merged: list[Span] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        elif start < end:
            merged.append((start, end, kind))
    return merged
