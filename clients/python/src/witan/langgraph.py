"""A LangGraph store whose writes pass a Witan peer's gate, and guards for a graph's tools."""

import asyncio
import json
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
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
from witan._langgraph_tools import guard_middleware, guarded_tool_node, thread_conversation

__all__ = ["MEMORY", "WitanStore", "guard_middleware", "guarded_tool_node"]

MEMORY = ("witan",)
"""A read-only namespace that holds all trusted memory, as {"text": ..., "label": ...} under each block's id.

It holds no item of this store: those are found under their own namespaces alone. While the peer is out of
touch with its community, a search starts with an item that says so, whose key and label are "notice".
"""

_PAGE = 200  # the most items in one reply of a peer
_MOST_HITS = 50  # the same for a search of MEMORY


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
        """Run the operations in order. Those before a failure have taken effect."""
        conversation = thread_conversation(self._agent, self._namespace, self._subject, self._conversation)
        return [_run(conversation, op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))


def _run(conversation: Conversation, op: Op) -> Result:
    match op:
        case GetOp():
            return _get(conversation, op.namespace, op.key)
        case SearchOp():
            return _search(conversation, op)
        case ListNamespacesOp():
            return _namespaces(conversation, op)
        case PutOp():
            _put(conversation, op)
            return None


def _get(conversation: Conversation, namespace: tuple[str, ...], key: str) -> Item | None:
    if namespace == MEMORY:
        return next((_memory(key, b.label, b.text, b.time) for b in conversation.recall(key).blocks), None)
    for item in conversation.items((*namespace, key), exact=True):
        if (value := _decode(item.text)) is not None:
            return Item(value=value, key=key, namespace=namespace, created_at=item.time, updated_at=item.time)
    return None


def _put(conversation: Conversation, op: PutOp) -> None:
    if op.namespace == MEMORY:
        raise WitanError("invalid", f"the namespace {MEMORY} is read-only", "write under any other")
    path = (*op.namespace, op.key)
    if op.value is not None:
        # Not escaped, so that reviewers can read it and search can match it.
        conversation.put_item(path, json.dumps(dict(op.value), ensure_ascii=False, allow_nan=False))
        return
    conversation.delete_item(path)
    if conversation.items(path, exact=True):
        raise WitanError("not_yours", f"{path} holds a value written by another agent or in another place")


def _search(conversation: Conversation, op: SearchOp) -> list[SearchItem]:
    end, query = op.offset + op.limit, (op.query or "").strip()
    found: Iterable[SearchItem]
    if op.namespace_prefix != MEMORY:
        found = _items(conversation, op.namespace_prefix, query, page=_PAGE if op.filter else min(end, _PAGE))
    elif query:
        reply = conversation.search_reply(query, limit=_MOST_HITS if op.filter else end)
        notice = [_memory("notice", "notice", reply.notice, datetime.now(UTC))] if reply.notice else []
        found = notice + [_memory(b.id, b.label, b.text, b.time) for b in reply.blocks]
    else:
        raise WitanError("invalid", f"the namespace {MEMORY} cannot be listed", "give a query")
    return list(islice((item for item in found if _matches(item.value, op.filter or {})), op.offset, end))


def _items(conversation: Conversation, prefix: tuple[str, ...], query: str, page: int) -> Iterator[SearchItem]:
    """Fetch no more than is asked for: later notes depend on all that a conversation has read."""
    for offset in count(0, page):
        items = conversation.items(prefix, query=query, offset=offset, limit=page)
        for item in items:
            if len(item.path) > len(prefix) and (value := _decode(item.text)) is not None:
                yield SearchItem(item.path[:-1], item.path[-1], value, item.time, item.time)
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
    found = {item.namespace for item in _items(conversation, fixed, "", _PAGE)}
    wanted = {name[: op.max_depth] for name in found if all(_fits(name, c) for c in conditions)}
    return sorted(wanted)[op.offset : op.offset + op.limit]


def _fits(namespace: tuple[str, ...], condition: MatchCondition) -> bool:
    spare = len(namespace) - len(condition.path)
    parts = namespace[spare:] if condition.match_type == "suffix" else namespace
    return spare >= 0 and all(want in ("*", have) for have, want in zip(parts, condition.path, strict=False))


_OPERATORS: Mapping[str, Callable[[Any, Any], bool]] = {
    "$eq": operator.eq,
    "$ne": operator.ne,
    "$gt": operator.gt,
    "$gte": operator.ge,
    "$lt": operator.lt,
    "$lte": operator.le,
}


def _matches(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == (list(wanted) if isinstance(wanted, tuple) else wanted))
    if not any(name.startswith("$") for name in wanted):
        return isinstance(value, dict) and all(_matches(value.get(name), part) for name, part in wanted.items())
    if unknown := wanted.keys() - _OPERATORS.keys():
        raise ValueError(f"unknown operators {sorted(unknown)}; a filter has {', '.join(_OPERATORS)}")
    try:
        return all(_OPERATORS[name](value, operand) for name, operand in wanted.items())
    except TypeError:  # a missing field, or one of another type
        return False
