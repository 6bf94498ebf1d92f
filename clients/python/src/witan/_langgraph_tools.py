"""Puts the tools of a LangGraph graph behind the gate. witan.langgraph exports it."""

import asyncio
import functools
from collections.abc import Awaitable, Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from langchain_core.messages import AIMessage, ToolCall, ToolMessage
from langchain_core.runnables import Runnable, RunnableLambda
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, GraphInterrupt
from langgraph.func import task
from langgraph.types import Command, interrupt

from witan._call import Call, Stop
from witan._client import Agent, Conversation, current, entered
from witan._encode import defaults_of
from witan._signature import Signature, is_injected
from witan._types import WitanError


def guard_middleware(
    agent: Agent | None = None, *, namespace: str = "", subject: str = "", unguarded: Collection[str] = ()
) -> Any:
    """Return middleware for LangChain's create_agent that guards every tool but those named in `unguarded`.

    List it last, so that nothing alters a call once it is checked. Each thread is a conversation, as for WitanStore.
    A call that waits is an interrupt, whose value has the tool and the request. Resuming it, with any value,
    only asks the gate again. A tool that has an interrupt of its own would be given that value.
    """
    from witan._middleware import GuardMiddleware  # the store and the node need no LangChain

    return GuardMiddleware(ToolGuard(agent or Agent(), namespace, subject, frozenset(unguarded)))


def guarded_tool_node(
    tools: Sequence[BaseTool | Callable[..., Any]],
    agent: Agent | None = None,
    *,
    namespace: str = "",
    subject: str = "",
    unguarded: Collection[str] = (),
    name: str = "tools",
    messages_key: str = "messages",
    **options: Any,
) -> Runnable[Any, Any]:
    """Return a node to use in place of ToolNode(tools, **options). It guards as guard_middleware does.

    LangGraph runs an interrupted node again from its start. So each call is a task, whose result is checkpointed:
    one that ran is not repeated when another resumes.
    """
    from langgraph.prebuilt import ToolNode  # slow to import, and the store has no use for it

    guard = ToolGuard(agent or Agent(), namespace, subject, frozenset(unguarded))
    node = ToolNode(tools, messages_key=messages_key, wrap_tool_call=guard.wrap, awrap_tool_call=guard.awrap, **options)

    @task
    def call_tool(call: ToolCall) -> Any:
        return node.invoke([call])

    @task
    async def acall_tool(call: ToolCall) -> Any:
        return await node.ainvoke([call])

    def run(state: Any) -> Any:
        started = [call_tool(call) for call in _calls(state, messages_key)]
        return _merge([future.exception() or future.result() for future in started], messages_key)

    async def arun(state: Any) -> Any:
        started: list[Any] = [acall_tool(call) for call in _calls(state, messages_key)]
        return _merge(await asyncio.gather(*started, return_exceptions=True), messages_key)

    return RunnableLambda(run, arun, name=name)


def thread_conversation(agent: Agent, namespace: str, subject: str, otherwise: str | None) -> Conversation:
    """Return the conversation of the graph's thread, or with no thread that of the id `otherwise`."""
    try:
        run = get_config().get("configurable", {})
    except RuntimeError:  # outside a graph
        run = {}
    thread = run.get("thread_id")
    if run.get("witan_subject", "unset") in (None, ""):
        raise ValueError("witan_subject is empty, which would mean every customer; name one, or leave it out")
    subject = str(run.get("witan_subject", subject))
    return agent.conversation(otherwise if thread is None else str(thread), namespace=namespace, subject=subject)


