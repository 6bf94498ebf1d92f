from __future__ import annotations

import asyncio
import uuid
import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any, Self

from witan._encode import Unencodable, default_paths, encode
from witan._transport import Transport
from witan._types import Block, Item, Kind, OutOfTouch, Rejected, Reply, Tool, WitanError

_entered: ContextVar[tuple[Conversation, ...]] = ContextVar("witan_conversations", default=())

# The peer keeps 4 MiB of an output. One character more tells it that the rest is missing.
_MOST_OUTPUT = (4 << 20) + 1

PAGE = 200  # the most items or memories in one reply of a peer


class Agent:
    """One agent's connection to a peer. It is safe to share between threads.

    `url` and `token` default to $WITAN_URL and $WITAN_TOKEN. A request is sent again only if it was over
    the token's rate limit, and so did not run.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 120) -> None:
        self._transport = Transport(url, token, "WITAN_TOKEN", "peer agent add NAME", timeout)

    def conversation(self, id: str | None = None, *, namespace: str = "", subject: str = "") -> Conversation:
        """Resume the conversation with that id, or begin one. Give an id the same namespace and subject each time."""
        return Conversation(self, uuid.uuid4().hex if id is None else id, namespace, subject)

    def tools(self) -> list[Tool]:
        """Return the memory tools and the wrapped tools that this agent is offered."""
        tools = self._request("GET", "tools")["tools"]
        return [Tool(t["name"], t["description"], t["input_schema"]) for t in tools]

    def functions(self) -> list[str]:
        """Return the names of the declared functions that this agent may run in its own process."""
        return list(self._request("GET", "tools").get("functions", ()))

    async def afunctions(self) -> list[str]:
        return await self._transport.in_thread(self.functions)

    def report(self, text: str, *, source: str = "", namespace: str = "", subject: str = "") -> None:
        """Report what the agent read from `source` by itself or, with no source, its user's latest request.

        Reports add to the panes and lineage of one namespace and subject, and grant no trust.
        Conversation.report fills those in.
        """
        self._request("POST", "report", {"text": text, "source": source, "namespace": namespace, "subject": subject})

    def close(self) -> None:
        self._transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, method: str, route: str, body: Mapping[str, Any] | str | None = None) -> Any:
        return self._transport.request(method, f"/v1/planner/{route}", body)


@dataclass(frozen=True)
class Conversation:
    """Handles and unreviewed notes stay within one conversation. All its state is on the peer.

    Within `with conversation:`, guarded functions ask the gate in its name.
    """

    agent: Agent
    id: str
    namespace: str = ""
    subject: str = ""

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(_entered.get()[:-1])

    def search(self, query: str, *, limit: int = 5) -> list[Block]:
        """Rank trusted memory and this conversation's own notes. A notice becomes an OutOfTouch warning."""
        reply = self.search_reply(query, limit=limit)
        if reply.notice:
            warnings.warn(reply.notice, OutOfTouch, stacklevel=2)
        return list(reply.blocks)

    def search_reply(self, query: str, *, limit: int = 5) -> Reply:
        """Search, and return the blocks together with any notice for the model."""
        return self._do("search", query=query, limit=limit)

    def report(self, text: str, *, source: str = "") -> None:
        """Agent.report, for this conversation's namespace and subject."""
        self.agent.report(text, source=source, namespace=self.namespace, subject=self.subject)

    def recall(self, id: str, *, whole: bool = False, after: str = "") -> Reply:
        """Read one memory: "blocks" if it is trusted, and otherwise a "handle".

        `whole` reads its document. If the reply has `more`, repeat it with the last passage's id as `after`.
        """
        return self._do("recall", id=id, whole=whole, after=after)

    def write(self, text: str, *, replaces: str = "", expires: date | timedelta | str | None = None) -> str:
        """Store a note and return its id. An open agent's note reaches other conversations only after review.

        The memory whose id is `replaces` is superseded once the note is trusted. `expires` is a time (local, if it
        has no zone), the start of a day in UTC, a time from now, or text such as "2030-01-31" or "30d".
        """
        return _stored(self._do("write", text=text, replaces=replaces, expires=_expiry(expires)))

    def propose(
        self,
        text: str,
        *,
        use: str = "read",
        replaces: str = "",
        expires: date | timedelta | str | None = None,
        cites: Sequence[str] = (),
    ) -> str:
        """Queue a lesson for review, where it can also be shared with the community, and return its id.

        `cites` shows its reviewer what it rests on: ids, handles or quotations.
        """
        fields = {"use": use, "replaces": replaces, "expires": _expiry(expires), "cites": _listed(cites)}
        return _stored(self._do("propose", text=text, **fields))

    def flag(self, id: str, reason: str, *, correction: str = "", cites: Sequence[str] = ()) -> None:
        """Report that a memory proved wrong. A `correction` takes its place if a reviewer accepts that."""
        self._do("flag", id=id, reason=reason, text=correction, cites=_listed(cites))

    def forget(self, id: str) -> None:
        """Withdraw one of this agent's own notes. If other subjects read it too, a reviewer decides."""
        self._do("forget", id=id)

    def fill(self, query: str = "", *, kind: Kind = "text", path: str = "", handle: str = "") -> str:
        """Return a handle to a value found in untrusted content."""
        return self._do("fill", query=query, kind=kind, path=path, handle=handle).handle

    def crystallize(self, fields: Mapping[str, Kind], *, query: str = "", handle: str = "") -> str:
        """Return a handle to a summary of untrusted content."""
        return self._do("crystallize", fields=dict(fields), query=query, handle=handle).handle

    def each(
        self,
        handle: str,
        query: str = "",
        *,
        kind: Kind = "text",
        path: str = "",
        fields: Mapping[str, Kind] | None = None,
    ) -> str:
        """Fill, or with `fields` crystallize, every element of a collection, and return one handle."""
        task = {"fields": dict(fields)} if fields else {"kind": kind}
        return self._do("each", handle=handle, query=query, path=path, **task).handle

    def display(self, handle: str) -> None:
        """Show a handle's content to the owner."""
        self._do("display", handle=handle)

    def confirm(self, handle: str, *, use: str = "read") -> Reply:
        """Ask the gate to release a handle: "accept" with its blocks, "reject" or "pending"."""
        return self._do("confirm", handle=handle, use=use)

    def call_tool(self, name: str, arguments: Mapping[str, Any]) -> Reply:
        """Call any of Agent.tools(). A model's mistake is a "fail" reply to pass back to it, and raises nothing."""
        return _reply(self._post("call", name=name, arguments=dict(arguments)))

    def begin_call(
        self, tool: str, arguments: Mapping[str, Any], *, defaults: Mapping[str, Any] | None = None
    ) -> Reply:
        """Ask for leave to run a declared function: "accept", "pending", "reject" or "fail". `witan.guard` uses this.

        Follow an accept with end_call or cancel_call. `defaults` are the function's own, by parameter.
        """
        return self._ask(tool, arguments, defaults or {})

    def end_call(self, tool: str, id: str, output: str, *, failed: bool = False) -> Reply:
        """Record a function's output. After "ack" the model may read it; give it any other reply instead."""
        output = output[:_MOST_OUTPUT].encode(errors="replace").decode()
        return _checked(self._post("guard", tool=tool, id=id, output=output, failed=failed))

    def cancel_call(self, tool: str, id: str) -> None:
        """Record that an accepted call was not run after all."""
        _checked(self._post("guard", tool=tool, id=id, unrun=True))

    async def abegin_call(
        self, tool: str, arguments: Mapping[str, Any], *, defaults: Mapping[str, Any] | None = None
    ) -> Reply:
        """If this is cancelled, so is any leave that the peer goes on to give."""

        def give_back(asked: Future[Reply]) -> None:
            if (leave := asked.result()).reply == "accept":
                self.cancel_call(tool, leave.id)

        asked = self.agent._transport.submit(self._ask, tool, arguments, defaults or {})
        try:
            return await asyncio.wrap_future(asked)
        except asyncio.CancelledError:
            if not asked.cancel():
                self.agent._transport.submit(give_back, asked)
            raise

    async def aend_call(self, tool: str, id: str, output: str, *, failed: bool = False) -> Reply:
        """The output is recorded even if this is cancelled."""
        return await asyncio.shield(self.agent._transport.in_thread(self.end_call, tool, id, output, failed=failed))

    def put_item(self, path: Sequence[str], text: str) -> str:
        """Write a note under a path, in place of the one there, and return its id."""
        return _stored(_checked(self._post("items/put", path=list(path), text=text)))

    def delete_item(self, path: Sequence[str]) -> None:
        """Forget every version at a path in this namespace and for this subject, whichever agent wrote it."""
        self._post("items/delete", path=list(path))

    def items(
        self,
        path: Sequence[str] = (),
        *,
        exact: bool = False,
        query: str = "",
        unmatched: bool = False,
        offset: int = 0,
        limit: int = 200,
    ) -> list[Item]:
        """Return a page of the items at or under a path: the latest first, or with `query` the best match.

        With `unmatched`, the matches are followed by the other items.
        """
        selection = {"path": list(path), "exact": exact, "query": query, "unmatched": unmatched}
        return [_item(wire) for wire in self._post("items/list", **selection, offset=offset, limit=limit)]

    def _do(self, op: str, **fields: Any) -> Reply:
        return _checked(self._post("do", op=op, **fields))

    def _ask(self, tool: str, arguments: Mapping[str, Any], defaults: Mapping[str, Any], **fields: Any) -> Reply:
        try:
            paths = default_paths(arguments, defaults)
            body = encode(self._place() | fields | {"tool": tool, "arguments": arguments, "defaults": paths})
        except Unencodable as error:
            return Reply("fail", error=f"the gate cannot check {error}")
        return _reply(self.agent._request("POST", "guard", body))

    def _post(self, route: str, **fields: Any) -> Any:
        return self.agent._request("POST", route, self._place() | fields)

    def _place(self) -> dict[str, Any]:
        return {"conversation": self.id, "namespace": self.namespace, "subject": self.subject}


