"""Hides a sentence's closing punctuation, which in some corpora marks the effect."""

from tokenizers import Regex, Tokenizer, normalizers

# The look-behind keeps the search linear, and leaves a text that is all punctuation as it is.
_CLOSING = r"(?<=[^\s.!,;:])[\s.!,;:]++\z"


def without_closing_stop(pieces: Tokenizer) -> Tokenizer:
    """The rule is part of the tokenizer, so that it goes into every archive and export."""
    pieces = Tokenizer.from_str(pieces.to_str())
    steps = [pieces.normalizer, normalizers.Replace(Regex(_CLOSING), "")]
    pieces.normalizer = normalizers.Sequence([step for step in steps if step is not None])
    return pieces