@dataclass(frozen=True)
class ToolGuard:
    """Asks the gate from within a tool, where its arguments have been validated and its defaults filled in."""

    agent: Agent
    namespace: str
    subject: str
    unguarded: frozenset[str]

    def wrap(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        if request.tool_call["name"] in self.unguarded:
            return handler(request)
        try:
            if _is_plain(request.tool):
                return handler(self._hooked(request))
            return _passed(self._as_written(request).run(lambda: handler(request)))
        except _Halt as halt:
            stop = halt.stop
        return _answer(stop, request.tool_call)

    async def awrap(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        if request.tool_call["name"] in self.unguarded:
            return await handler(request)
        try:
            if _is_plain(request.tool):
                return await handler(self._hooked(request))
            return _passed(await self._as_written(request).arun(lambda: handler(request)))
        except _Halt as halt:
            stop = halt.stop
        return _answer(stop, request.tool_call)

    def _conversation(self) -> Conversation:
        conversation = thread_conversation(self.agent, self.namespace, self.subject, "")
        if not conversation.id:
            return current()
        # The store writes to the thread's conversation, and its notes must depend on what the tools returned.
        if (other := entered()) and other._place() != conversation._place():
            detail = f"the graph runs as {conversation._place()}, but within the conversation {other._place()}"
            raise WitanError("wrong_conversation", detail, "make them agree, or leave out the `with`")
        return conversation

    def _as_written(self, request: Any) -> Call:
        return Call(self._conversation(), request.tool_call["name"], request.tool_call["args"])

    def _hooked(self, request: Any) -> Any:
        """Return the request with a copy of its tool, whose _run and _arun ask the gate first."""
        tool, written = request.tool, self._as_written(request)
        injected = _injected(tool)

        def call(args: tuple[Any, ...], kwargs: dict[str, Any]) -> Call:
            checked = dict(zip(list(tool.args)[: len(args)], args, strict=True))
            checked |= {k: v for k, v in kwargs.items() if k not in injected and not is_injected(type(v))}
            return Call(written.conversation, written.tool, checked, defaults_of(tool.args_schema))

        @functools.wraps(tool._run)
        def run(*args: Any, **kwargs: Any) -> Any:
            return _passed(call(args, kwargs).run(lambda: tool._run(*args, **kwargs)))

        @functools.wraps(tool._arun)
        async def arun(*args: Any, **kwargs: Any) -> Any:
            return _passed(await call(args, kwargs).arun(lambda: tool._arun(*args, **kwargs)))

        hooked = tool.model_copy()
        vars(hooked).update(_run=run, _arun=arun)
        return request.override(tool=hooked)


class _Halt(GraphBubbleUp):
    """Carries a stop out of a tool. ToolNode handles no error of this kind."""

    def __init__(self, stop: Stop) -> None:
        super().__init__(str(stop))
        self.stop = stop


def _passed(outcome: Any) -> Any:
    if isinstance(outcome, Stop):
        raise _Halt(outcome)
    return outcome


def _is_plain(tool: BaseTool | None) -> bool:
    """Report whether a tool can only act through _run and _arun. Any other is checked before it is entered."""
    methods = [getattr(tool, name, None) for name in ("invoke", "ainvoke", "run", "arun")]
    return all(getattr(method, "__module__", "").startswith("langchain_core.tools.") for method in methods)


def _injected(tool: BaseTool) -> set[str]:
    """Return the parameters that the graph fills in, whatever the model writes for them."""
    functions = [getattr(tool, name, None) for name in ("_run", "_arun", "func", "coroutine")]
    fields = getattr(tool.args_schema, "model_fields", {})
    in_schema = {name for name, field in fields.items() if is_injected(field.rebuild_annotation())}
    return in_schema.union(*(Signature(function).injected for function in functions if function))


def _answer(stop: Stop, call: ToolCall) -> ToolMessage:
    if stop.waits:
        _interrupt(stop)
    return ToolMessage(str(stop), name=call["name"], tool_call_id=call["id"], status="error")


def _interrupt(stop: Stop) -> NoReturn:
    while True:  # it returns once for each earlier resume, and none of those was a verdict
        interrupt(stop.details)


def _calls(state: Any, key: str) -> list[ToolCall]:
    messages = state if isinstance(state, list) else state[key] if isinstance(state, dict) else getattr(state, key)
    for message in reversed(messages):
        if isinstance(message, AIMessage):
            return message.tool_calls
    raise ValueError(f"there is no AIMessage in {key!r}, whose tools this node could call")


def _merge(outputs: list[Any], key: str) -> Any:
    """Join what came of each call: an error, an interrupt, an update, or a list of updates and commands."""
    for output in outputs:
        if isinstance(output, BaseException) and not isinstance(output, GraphInterrupt):
            raise output
    if waiting := [each for output in outputs if isinstance(output, GraphInterrupt) for each in output.args[0]]:
        raise GraphInterrupt(waiting)
    if all(isinstance(output, dict) for output in outputs):
        return {key: [message for output in outputs for message in output[key]]}
    parts = [part for output in outputs for part in (output if isinstance(output, list) else [output])]
    return [part if isinstance(part, Command) else Command(update=part) for part in parts]