def entered() -> Conversation | None:
    return next(reversed(_entered.get()), None)


def current() -> Conversation:
    """Return the conversation of the innermost `with`."""
    if (conversation := entered()) is None:
        hint = "run it within: with witan.Agent().conversation(ID), and give any thread a copy of the context"
        raise WitanError("no_conversation", "a guarded function needs a conversation", hint)
    return conversation


def _block(wire: Any) -> Block:
    origin = {name: wire.get(name, "") for name in ("source", "document")}
    return Block(wire["id"], wire["label"], wire["text"], time=datetime.fromisoformat(wire["time"]), **origin)


def _item(wire: Any) -> Item:
    return Item(
        wire["id"],
        wire["label"],
        wire["text"],
        tuple(wire["path"]),
        wire["waiting"],
        time=datetime.fromisoformat(wire["time"]),
        created=datetime.fromisoformat(wire["created"]),
        score=float(wire.get("score", 0)),
    )


def _expiry(expires: date | timedelta | str | None) -> str:
    if isinstance(expires, timedelta):
        expires = datetime.now(UTC) + expires
    if isinstance(expires, datetime):
        return expires.astimezone(UTC).isoformat()
    return "" if expires is None else str(expires)


def _reply(wire: Any) -> Reply:
    blocks = tuple(map(_block, wire.get("blocks", ())))
    flags = {name: wire.get(name, False) for name in ("failed", "more")}
    texts = {name: wire.get(name, "") for name in ("id", "handle", "error", "notice", "text")}
    return Reply(wire["reply"], blocks=blocks, result=wire.get("result"), **flags, **texts)


def _checked(wire: Any) -> Reply:
    reply = _reply(wire)
    if reply.reply == "fail":
        raise WitanError("invalid", reply.error)
    return reply


def _stored(reply: Reply) -> str:
    if reply.reply == "reject":
        raise Rejected("rejected", "the gate refused this text", "the owner can see why with: peer audit")
    return reply.id


def _listed(texts: Sequence[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)
