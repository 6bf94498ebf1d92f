"""Reads mem0's arguments, and writes its results."""

import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from urllib.parse import quote, unquote

from witan._encode import to_json

Messages = str | Mapping[str, Any] | Sequence[Mapping[str, Any]]

# The first of these that is given names the subject, with the prefix that `peer import` gives it.
PREFIXES = {"user_id": "", "run_id": "run:", "agent_id": "agent:"}

_UNSUPPORTED = ("timestamp", "memory_type", "prompt", "rerank", "explain", "reference_date", "show_expired")


def refuse(options: Mapping[str, Any]) -> None:
    """mem0's other options may be given only with the values that turn them off."""
    for name, value in options.items():
        if name not in _UNSUPPORTED:
            raise TypeError(f"unexpected keyword argument {name!r}")
        if value:
            raise ValueError(f"Witan does not have mem0's option {name}; leave it out")


def identity(filters: Mapping[str, Any] | None = None, **given: Any) -> dict[str, str]:
    """Return the ids that a call names, as arguments or in its filters. The subject's is the first."""
    ids: dict[str, str] = {}
    for name in PREFIXES:
        values = [value for part in (given, *_required(filters or {})) if (value := part.get(name)) is not None]
        if ids:  # any other condition on a lesser id is only a filter
            values = [value for value in values if not isinstance(value, Mapping | list | tuple) and value != "*"]
        if len(named := {_id(name, value) for value in values}) > 1:
            raise ValueError(f"the call names more than one {name}")
        if named:
            ids[name] = named.pop()
    if not ids:
        raise ValueError("name whose memories these are, with a user_id, run_id or agent_id")
    if ids.get("user_id", "").startswith(("run:", "agent:")):
        raise ValueError("a user_id cannot start with run: or agent:, since those name a run's or an agent's memories")
    return ids


