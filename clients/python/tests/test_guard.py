import asyncio
import enum
import json
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
from conftest import Chat, Place, new_chat, running
from pydantic import AnyUrl, BaseModel, Field, SecretStr

import witan
from witan._client import _reply
from witan._encode import encode

ANA, EVE = "ana@example.com", "eve@example.net"


@pytest.fixture
def asked(chat: Chat) -> Iterator[Chat]:
    chat.request(f"Write to {ANA}.")
    with chat.conversation:
        yield chat


@pytest.fixture(params=["sync", "async"])
def guarded(request: pytest.FixtureRequest) -> Callable[..., Any]:
    """Guards a function as the tool "send", or guards an async twin of it and runs that."""

    def make(body: Callable[[Any], Any], **options: Any) -> Callable[[Any], Any]:
        @witan.guard(name="send", **options)
        def send(to: Any) -> Any:
            return body(to)

        @witan.guard(name="send", **options)
        async def asend(to: Any) -> Any:
            return body(to)

        return send if request.param == "sync" else lambda to: asyncio.run(asend(to))

    return make


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline


def test_function_runs_on_a_request_or_once_for_an_accept(asked: Chat, guarded: Any) -> None:
    sent: list[str] = []
    send = guarded(sent.append)
    send(ANA)
    with pytest.raises(witan.Pending) as pending:
        send(EVE)
    asked.place.peer.run("review", "accept", pending.value.request)
    send(EVE)
    with pytest.raises(witan.Pending):
        send(EVE)
    asked.place.review("reject")
    with pytest.raises(witan.Rejected):
        send(EVE)
    assert (sent, asked.endings()) == ([ANA, EVE], ["run", "run"])


def test_no_tools_differ_from_unlisted_tools(chat: Chat) -> None:
    assert chat.request(f"Write to {ANA}.", tools=[]).tools == ()
    assert chat.conversation.begin_call("send", {"to": ANA}).reply == "pending"
    task = asyncio.run(chat.front_end.arequest(f"Write to {ANA}.", agent=chat.name, conversation=chat.name))
    assert task.tools is None
    chat.conversation.cancel_call("send", chat.conversation.begin_call("send", {"to": ANA}).id)
    assert chat.endings() == ["never-sent"]


def test_function_never_runs_without_a_peer_or_a_conversation(guarded: Any, nowhere: str) -> None:
    send = guarded(pytest.fail)
    with pytest.raises(witan.WitanError, match="with witan.Agent"):
        send(ANA)
    with witan.Agent(nowhere, "token").conversation(), pytest.raises(witan.WitanError, match="cannot reach"):
        send(ANA)


def test_lost_peer_is_said_to_have_missed_a_run(guarded: Any, tmp_path: Path) -> None:
    with ExitStack() as peer:
        chat = new_chat(Place(peer.enter_context(running(tmp_path / "home")), "default"), "--guarded")
        chat.request(f"Write to {ANA}.")
        with chat.conversation, pytest.raises(witan.WitanError, match="send ran, but") as lost:
            guarded(lambda _: peer.close())(ANA)
    assert lost.value.code == "unrecorded"


def test_waiting_call_runs_with_what_was_checked(chat: Chat, guarded: Any) -> None:
    to = [EVE]

    def call() -> Any:
        with chat.conversation:
            return guarded(lambda to: to, wait=120)(to)

    with ThreadPoolExecutor() as threads:
        sent = threads.submit(call)
        until(chat.place.waiting)
        to.append("mallory@example.net")
        chat.place.review("accept")
        assert sent.result() == [EVE]


def test_error_is_recorded_and_raised(asked: Chat, guarded: Any) -> None:
    with pytest.raises(ValueError, match=ANA):
        guarded(int)(ANA)
    assert asked.endings() == ["failed"]
    assert "invalid literal" in json.dumps(asked.place.peer.run("show", asked.conversation.write("It failed.")))


def test_mediated_agent_reads_neither_output_nor_error(place: Place, guarded: Any) -> None:
    chat = new_chat(place, "--mediated")
    chat.request(f"Write to {ANA}.")
    for body in str, int:
        with chat.conversation, pytest.raises(witan.Withheld) as withheld:
            guarded(body)(ANA)
        assert withheld.value.reply.handle
        assert withheld.value.__context__ is None


