"""Sentences to token ids, a batch at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from cer_plugin.errors import UserError

_NORMALIZER = normalizers.BertNormalizer(lowercase=True)
_WORD_SPLITTER = pre_tokenizers.BertPreTokenizer()


@dataclass(frozen=True, kw_only=True)
class SpecialTokens:
    start: int
    end: int
    doubled_separator: bool = False
    """RoBERTa puts two end tokens between the sentences of a pair, and BERT one."""


def check_max_tokens(max_tokens: int) -> None:
    if max_tokens < 3:
        raise UserError("max_tokens must be at least 3: it counts the start and end tokens")


def plain_pieces(pieces: Tokenizer) -> Tokenizer:
    """Without padding or truncation."""
    pieces = Tokenizer.from_str(pieces.to_str()) if pieces.padding or pieces.truncation else pieces
    pieces.no_padding()
    pieces.no_truncation()
    pieces.encode_special_tokens = True  # A "[SEP]" in the user's text is only text.
    return pieces


class SentenceTokenizer:
    def __init__(self, pieces: Tokenizer, special: SpecialTokens, max_tokens: int) -> None:
        self._pieces = plain_pieces(pieces)
        self.special = special
        self.max_tokens = max_tokens

    def __call__(self, sentences: Sequence[str]) -> list[list[int]]:
        """Each sentence's ids with its start and end tokens, `max_tokens` in all at most."""
        room = self.max_tokens - 2
        return [[self.special.start, *ids[:room], self.special.end] for ids in self._whole(sentences)]

    def truncates(self, sentences: Sequence[str]) -> list[bool]:
        return [len(ids) > self.max_tokens - 2 for ids in self._whole(sentences)]

    def spell(self, ids: Iterable[int]) -> list[str]:
        return [str(self._pieces.id_to_token(token)) for token in ids]

    def to_str(self) -> str:
        """Everything that decides a sentence's ids."""
        return f"{self.special}{self.max_tokens}{self._pieces.to_str()}"

    def _whole(self, sentences: Sequence[str]) -> list[list[int]]:
        return [
            item.ids for item in self._pieces.encode_batch_fast(list(sentences), add_special_tokens=False)
        ]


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