def _required(filters: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    yield filters
    for part in filters.get("AND", ()):
        yield from _required(part)


def _id(name: str, value: Any) -> str:
    if isinstance(value, Mapping | list | tuple | set) or (text := str(value).strip()) in ("", "*"):
        raise ValueError(f"{name} must be one id, not {value!r}; make a call for each")
    return text


def without_ids(filters: Mapping[str, Any], ids: Mapping[str, str]) -> dict[str, Any]:
    """Return what is left of filters once identity() has read them."""
    rest = {key: part for key, part in filters.items() if key not in ids or str(part).strip() != ids[key]}
    rest = {key: part for key, part in rest.items() if key not in PREFIXES or part is not None}
    return rest | ({"AND": [without_ids(part, ids) for part in rest["AND"]]} if "AND" in rest else {})


def subject_of(ids: Mapping[str, str]) -> str:
    name = next(iter(ids))
    return PREFIXES[name] + ids[name]


def public_id(id: str, subject: str) -> str:
    """mem0's calls name a memory by its id alone, and the peer looks only within one subject."""
    return f"{id}@{quote(subject, safe='')}"


def split_id(memory_id: str) -> tuple[str, str]:
    """Return the peer's id and the subject. One is empty if no Memory gave out this id."""
    if not isinstance(memory_id, str):
        raise ValueError(f"a memory's id is text, not {memory_id!r}")
    id, _, subject = memory_id.partition("@")
    return id, unquote(subject)


def turns(messages: Messages) -> list[dict[str, Any]]:
    """Return the messages that say something, each with its role, its content as text, and its name."""
    if isinstance(messages, str):
        messages = {"role": "user", "content": messages}
    if isinstance(messages, Mapping):
        messages = [messages]
    if not isinstance(messages, list | tuple):
        raise ValueError(f"messages must be text, a dict or a list of dicts, not a {type(messages).__name__}")
    read = [_turn(number, message) for number, message in enumerate(messages, 1)]
    return [turn for turn in read if turn["content"].strip() and turn["role"] not in ("system", "developer")]


def _turn(number: int, message: Any) -> dict[str, Any]:
    if not (isinstance(message, Mapping) and isinstance(message.get("role"), str) and message["role"]):
        raise ValueError(f'message {number} has no role; write it like {{"role": "user", "content": "..."}}')
    content = message.get("content")
    if content is None and (message.get("tool_calls") or message.get("function_call")):
        content = ""
    if isinstance(content, list) and all(isinstance(p, Mapping) and isinstance(p.get("text"), str) for p in content):
        content = "\n".join(part["text"] for part in content)
    if not isinstance(content, str):
        raise ValueError(f"the content of message {number} must be text, or a list of parts that are all text")
    return {"role": message["role"], "content": content, "name": message.get("name")}


def stored_metadata(metadata: Mapping[str, Any] | None, ids: Mapping[str, str]) -> dict[str, Any]:
    """Return the caller's metadata as JSON's types, with the ids that the subject does not hold."""
    if not isinstance(metadata, Mapping | None):
        raise ValueError(f"metadata is a dict, not a {type(metadata).__name__}")
    stored: dict[str, Any] = json.loads(to_json(metadata or {}, "the metadata"))
    for name in PREFIXES:
        if (value := stored.pop(name, None)) is not None and str(value) != ids.get(name):
            raise ValueError(f"metadata cannot set {name}; give it to add() as an argument")
    return stored | dict(list(ids.items())[1:])


def expiry(last_day: date | str) -> str:
    """mem0 serves a memory through its last day, in UTC."""
    try:
        day = last_day if isinstance(last_day, date) else date.fromisoformat(last_day)
        return (datetime.combine(day, time(), UTC) + timedelta(days=1)).isoformat()
    except OverflowError:
        return "9999-12-31T23:59:59Z"
    except (TypeError, ValueError):
        raise ValueError(f"expiration_date must be a date such as 2030-01-31, not {last_day!r}") from None


def ids_of(wire: Any, subject: str) -> dict[str, str]:
    """Return a stored memory's ids. Its metadata has no say in whose it is."""
    first = next(name for name in reversed(PREFIXES) if subject.startswith(PREFIXES[name]))
    lesser, metadata = list(PREFIXES)[list(PREFIXES).index(first) + 1 :], wire.get("metadata", {})
    return {first: subject.removeprefix(PREFIXES[first])} | {n: metadata[n] for n in lesser if n in metadata}


def memory(wire: Any, subject: str) -> dict[str, Any]:
    result = {
        "id": public_id(wire["id"], subject),
        "memory": wire["text"],
        "hash": hashlib.md5(wire["text"].encode(), usedforsecurity=False).hexdigest(),
        "metadata": {key: part for key, part in wire.get("metadata", {}).items() if key not in PREFIXES} or None,
        "created_at": _time(wire["created"]),
        "updated_at": _time(wire["updated"]),
    }
    if expires := wire.get("expires"):
        last = datetime.fromisoformat(expires).astimezone(UTC) - timedelta.resolution
        result["expiration_date"] = last.date().isoformat()
    return result | ids_of(wire, subject)


def change(wire: Any, subject: str) -> dict[str, Any]:
    """A text that was rejected, or that everybody's memory holds already, has no id."""
    id = public_id(wire["id"], subject) if "id" in wire else None
    previous = {"previous_memory": wire["previous"]} if "previous" in wire else {}
    return {"id": id, "memory": wire.get("text"), "event": wire["event"]} | previous


def history(steps: list[Any], subject: str) -> list[dict[str, Any]]:
    return [
        {
            "id": f"{step['id']}.{number}",
            "memory_id": public_id(step["id"], subject),
            "old_memory": step.get("previous"),
            "new_memory": step.get("text"),
            "event": step["event"],
            "created_at": _time(steps[0].get("time")),
            "updated_at": _time(step.get("time")),
            "is_deleted": step["event"] == "DELETE",
            "actor_id": None,
            "role": None,
        }
        for number, step in enumerate(steps, 1)
    ]


def _time(text: str | None) -> str | None:
    return text and datetime.fromisoformat(text).astimezone(UTC).isoformat()