@pytest.mark.parametrize("when", ["asking", "running"])
def test_cancelled_call_is_not_left_open(asked: Chat, when: str, monkeypatch: pytest.MonkeyPatch) -> None:
    reached, cancelled, ask = threading.Event(), threading.Event(), witan.Conversation._ask

    def slow_answer(*args: Any) -> witan.Reply:
        reply = ask(*args)
        reached.set()
        cancelled.wait(120)
        return reply

    @witan.guard
    async def send(to: str) -> None:
        reached.set()
        await asyncio.Event().wait()

    async def cancel() -> None:
        call = asyncio.create_task(send(ANA))
        await asyncio.to_thread(reached.wait, 120)
        call.cancel()
        with pytest.raises(asyncio.CancelledError):
            await call
        cancelled.set()

    if when == "asking":
        monkeypatch.setattr(witan.Conversation, "_ask", slow_answer)
    asyncio.run(cancel())
    asked.conversation.agent.close()
    assert asked.endings() == ["never-sent" if when == "asking" else "failed"]


def test_every_kind_of_parameter_is_checked(asked: Chat) -> None:
    unset = object()

    class Mailer:
        @witan.guard(ignore=["session"])
        def send(self, to: str, /, *cc: str, session: object, retry: object = unset, **headers: Any) -> bool:
            return retry is unset

    assert Mailer().send(ANA, ANA, session=object())
    with pytest.raises(witan.Pending):
        Mailer().send(ANA, ANA, EVE, session=None, id=2**64 + 1)
    assert json.loads(asked.place.waiting()[0]["call"]) == {"to": ANA, "cc": [ANA, EVE], "id": 2**64 + 1}
    with pytest.raises(TypeError, match="cannot tell"):
        Mailer().send(EVE, session=None, to=ANA)
    with pytest.raises(witan.Pending):
        witan.guard(lambda cls, to: None, name="send")("first class", ANA)


@dataclass
class Mail:
    to: str = EVE
    priority: int = 1
    flags: list[str] = field(default_factory=list)


def test_default_asks_only_if_it_is_a_target(asked: Chat) -> None:
    @witan.guard
    def post(mail: Mail | list[Mail], dry: bool = False) -> None:
        pass

    post(Mail(ANA))
    post([Mail(ANA), Mail(ANA)], dry=False)
    for mail in Mail(), Mail(ANA, True), Mail(ANA, flags=["x"]), [Mail(ANA), Mail(ANA, 2)]:
        with pytest.raises(witan.Pending):
            post(mail)
    with pytest.raises(witan.Pending):
        post(Mail(ANA), dry=True)


def test_values_are_written_exactly() -> None:
    class Colour(enum.Enum):
        RED = "red"

    class Order(BaseModel, extra="allow"):
        to: AnyUrl = Field(exclude=True, serialization_alias="other")

    values = [
        Order.model_validate({"to": "https://example.com/a", "more": 1}),
        Colour.RED,
        date(2030, 1, 2),
        Decimal("0.10000000000000000001"),
        {1: {"b", "a"}},
        Path("/é"),
    ]
    assert encode(values) == (
        '[{"more":1,"to":"https://example.com/a"},"red","2030-01-02",0.10000000000000000001,{"1":["a","b"]},"/é"]'
    )


def test_value_that_the_gate_cannot_read_fails(asked: Chat) -> None:
    send, loop = witan.guard(lambda to, body: pytest.fail("it ran"), name="send"), list[Any]()
    loop.append(loop)
    odd = [math.nan, Decimal("Infinity"), "\ud800", b"\xff", 10**5000, {1: 0, "1": 0}, iter([]), SecretStr("x"), loop]
    for value in odd:
        with pytest.raises(witan.WitanError, match="the gate cannot check"):
            send(ANA, value)


def test_generators_are_refused(asked: Chat) -> None:
    def read() -> Iterator[str]:
        yield "unrecorded"

    with pytest.raises(TypeError, match="generator"):
        witan.guard(read)
    with pytest.raises(TypeError, match="generator"):
        witan.guard(lambda: read(), name="read")()


def test_huge_or_broken_output_is_still_recorded(asked: Chat) -> None:
    output = "\ud800" + "x" * (33 << 20)
    assert witan.guard(lambda: output, name="read")() is output


def test_reply_holds_a_wrapped_tools_output() -> None:
    wire = {"reply": "output", "text": "No.", "failed": True, "result": {"isError": True}}
    assert _reply(wire) == witan.Reply("output", text="No.", failed=True, result={"isError": True})
