"""mem0's calls, on the memories that a peer keeps about each subject."""

from collections.abc import Iterator, Mapping
from datetime import date
from itertools import count, islice
from typing import Any, Self

from witan import _mem0
from witan._client import PAGE, Agent, Conversation, entered
from witan._filter import mem0_filter
from witan._mem0 import Messages

KEEP: Any = object()
"""The default where None means something."""

_TOP_K = 20

_UPDATED = {
    "UPDATE": "Memory updated successfully!",
    "ADD": "The memory went while this waited, so the text is a new memory.",
    "NONE": "Nothing changed: this is known already.",
    "PENDING": "The update waits for review. Until then the old text is served.",
    "REJECTED": "Nothing changed: the gate refused this text.",
}


class Memory:
    """Facts about customers, with mem0's calls and results. It is safe to share between threads.

    A fact is served once a reviewer has accepted it. Each call is a conversation of its own, unless it is made
    within `with conversation:` for the same agent, namespace and subject.
    A malformed argument raises ValueError, and a failure at the peer WitanError.
    """

    def __init__(self, agent: Agent | None = None, *, namespace: str = "") -> None:
        self._agent, self._owns_agent, self._namespace = agent or Agent(), agent is None, namespace

    def add(
        self,
        messages: Messages,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: date | str | None = None,
        infer: bool = True,
        **options: Any,
    ) -> dict[str, Any]:
        """Return {"results": [...]}, with an event for each fact: ADD, UPDATE, NONE, PENDING or REJECTED.

        With `infer`, the peer's reader.model draws the facts, or if it has none they are the user's messages.
        Without it, each message but the system's is a fact.
        """
        _mem0.refuse(options)
        ids, turns = _mem0.identity(user_id=user_id, agent_id=agent_id, run_id=run_id), _mem0.turns(messages)
        addition = {
            "messages": [{"role": turn["role"], "content": turn["content"]} for turn in turns],
            "metadata": _mem0.stored_metadata(metadata, ids),
            "infer": bool(infer),
        }
        if expiration_date is not None:
            addition["expires"] = _mem0.expiry(expiration_date)
        subject = _mem0.subject_of(ids)
        changes = self._conversation(subject)._post("memories/add", **addition) if turns else []
        results = [_mem0.change(change, subject) for change in changes]
        if not infer:
            for result, turn in zip(results, turns, strict=True):
                result |= {"actor_id": turn["name"], "role": turn["role"]}
        return {"results": results}

    def search(
        self,
        query: str,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int | None = None,
        threshold: float | None = None,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Return {"results": [...]}: the best matches, and then the latest others with a score of 0."""
        _mem0.refuse(options)
        if not (isinstance(query, str) and query.strip()):
            raise ValueError("the query must be text that is not empty; to list memories, use get_all")
        if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
            raise ValueError(f"threshold must be a number from 0 to 1, not {threshold!r}")
        ids = {"user_id": user_id, "agent_id": agent_id, "run_id": run_id}
        return {"results": self._select(ids, filters, _most(top_k, limit), query, threshold or 0)}

    def get_all(
        self,
        *,
        filters: Mapping[str, Any] | None = None,
        top_k: int | None = None,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        limit: int | None = None,
        **options: Any,
    ) -> dict[str, Any]:
        """Return {"results": [...]}, the latest first. As in mem0, there are 20 at most unless `top_k` says more."""
        _mem0.refuse(options)
        ids = {"user_id": user_id, "agent_id": agent_id, "run_id": run_id}
        return {"results": self._select(ids, filters, _most(top_k, limit))}

    def get(self, memory_id: str) -> dict[str, Any] | None:
        """Return None for a memory that is unknown, deleted, expired or still waiting."""
        found = self._about(memory_id, "memories/list")
        return _mem0.memory(found[0], _mem0.split_id(memory_id)[1]) | {"score": None} if found else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: date | str | None = KEEP,
        data: str | None = None,
    ) -> dict[str, Any]:
        """Correct a memory, and return a "message" and an "event": UPDATE, NONE, PENDING or REJECTED.

        `metadata` is merged into what is there, and an `expiration_date` of None lifts the expiry.
        """
        text = data if text is None else text
        if text is None and metadata is None and expiration_date is KEEP:
            raise ValueError("give the text, metadata or expiration_date to change")
        if text is not None and not (isinstance(text, str) and text.strip()):
            raise ValueError("the new text must be text that is not empty; to remove a memory, use delete")
        if not (found := self._about(memory_id, "memories/list")):
            raise ValueError(f"Memory with id {memory_id} not found; it may have been deleted, or wait for review")
        old, subject = found[0], _mem0.split_id(memory_id)[1]
        correction = {"replaces": old["id"], "messages": [{"role": "user", "content": text or old["text"]}]}
        if metadata is not None:
            correction["metadata"] = old.get("metadata", {}) | _mem0.stored_metadata(
                metadata, _mem0.ids_of(old, subject)
            )
        if expiration_date is None:
            correction["forever"] = True
        elif expiration_date is not KEEP:
            correction["expires"] = _mem0.expiry(expiration_date)
        [change] = self._conversation(subject)._post("memories/add", **correction)
        return {"message": _UPDATED[change["event"]], "event": change["event"]}

    def delete(self, memory_id: str) -> dict[str, Any]:
        """Stop serving a memory, or withdraw one that waits. Return a "message" and an "event": DELETE or PENDING."""
        if not (changes := self._about(memory_id, "memories/delete")):
            raise ValueError(f"Memory with id {memory_id} not found; it may have been deleted already")
        if changes[0]["event"] == "PENDING":
            return {"message": "The deletion waits for review. Until then the memory is served.", "event": "PENDING"}
        return {"message": "Memory deleted successfully!", "event": "DELETE"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, Any]:
        """Return a "message", an "event" (DELETE, PENDING or NONE), and in "results" each memory's id and event.

        The texts stay in the history. Only the peer's owner can erase them.
        """
        ids = _mem0.identity(user_id=user_id, agent_id=agent_id, run_id=run_id)
        subject = _mem0.subject_of(ids)
        changes = self._conversation(subject)._post("memories/delete-all", **_mem0.stored_metadata(None, ids))
        results = [{"id": _mem0.public_id(change["id"], subject), "event": change["event"]} for change in changes]
        if waiting := sum(result["event"] == "PENDING" for result in results):
            event, message = "PENDING", f"Of {len(results)} deletions, {waiting} must wait for review."
        elif results:
            event, message = "DELETE", "Memories deleted successfully!"
        else:
            event, message = "NONE", "No memory was being served, so none was deleted."
        return {"message": message, "event": event, "results": results}

    def history(self, memory_id: str) -> list[dict[str, Any]]:
        """Return each accepted version of a memory, the oldest first, and then its deletion."""
        return _mem0.history(self._about(memory_id, "memories/history"), _mem0.split_id(memory_id)[1])

    def close(self) -> None:
        """Close the connection, unless the agent was given."""
        if self._owns_agent:
            self._agent.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _conversation(self, subject: str) -> Conversation:
        """A conversation reads its own unreviewed notes, so a Memory never keeps one."""
        here = entered()
        same_scope = here is not None and (here.namespace, here.subject) == (self._namespace, subject)
        if here and same_scope and here.agent._transport.speaks_as(self._agent._transport):
            return here
        return self._agent.conversation(namespace=self._namespace, subject=subject)

    def _about(self, memory_id: str, route: str) -> list[Any]:
        id, subject = _mem0.split_id(memory_id)
        return list(self._conversation(subject)._post(route, id=id)) if id and subject else []

    def _select(
        self,
        given: Mapping[str, str | None],
        filters: Mapping[str, Any] | None,
        most: int,
        query: str = "",
        threshold: float = 0,
    ) -> list[dict[str, Any]]:
        mem0_filter(filters)  # a malformed one is refused before ids are looked for in it
        ids = _mem0.identity(filters, **given)
        rest = _mem0.without_ids(filters or {}, ids)
        passes, subject = mem0_filter({"AND": [ids, rest]}), _mem0.subject_of(ids)
        # No more is fetched than is needed, since later notes depend on all that a conversation has read.
        page = PAGE if rest or len(ids) > 1 else min(most or PAGE, PAGE)

        def found() -> Iterator[dict[str, Any]]:
            for wire in _ranked(self._conversation(subject), query, page):
                if wire["score"] < threshold:
                    return
                memory = _mem0.memory(wire, subject)
                if passes({"data": memory["memory"]} | (memory["metadata"] or {}) | _own_fields(memory)):
                    yield memory | ({"score": float(wire["score"])} if query else {})

        return list(islice(found(), most))


def _own_fields(memory: Mapping[str, Any]) -> dict[str, Any]:
    """Return the fields that a filter sees in place of any metadata of the same name."""
    return {name: memory.get(name) for name in (*_mem0.PREFIXES, "hash", "created_at", "updated_at", "expiration_date")}


def _ranked(conversation: Conversation, query: str, page: int) -> Iterator[Any]:
    """Yield each memory once, even if an addition meanwhile pushes it onto the next page."""
    seen = set()
    for offset in count(0, page):
        memories = conversation._post("memories/list", query=query, offset=offset, limit=page)
        for wire in memories:
            if wire["id"] not in seen:
                seen.add(wire["id"])
                yield wire
        if len(memories) < page:
            return


def _most(top_k: int | None, limit: int | None) -> int:
    if top_k is not None and limit is not None:
        raise ValueError("limit is the older name of top_k; give only one")
    most = next(n for n in (top_k, limit, _TOP_K) if n is not None)
    if not isinstance(most, int) or isinstance(most, bool) or most < 0:
        raise ValueError(f"top_k must be a whole number that is not negative, not {most!r}")
    return most
