"""Turns mem0's and LangGraph's filters into tests. A malformed one raises ValueError before any record is read.

The two share their comparisons and dotted keys. They differ on the rest: to mem0 a list is a choice and a
dict holds operators, while to LangGraph both are values to compare with.
"""

import json
import operator
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from witan._encode import to_json

Test = Callable[[Any], bool]

_ORDERS: Mapping[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
_LANGGRAPH = tuple(f"${name}" for name in ("eq", "ne", *_ORDERS))
_MEM0 = ("eq", "ne", *_ORDERS, "in", "nin", "contains", "icontains")
_JOINS: Mapping[str, Callable[[Iterable[bool]], bool]] = {"AND": all, "OR": any, "NOT": lambda held: not any(held)}


def langgraph_filter(wanted: Mapping[str, Any] | None) -> Test:
    return _langgraph(_as_stored(wanted))


def mem0_filter(wanted: Mapping[str, Any] | None) -> Test:
    return _mem0(_as_stored(wanted))


def _as_stored(wanted: Any) -> Any:
    """Spell a filter's values as stored ones are spelled, so that a datetime or a tuple finds itself."""
    if not isinstance(wanted, Mapping | None):
        raise ValueError(f"a filter is a dict, not a {type(wanted).__name__}")
    return json.loads(to_json(wanted or {}, "the filter"))


def _langgraph(wanted: Any) -> Test:
    if not isinstance(wanted, dict):
        return _comparison("eq", wanted)
    if any(name.startswith("$") for name in wanted):
        _check_operators(wanted, _LANGGRAPH)
        return _joined(all, [_comparison(name[1:], operand) for name, operand in wanted.items()])
    fields = _joined(all, [_at(key, _langgraph(part)) for key, part in wanted.items()])
    return lambda value: isinstance(value, dict) and fields(value)


def _mem0(wanted: dict[str, Any]) -> Test:
    tests = []
    for key, part in wanted.items():
        if key not in _JOINS:
            tests.append(_at(key, _mem0_condition(key, part)))
        elif isinstance(part, list) and part and all(isinstance(each, dict) for each in part):
            tests.append(_joined(_JOINS[key], [_mem0(each) for each in part]))
        else:
            raise ValueError(f"{key} takes a list of one or more filters, each a dict")
    return _joined(all, tests)


def _mem0_condition(key: str, wanted: Any) -> Test:
    if wanted == "*":
        return lambda _: True
    if not isinstance(wanted, dict):
        wanted = {"in" if isinstance(wanted, list) else "eq": wanted}
    if not wanted:
        raise ValueError(f"the filter on {key!r} has no operator; a filter has {', '.join(_MEM0)}")
    _check_operators(wanted, _MEM0)
    return _joined(all, [_on_elements(name, _comparison(name, operand)) for name, operand in wanted.items()])


def _on_elements(name: str, test: Test) -> Test:
    """A field that holds a list passes if one element does, or for a negation if all do. A missing one never does."""
    join = all if name in ("ne", "nin") else any
    return lambda value: join(map(test, value)) if isinstance(value, list) else value is not None and test(value)


def _check_operators(given: Iterable[str], known: tuple[str, ...]) -> None:
    if unknown := sorted(set(given) - set(known)):
        raise ValueError(f"unknown operators {unknown}; a filter has {', '.join(known)}, and a.b for a nested field")


def _comparison(name: str, operand: Any) -> Test:
    match name, operand:
        case "eq", _:
            return lambda value: bool(value == operand)
        case "ne", _:
            return lambda value: bool(value != operand)
        case "in", list():
            return lambda value: value in operand
        case "nin", list():
            return lambda value: value not in operand
        case "contains", str():
            return lambda value: isinstance(value, str) and operand in value
        case "icontains", str():
            return lambda value: isinstance(value, str) and operand.casefold() in value.casefold()
        case _, int() | float() | str() if name in _ORDERS:
            return lambda value: _in_order(_ORDERS[name], value, operand)
    takes = "a number, a time or text" if name in _ORDERS else "a list" if name in ("in", "nin") else "text"
    raise ValueError(f"the operator {name} takes {takes}, not {operand!r}")


def _in_order(order: Callable[[Any, Any], bool], value: Any, operand: Any) -> bool:
    """Compare as numbers, or as times, or else as text. Values of different kinds are in no order."""
    for read in _number, _time:
        with suppress(TypeError, ValueError):
            return order(read(value), read(operand))
    return isinstance(value, str) and isinstance(operand, str) and order(value, operand)


def _number(value: Any) -> float:
    return value if isinstance(value, int) else float(value)


def _time(text: str) -> datetime:
    time = datetime.fromisoformat(text)
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _joined(join: Callable[[Iterable[bool]], bool], tests: list[Test]) -> Test:
    return lambda value: join(test(value) for test in tests)


def _at(key: str, test: Test) -> Test:
    return lambda record: test(_field(record, key))


def _field(record: Any, key: str) -> Any:
    """Return None for a missing field. One whose own name has the dot comes before a nested one."""
    if not isinstance(record, dict):
        return None
    if key in record:
        return record[key]
    outer, dot, inner = key.partition(".")
    return _field(record.get(outer), inner) if dot else None
