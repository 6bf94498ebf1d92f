"""A LangGraph store whose writes pass a Witan peer's gate, and guards for a graph's tools."""

import asyncio
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import partial
from itertools import count, islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
)

from witan import Agent, Conversation, WitanError
from witan._client import PAGE
from witan._encode import to_json
from witan._filter import Test, langgraph_filter
from witan._langgraph_tools import guard_middleware, guarded_tool_node, thread_conversation

__all__ = ["MEMORY", "WitanStore", "guard_middleware", "guarded_tool_node"]

MEMORY = ("witan",)
"""A read-only namespace that holds all trusted memory, as {"text": ..., "label": ...} under each block's id.

It holds no item of this store: those are found under their own namespaces alone. While the peer is out of
touch with its community, a search starts with an item that says so, whose key and label are "notice".
"""

_MOST_HITS = 50  # in one search of MEMORY
_MOST_QUERY = 4 << 10  # bytes, in such a search


class WitanStore(BaseStore):
    """Each thread is a conversation. It reads its own writes at once; other threads get the last accepted value.

    With no thread_id, `conversation` is used; with neither, each operation stands alone.
    A run can name its own subject in config["configurable"]["witan_subject"].
    """

    def __init__(
        self, agent: Agent | None = None, *, conversation: str | None = None, namespace: str = "", subject: str = ""
    ) -> None:
        self._agent = agent or Agent()
        self._conversation, self._namespace, self._subject = conversation, namespace, subject

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run the operations in order. If one is malformed none runs, and those before any other failure stand."""
        conversation = thread_conversation(self._agent, self._namespace, self._subject, self._conversation)
        steps = [_prepare(conversation, op) for op in ops]
        return [step() for step in steps]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))


def _prepare(conversation: Conversation, op: Op) -> Callable[[], Result]:
    match op:
        case GetOp():
            return partial(_get, conversation, op.namespace, op.key)
        case SearchOp() | ListNamespacesOp() if op.offset < 0 or op.limit < 0:
            raise ValueError("the offset and the limit must not be negative")
        case SearchOp() if op.namespace_prefix == MEMORY and not (op.query or "").strip():
            raise WitanError("invalid", f"the namespace {MEMORY} cannot be listed", "give a query")
        case SearchOp():
            return partial(_search, conversation, op, langgraph_filter(op.filter))
        case ListNamespacesOp():
            return partial(_namespaces, conversation, op)
        case PutOp() if op.namespace == MEMORY:
            raise WitanError("invalid", f"the namespace {MEMORY} is read-only", "write under any other")
        case PutOp(value=None):
            return partial(_delete, conversation, (*op.namespace, op.key))
        case PutOp():
            return partial(_put, conversation, (*op.namespace, op.key), to_json(dict(op.value or {}), "the value"))
    raise ValueError(f"a store has no operation of type {type(op).__name__}")


def _get(conversation: Conversation, namespace: tuple[str, ...], key: str) -> Item | None:
    if namespace == MEMORY:
        return next((_memory(key, b.label, b.text, b.time) for b in conversation.recall(key).blocks), None)
    for item in conversation.items((*namespace, key), exact=True):
        if (value := _decode(item.text)) is not None:
            return Item(value=value, key=key, namespace=namespace, created_at=item.created, updated_at=item.time)
    return None


def _put(conversation: Conversation, path: tuple[str, ...], text: str) -> None:
    conversation.put_item(path, text)


def _delete(conversation: Conversation, path: tuple[str, ...]) -> None:
    conversation.delete_item(path)
    if conversation.items(path, exact=True):
        detail = f"{path} still holds a value, which was written for all subjects or in another namespace"
        raise WitanError("not_yours", detail, "delete it from there")


def _search(conversation: Conversation, op: SearchOp, passes: Test) -> list[SearchItem]:
    end, query = op.offset + op.limit, (op.query or "").strip()
    found: Iterable[SearchItem]
    if op.namespace_prefix != MEMORY:
        found = _items(conversation, op.namespace_prefix, query, page=PAGE if op.filter else min(end, PAGE))
    else:
        reply = conversation.search_reply(_ends(query), limit=_MOST_HITS if op.filter else min(end, _MOST_HITS))
        notice = [_memory("notice", "notice", reply.notice, datetime.now(UTC))] if reply.notice else []
        found = notice + [_memory(b.id, b.label, b.text, b.time) for b in reply.blocks]
    return list(islice((item for item in found if passes(item.value)), op.offset, end))


def _ends(query: str) -> str:
    """Keep both ends of a long query, which may be a whole conversation, as the peer does for items."""
    data, half = query.encode(), _MOST_QUERY // 2
    return query if len(data) <= _MOST_QUERY else (data[: half - 1] + b" " + data[-half:]).decode(errors="ignore")


def _items(conversation: Conversation, prefix: tuple[str, ...], query: str, page: int) -> Iterator[SearchItem]:
    """Fetch no more than is asked for: later notes depend on all that a conversation has read."""
    for offset in count(0, page):
        items = conversation.items(prefix, query=query, unmatched=True, offset=offset, limit=page)
        for item in items:
            if len(item.path) > len(prefix) and (value := _decode(item.text)) is not None:
                score = item.score if query else None
                yield SearchItem(item.path[:-1], item.path[-1], value, item.created, item.time, score)
        if len(items) < page:
            return


def _memory(key: str, label: str, text: str, time: datetime) -> SearchItem:
    return SearchItem(MEMORY, key, {"text": text, "label": label}, time, time)


def _decode(text: str) -> dict[str, Any] | None:
    """Return None for an item that some other client wrote, and that is no JSON object."""
    try:
        value = json.loads(text)
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _namespaces(conversation: Conversation, op: ListNamespacesOp) -> list[tuple[str, ...]]:
    conditions = op.match_conditions or ()
    prefix = next((tuple(c.path) for c in conditions if c.match_type == "prefix"), ())
    fixed = prefix[: (*prefix, "*").index("*")]
    found = {item.namespace for item in _items(conversation, fixed, "", PAGE)}
    wanted = {name[: op.max_depth] for name in found if all(_fits(name, c) for c in conditions)}
    return sorted(wanted)[op.offset : op.offset + op.limit]


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    spare = len(namespace) - len(condition.path)
    parts = namespace[spare:] if condition.match_type == "suffix" else namespace
    return spare >= 0 and all(want in ("*", have) for have, want in zip(parts, condition.path, strict=False))
