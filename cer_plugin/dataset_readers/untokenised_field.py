"""A field that reaches the model as it is, because the model owns the tokenizer."""

from typing import Any, Self

from allennlp.data.fields import Field
from overrides import overrides


class UntokenisedField(Field):
    __slots__ = ()

    def to_json(self) -> dict[str, Any]:
        raise NotImplementedError

    @overrides
    def get_padding_lengths(self) -> dict[str, int]:
        return {}

    @overrides(check_signature=False)
    def as_tensor(self, padding_lengths: dict[str, int]) -> Self:
        return self

    @overrides(check_signature=False)
    def batch_tensors(self, tensor_list: list[Self]) -> list[Self]:
        return tensor_list

    @overrides
    def human_readable_repr(self) -> dict[str, Any]:
        return self.to_json()

    def __str__(self) -> str:
        return f"{type(self).__name__} {self.to_json()}"
