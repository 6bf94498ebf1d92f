from __future__ import annotations

import os
import uuid
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Self

import httpx

from witan._types import Block, Item, Kind, OutOfTouch, Rejected, Reply, Tool, WitanError


class Agent:
    """One agent's connection to a peer. It is safe to share between threads.

    `url` and `token` default to $WITAN_URL and $WITAN_TOKEN. No request is retried.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 120) -> None:
        url = url or os.environ.get("WITAN_URL", "")
        token = (token or os.environ.get("WITAN_TOKEN", "")).strip()
        if not (host := _host(url)):
            raise WitanError("bad_url", "there is no valid peer URL", "set WITAN_URL to the api in `peer status`")
        # httpx would quote a malformed token in its own error.
        if not (token and token.isascii() and token.isprintable()):
            raise WitanError("bad_token", "there is no valid token", "set WITAN_TOKEN from: peer agent add NAME")
        self._http = httpx.Client(
            base_url=url,
            headers={"Authorization": f"Bearer {token}"},
            timeout=httpx.Timeout(timeout, connect=min(timeout, 10)),
            trust_env=host not in ("localhost", "127.0.0.1", "::1") or url.startswith("https"),
        )

    def conversation(self, id: str | None = None, *, namespace: str = "", subject: str = "") -> Conversation:
        """Resume the conversation with that id, or begin one. Give an id the same namespace and subject each time."""
        return Conversation(self, uuid.uuid4().hex if id is None else id, namespace, subject)

    def tools(self) -> list[Tool]:
        """Return the memory tools and the wrapped tools that this agent is offered."""
        tools = self._request("GET", "tools")["tools"]
        return [Tool(t["name"], t["description"], t["input_schema"]) for t in tools]

    def report(self, text: str, *, source: str = "", namespace: str = "", subject: str = "") -> None:
        """Report what the agent read from `source` by itself or, with no source, its user's latest request.

        Reports add to the panes and lineage of one namespace and subject, and grant no trust.
        Conversation.report fills those in.
        """
        self._request("POST", "report", {"text": text, "source": source, "namespace": namespace, "subject": subject})

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, method: str, route: str, body: Mapping[str, Any] | None = None) -> Any:
        try:
            response = self._http.request(method, f"/v1/planner/{route}", json=body)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            detail = f"cannot reach {self._http.base_url}: {error}"
            raise WitanError("unreachable", detail, "start a peer with: peer up") from error
        except httpx.RequestError as error:
            raise WitanError("unanswered", f"the peer did not answer: {error!r}", "it may have acted") from error
        try:
            result = response.json()
            if response.status_code == httpx.codes.OK:
                return result
            refusal = WitanError(result["code"], result["detail"], result.get("hint", ""))
        except (ValueError, KeyError, TypeError):
            detail = f"{response.url} gave HTTP status {response.status_code} and no reply of a peer"
            refusal = WitanError("unexpected", detail, "check the URL")
        raise refusal


@dataclass(frozen=True)
class Conversation:
    """Handles and unreviewed notes stay within one conversation. All its state is on the peer."""

    agent: Agent
    id: str
    namespace: str = ""
    subject: str = ""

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

    def recall(self, id: str) -> Reply:
        """Read one memory: "blocks" if it is trusted, and otherwise a "handle"."""
        return self._do("recall", id=id)

    def write(self, text: str) -> str:
        """Store a note and return its id. An open agent's note reaches other conversations only after review."""
        return _stored(self._do("write", text=text))

    def propose(self, text: str, *, use: str = "read") -> str:
        """Queue a lesson for review, where it can also be shared with the community, and return its id."""
        return _stored(self._do("propose", text=text, use=use))

    def flag(self, id: str, reason: str) -> None:
        """Report that a memory proved wrong."""
        self._do("flag", id=id, reason=reason)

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

    def put_item(self, path: Sequence[str], text: str) -> str:
        """Write a note under a path, in place of the one there, and return its id."""
        return _stored(_checked(self._post("items/put", path=list(path), text=text)))

    def delete_item(self, path: Sequence[str]) -> None:
        """Forget this agent's own notes at a path."""
        self._post("items/delete", path=list(path))

    def items(
        self, path: Sequence[str] = (), *, exact: bool = False, query: str = "", offset: int = 0, limit: int = 200
    ) -> list[Item]:
        """Return a page of the items at or under a path: the latest first, or with `query` the best match."""
        found = self._post("items/list", path=list(path), exact=exact, query=query, offset=offset, limit=limit)
        return [
            Item(i["id"], i["label"], i["text"], tuple(i["path"]), datetime.fromisoformat(i["time"]), i["waiting"])
            for i in found
        ]

    def _do(self, op: str, **fields: Any) -> Reply:
        return _checked(self._post("do", op=op, **fields))

    def _post(self, route: str, **fields: Any) -> Any:
        place = {"conversation": self.id, "namespace": self.namespace, "subject": self.subject}
        return self.agent._request("POST", route, place | fields)


def _host(url: str) -> str:
    try:
        return httpx.URL(url).host if url.startswith(("http://", "https://")) else ""
    except httpx.InvalidURL:
        return ""


def _reply(wire: Any) -> Reply:
    blocks = tuple(Block(b["id"], b["label"], b["text"]) for b in wire.get("blocks", ()))
    texts = {name: wire.get(name, "") for name in ("id", "handle", "error", "notice")}
    return Reply(wire["reply"], blocks=blocks, **texts)


def _checked(wire: Any) -> Reply:
    reply = _reply(wire)
    if reply.reply == "fail":
        raise WitanError("invalid", reply.error)
    return reply


def _stored(reply: Reply) -> str:
    if reply.reply == "reject":
        raise Rejected("rejected", "the gate refused this text", "the owner can see why with: peer audit")
    return reply.id
