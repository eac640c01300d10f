"""Sentences to token ids, a batch at a time."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tokenizers import Encoding, Regex, Tokenizer, models, normalizers, pre_tokenizers
from torch import nn

from cer_plugin.errors import UserError
from cer_plugin.nn.packing import Indices

LSTM_WINDOW = 2048
"""An LSTM has no window of its own. This one bounds the memory of a padded batch."""

_NORMALIZER = normalizers.BertNormalizer(lowercase=True)
_WORD_SPLITTER = pre_tokenizers.BertPreTokenizer()
_SENTENCES_PER_CALL = 4096


@dataclass(frozen=True, kw_only=True)
class SpecialTokens:
    start: int
    end: int
    doubled_separator: bool = False
    """RoBERTa puts two end tokens between the sentences of a pair, and BERT one."""


def check_max_tokens(max_tokens: int) -> None:
    if max_tokens < 3:
        raise UserError("max_tokens must be at least 3: it counts the start and end tokens")


def literal_pieces(pieces: Tokenizer) -> Tokenizer:
    """A tokenizer that neither pads nor cuts, and for which a "[SEP]" in the user's text is only text.

    Pickling a tokenizer loses `encode_special_tokens`, so set it again afterwards.
    """
    pieces = _uncut(pieces)
    special = [token.content for token in pieces.get_added_tokens_decoder().values() if token.special]
    if special and isinstance(pieces.model, models.Unigram):
        # Such a model has the special tokens among its ordinary pieces, so they must be broken up first.
        starts = Regex("|".join(f"{re.escape(text[0])}(?={re.escape(text[1:])})" for text in special))
        pieces = Tokenizer.from_str(pieces.to_str())
        steps = [pieces.pre_tokenizer, pre_tokenizers.Split(starts, "isolated")]
        pieces.pre_tokenizer = pre_tokenizers.Sequence([step for step in steps if step is not None])
    pieces.encode_special_tokens = True
    return pieces


def _uncut(pieces: Tokenizer) -> Tokenizer:
    if pieces.padding or pieces.truncation:
        pieces = Tokenizer.from_str(pieces.to_str())
        pieces.no_padding()
        pieces.no_truncation()
    return pieces


def faults_past(window: int, lengths: Indices, subject: str = "has") -> list[str | None]:
    """Words for each length that does not fit the window, and None for the others."""
    faults: list[str | None] = [None] * len(lengths)
    for index in np.flatnonzero(lengths > window):
        faults[index] = f"{subject} {lengths[index]:,} tokens, and the model reads at most {window:,}"
    return faults


def too_long(item: str, fault: str, option: str) -> str:
    """The message for one of those faults. `option` is how this caller asks for the cut."""
    return f"{item} {fault}; shorten it, or ask for the cut with {option}"


def sentence_faults(window: int, lengths: Indices, first: Indices, second: Indices) -> list[str | None]:
    """For each pair, where the window holds for each sentence and not for the two together."""
    return faults_past(window, np.maximum(lengths[first], lengths[second]), "has a text of")


def share_room(room: int, left: Indices, right: Indices) -> tuple[Indices, Indices]:
    """The lengths to keep so that each pair fits. The longer side gives way first."""
    kept = np.minimum(left, np.maximum(room // 2, room - right))
    return kept, np.minimum(right, room - kept)


def joined_to_fit(
    pieces: Tokenizer, first: str, second: str, window: int, each: int | None = None
) -> Encoding:
    """The pair with its special tokens, cut to the window, or to `each` tokens a side."""
    sides = [pieces.encode(text, add_special_tokens=False) for text in (first, second)]
    room = window - pieces.num_special_tokens_to_add(is_pair=True)
    kept = np.array(share_room(room, *np.array(list(map(len, sides)))) if each is None else (each, each))
    for side, length in zip(sides, kept, strict=True):
        # Only the last cut's overflow is kept, and joining a pair multiplies the two overflows.
        side.truncate(int(length) + 1)
        side.truncate(int(length))
    return pieces.post_process(sides[0], sides[1])


class SentenceTokenizer(nn.Module):
    """In training a sentence is cut at `max_tokens`. At any other time it is read whole, up to `window`."""

    def __init__(self, pieces: Tokenizer, special: SpecialTokens, max_tokens: int, window: int) -> None:
        super().__init__()
        self._given = _uncut(pieces)
        self._pieces = literal_pieces(self._given)
        self.special, self.max_tokens, self.window = special, max_tokens, window

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._pieces.encode_special_tokens = True

    def forward(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's ids, with its start and end tokens."""
        room = (self.max_tokens if self.training else self.window) - 2
        return [[self.special.start, *ids[:room], self.special.end] for ids in self._whole(sentences)]

    def lengths(self, sentences: Sequence[str]) -> Indices:
        """Before any cut, with the start and end tokens."""
        return np.array([len(ids) + 2 for ids in self._whole(sentences)], dtype=np.int64)

    def truncates(self, sentences: Sequence[str]) -> list[bool]:
        return (self.lengths(sentences) > (self.max_tokens if self.training else self.window)).tolist()

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [str(self._pieces.id_to_token(token)) for token in ids]

    def to_str(self) -> str:
        """Everything that decides a sentence's ids."""
        return f"{self.special}{self.max_tokens}{self._given.to_str()}"

    def _whole(self, sentences: Sequence[str]) -> Iterator[list[int]]:
        for start in range(0, len(sentences), _SENTENCES_PER_CALL):
            some = list(sentences[start : start + _SENTENCES_PER_CALL])
            yield from (item.ids for item in self._pieces.encode_batch_fast(some, add_special_tokens=False))


def split_words(sentence: str) -> list[str]:
    """The words that `word_pieces` will look up."""
    return [word for word, _ in _WORD_SPLITTER.pre_tokenize_str(_NORMALIZER.normalize_str(sentence))]


def word_pieces(words: Iterable[str]) -> tuple[Tokenizer, SpecialTokens]:
    """A lower-casing whole-word tokenizer, for models trained from scratch."""
    tokens = dict.fromkeys(["[UNK]", "[CLS]", "[SEP]", *words])
    pieces = Tokenizer(models.WordLevel({token: index for index, token in enumerate(tokens)}, "[UNK]"))
    pieces.normalizer = _NORMALIZER
    pieces.pre_tokenizer = _WORD_SPLITTER
    return pieces, SpecialTokens(start=1, end=2)
