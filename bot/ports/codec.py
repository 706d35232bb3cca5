"""Values as the JSON that the database holds. What passes through here is a file format: only add to it."""

import json
from collections.abc import Iterable
from functools import cache, cached_property
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter

T = TypeVar("T")


class Codec(Generic[T]):
    def __init__(self, kind: Any) -> None:
        self._kind = kind

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)

    def dump(self, value: T) -> str:
        return self._adapter.dump_json(value).decode()

    def load(self, text: str) -> T:
        return self._adapter.validate_json(text)


class Kinds(Generic[T]):
    """Dataclasses that share a table, told apart by the default of their `kind` field."""

    def __init__(self, classes: Iterable[type[T]]) -> None:
        self.classes = tuple(classes)
        self._by_kind: dict[str, type] = {vars(each)["kind"]: each for each in self.classes}
        if len(self._by_kind) < len(self.classes):
            raise ValueError("Two classes share a `kind`.")

    def dump(self, value: T) -> str:
        """Refuses what could not be loaded again."""
        if type(value) not in self.classes:
            raise TypeError(f"Enter {type(value).__name__} in bot/registry.py.")
        kind: type = type(value)
        return _codec(kind).dump(value)

    def load(self, text: str) -> T:
        value: T = _codec(self._by_kind[json.loads(text)["kind"]]).load(text)
        return value


@cache
def _codec(kind: type) -> Codec[Any]:
    return Codec(kind)
