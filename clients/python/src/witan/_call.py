"""One call of a function, from asking the gate to recording its output. The decorator and the adapters share it."""

import asyncio
import inspect
import time
import warnings
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

from witan._client import Conversation
from witan._encode import Unencodable, encode, same
from witan._types import Pending, Rejected, Reply, WitanError, Withheld

T = TypeVar("T")

_PAUSE = 0.25  # seconds between tries, for a peer whose gate.wait is short

# The call that an adapter is running, until the decorator of the same function claims it.
_admitted: ContextVar[list["Call"] | None] = ContextVar("witan_admitted", default=None)


@dataclass(frozen=True)
class Stop:
    """The gate's reply in place of a result. It is returned, so that a function's own errors cannot pass for it."""

    tool: str
    reply: Reply

    @property
    def waits(self) -> bool:
        return self.reply.reply == "pending"

    @property
    def details(self) -> dict[str, str]:
        """What an interrupt tells the application."""
        return {"tool": self.tool, "request": self.reply.id}

    def __str__(self) -> str:
        """What the model is told."""
        match self.reply.reply:
            case "pending":
                return f"{self.tool} did not run, because it waits for the owner's review"
            case "reject":
                return f"{self.tool} did not run, because the gate rejected the call"
            case "fail":
                return f"{self.tool} did not run: {self.reply.error}"
            case "handle":
                return f"{self.tool} ran, and its output is behind {self.reply.handle}"
        return self.reply.text

    def error(self) -> WitanError:
        match self.reply.reply:
            case "pending":
                pending = Pending("pending", str(self), "answer with `peer review`, and call it again")
                pending.request = self.reply.id
                return pending
            case "reject":
                return Rejected("rejected", str(self), "the owner can see why with: peer audit")
            case "fail":
                return WitanError("invalid", str(self))
        withheld = Withheld("withheld", str(self))
        withheld.reply = self.reply
        return withheld


@dataclass(frozen=True)
class Call:
    conversation: Conversation
    tool: str
    arguments: Mapping[str, Any]
    defaults: Mapping[str, Any] = field(default_factory=dict)
    decorated: bool = False  # the decorator made it, and not an adapter

    def run(self, function: Callable[[], T], wait: float = 0) -> T | Stop:
        """Run the function if the gate accepts within `wait` seconds. Its errors are recorded, and raised."""
        deadline = time.monotonic() + wait
        while True:
            leave = self.conversation.begin_call(self.tool, self.arguments, defaults=self.defaults)
            if leave.reply != "pending" or time.monotonic() >= deadline:
                break
            time.sleep(_PAUSE)
        if leave.reply != "accept":
            return Stop(self.tool, leave)
        try:
            with self._running():
                result = _finished(function())
                output = _text(result)
        except BaseException as error:
            with self._recording(error):
                reply = self.conversation.end_call(self.tool, leave.id, _describe(error), failed=True)
                if reply.reply != "ack" and isinstance(error, Exception):
                    return Stop(self.tool, reply)
            raise
        with self._recording():
            reply = self.conversation.end_call(self.tool, leave.id, output)
        return result if reply.reply == "ack" else Stop(self.tool, reply)

    async def arun(self, function: Callable[[], Awaitable[T]], wait: float = 0) -> T | Stop:
        deadline = time.monotonic() + wait
        while True:
            leave = await self.conversation.abegin_call(self.tool, self.arguments, defaults=self.defaults)
            if leave.reply != "pending" or time.monotonic() >= deadline:
                break
            await asyncio.sleep(_PAUSE)
        if leave.reply != "accept":
            return Stop(self.tool, leave)
        try:
            with self._running():
                result = _finished(await function())
                output = _text(result)
        except BaseException as error:
            with self._recording(error):
                reply = await self.conversation.aend_call(self.tool, leave.id, _describe(error), failed=True)
                if reply.reply != "ack" and isinstance(error, Exception):
                    return Stop(self.tool, reply)
            raise
        with self._recording():
            reply = await self.conversation.aend_call(self.tool, leave.id, output)
        return result if reply.reply == "ack" else Stop(self.tool, reply)

    async def would_wait(self) -> bool:
        """Queue the call for review if it needs that. No accept is spent, and no leave is given."""
        ask, threads = self.conversation._ask, self.conversation.agent._transport
        return (await threads.in_thread(ask, self.tool, self.arguments, self.defaults, foresee=True)).reply == "pending"

    def claim(self) -> bool:
        """Report, once, whether an adapter has leave for this very call. To ask again would take two accepts."""
        admitted = _admitted.get() or []
        for call in admitted:
            if (call.conversation, call.tool) == (self.conversation, self.tool) and same(
                call.arguments, self.arguments
            ):
                with suppress(IndexError):  # another thread was first
                    return admitted.pop() is call
        return False

    @contextmanager
    def _running(self) -> Iterator[None]:
        admitted = [] if self.decorated else [self]
        token = _admitted.set(admitted)
        try:
            with self.conversation:
                yield
        finally:
            admitted.clear()  # a task that the function started still has the list
            _admitted.reset(token)

    @contextmanager
    def _recording(self, failure: BaseException | None = None) -> Iterator[None]:
        try:
            yield
        except WitanError as error:
            if failure is None or isinstance(failure, Exception):  # a cancellation or an exit must stay one
                detail = f"{self.tool} ran, but its output could not be recorded: {error.detail}"
                raise WitanError("unrecorded", detail, "do not repeat it unless that is harmless") from error


def offers(name: str, functions: Collection[str], unguarded: Collection[str]) -> bool:
    """Report whether to show the model a tool, and warn if not: its developer would wonder where it went."""
    if name in functions or name in unguarded:
        return True
    hint = "the owner declares it with: peer tool add NAME --profile FILE"
    warnings.warn(f"{name} is not offered to the model, because this agent may not call it; {hint}", stacklevel=2)
    return False


def unguardable(name: str) -> WitanError:
    detail = f"{name} does not run as a function in this process, so the gate cannot stop it"
    return WitanError("unguardable", detail, f"remove it, or accept that with unguarded=[{name!r}]")


def _finished(result: T) -> T:
    if inspect.isgenerator(result) or inspect.isasyncgen(result) or inspect.iscoroutine(result):
        if inspect.iscoroutine(result):
            result.close()
        raise TypeError("a guarded function must return its whole output, and not a generator or a coroutine")
    return result


def _text(result: Any) -> str:
    if isinstance(result, str):
        return result
    try:
        return encode(result)
    except Unencodable:
        return str(result)


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"
