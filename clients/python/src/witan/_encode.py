"""Writes Python values as JSON. What the gate checks is written whole and exact, or not at all."""

import dataclasses
import json
import math
from collections.abc import Mapping, Set
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from pathlib import PurePath
from typing import Any
from uuid import UUID

_TEXTUAL = (UUID, PurePath, IPv4Address, IPv6Address, IPv4Network, IPv6Network)


class Unencodable(Exception):
    """Its text names the kind of value, and never quotes it."""


def encode(value: Any) -> str:
    try:
        return _encode(value)
    except RecursionError:
        raise Unencodable("a value that holds itself, or nests too deep") from None
    except UnicodeError:  # the peer would read some other character there
        raise Unencodable("text that is not valid Unicode") from None
    except ValueError:
        raise Unencodable("an integer with so many digits") from None


def to_json(value: Any, what: str) -> str:
    """Write a value for storing: in its own order, and unescaped so that reviewers can read it and search match it.

    What JSON lacks, such as a datetime, is written as the nearest that it has, and is read back as that.
    """
    try:
        return json.dumps(value, ensure_ascii=False, allow_nan=False, default=_simpler)
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"{what} cannot be written as JSON: {error}") from None


def _simpler(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, Decimal):
        return str(value)  # as a number it would come back rounded
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Set):
        return sorted(value, key=repr)
    if is_a(type(value), "pydantic", "BaseModel"):
        return value.model_dump(mode="json")
    if (text := _text(value)) is not None:
        return text
    if isinstance(value, Mapping):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    raise TypeError(f"it holds a value of type {type(value).__name__}")


def same(a: Any, b: Any) -> bool:
    """Compare values as the gate would, for which 1 is not True."""
    try:
        return encode(a) == encode(b)
    except Unencodable:
        return False


def default_paths(arguments: Mapping[str, Any], defaults: Mapping[str, Any]) -> list[tuple[str, ...]]:
    """Return the paths under which all is as the developer left it. The elements of a list share its path."""
    encode(arguments)  # or the walk might not end
    left, chosen = set(), set()

    def walk(value: Any, defaults: Mapping[str, Any], path: tuple[str, ...]) -> None:
        chosen.add(path)
        if (fields := _fields(value)) is not None:
            for name, part in fields.items():
                if name in defaults and same(part, defaults[name]):
                    left.add((*path, name))
                else:
                    walk(part, defaults_of(type(part)), (*path, name))
        elif isinstance(value, list | tuple | Set):
            for item in value:
                walk(item, defaults_of(type(item)), path)

    walk(arguments, defaults, ())
    return sorted(left - chosen)


def defaults_of(record: Any) -> dict[str, Any]:
    """Return the defaults of a Pydantic model's or a dataclass's fields. Of factories, only an empty one counts."""
    if isinstance(record, type) and dataclasses.is_dataclass(record):
        fields: Mapping[str, Any] = {field.name: field for field in dataclasses.fields(record)}
    else:
        fields = getattr(record, "__pydantic_fields__", {})
    return {name: default_of(field) for name, field in fields.items()}


def default_of(field: Any) -> Any:
    """A field that has none yields its library's marker for that, which is the same as no value."""
    return field.default_factory() if field.default_factory in (list, dict, set, tuple) else field.default


def is_a(cls: Any, package: str, *names: str) -> bool:
    """Recognize another package's class without importing it."""
    bases = getattr(cls, "__mro__", ())
    return any(base.__name__ in names and base.__module__.partition(".")[0] == package for base in bases)


def _encode(value: Any) -> str:
    if isinstance(value, Enum):
        return _encode(value.value)
    if isinstance(value, float | Decimal) and not (
        value.is_finite() if isinstance(value, Decimal) else math.isfinite(value)
    ):
        raise Unencodable("a number that is not finite")
    if value is None or isinstance(value, int | float):
        return json.dumps(value)
    if isinstance(value, Decimal):
        return str(value)
    if (text := _text(value)) is not None:
        return json.dumps(text, ensure_ascii=False).encode().decode()
    if isinstance(value, timedelta):
        return _encode(value.total_seconds())
    if is_a(type(value), "pydantic", "RootModel"):
        return _encode(value.root)
    if (fields := _fields(value)) is not None:
        return "{" + ",".join(f"{_encode(name)}:{_encode(fields[name])}" for name in sorted(fields)) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_encode, value)) + "]"
    if isinstance(value, Set):  # sorted, so that a retry in another process is the same call
        return "[" + ",".join(sorted(map(_encode, value))) + "]"
    raise Unencodable(f"a value of type {type(value).__name__}")


def _text(value: Any) -> str | None:
    if isinstance(value, str):
        return value
    if isinstance(value, bytes | bytearray):
        return value.decode()
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, _TEXTUAL) or is_a(type(value), "pydantic", "AnyUrl", "NameEmail"):
        return str(value)
    return None


def _fields(value: Any) -> dict[str, Any] | None:
    """Return an object's members. A model's own serializer is no use here, since it can hide or alter them."""
    if is_a(type(value), "pydantic", "BaseModel"):
        value = vars(value) | (getattr(value, "__pydantic_extra__", None) or {})
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    elif isinstance(value, tuple) and hasattr(value, "_asdict"):
        value = value._asdict()
    if not isinstance(value, Mapping):
        return None
    fields = {_key(key): part for key, part in value.items()}
    if len(fields) < len(value):
        raise Unencodable("keys that are the same as text")
    return fields


def _key(key: Any) -> str:
    text = _encode(key)
    return str(json.loads(text)) if text.startswith('"') else text
