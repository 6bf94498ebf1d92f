from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

Kind = Literal["text", "email", "url", "phone", "amount", "date", "number", "bool"]


class WitanError(Exception):
    """A request failed. `code` is a stable name for the cause, such as "bad_token" or "unreachable"."""

    def __init__(self, code: str, detail: str, hint: str = "") -> None:
        super().__init__(code, detail, hint)
        self.code, self.detail, self.hint = code, detail, hint

    def __str__(self) -> str:
        return f"{self.detail}; {self.hint}" if self.hint else self.detail


class Rejected(WitanError):
    """Policy, or an earlier no to the same text, refused a write or a call."""


class Pending(WitanError):
    """A call has not run, because it waits for review. `request` is empty if the queue had no room for it."""

    request: str = ""


class Withheld(WitanError):
    """A function ran, but the model may not read its output. Give it `reply` instead."""

    reply: "Reply"


class OutOfTouch(UserWarning):
    """A search left out the community's knowledge, because the peer has not heard from its members."""


@dataclass(frozen=True)
class Block:
    """Text that a planner may read. `source` and `document` are empty where no reviewer saw them."""

    id: str
    label: Literal["typed", "confirmed", "composed", "community"]
    text: str
    time: datetime = field(kw_only=True, compare=False)
    source: str = field(default="", kw_only=True)
    document: str = field(default="", kw_only=True)


@dataclass(frozen=True)
class Item(Block):
    """A note filed under a path. While it is `waiting`, no other conversation sees this version.

    `created` is the time of its first version. `score`, from 0 to 1, says how well it matched a query.
    """

    path: tuple[str, ...]
    time: datetime = field(kw_only=True)
    waiting: bool
    created: datetime = field(kw_only=True, compare=False)
    score: float = field(default=0.0, kw_only=True, compare=False)


@dataclass(frozen=True)
class Reply:
    """All that a planner learns from an operation. After "pending" nothing has happened: repeat it later.

    A search has a `notice` if it left out the community's knowledge. Pass that on to the model.
    An "output" is a wrapped tool's, for a guarded agent: its `text`, whether it `failed`, and MCP's own `result`.
    """

    reply: Literal["ack", "handle", "fail", "accept", "reject", "pending", "blocks", "output"]
    id: str = ""
    handle: str = ""
    blocks: tuple[Block, ...] = ()
    error: str = ""
    notice: str = ""
    text: str = ""
    failed: bool = False
    result: dict[str, Any] | None = None
    more: bool = False


@dataclass(frozen=True)
class Task:
    """What a request began. `tools` are those with effects that it may use unasked, or None if nobody listed them."""

    request: str
    tools: tuple[str, ...] | None = None
    warning: str = ""


@dataclass(frozen=True)
class Tool:
    """A tool to offer a model. Pass the model's calls to Conversation.call_tool."""

    name: str
    description: str
    input_schema: dict[str, Any]
