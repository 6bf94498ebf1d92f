"""Puts the tools of an OpenAI Agents SDK agent behind a Witan peer's gate."""

import copy
import inspect
import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from agents import Agent, FunctionTool, RunContextWrapper, RunState, TContext, Tool
from agents.function_schema import function_schema
from agents.tool import maybe_invoke_function_tool_failure_error_function, set_function_tool_failure_error_function
from agents.tool_context import ToolContext

from witan._call import Call, Stop, offers, unguardable
from witan._client import current, entered
from witan._encode import same
from witan._signature import Signature
from witan._types import WitanError

__all__ = ["GuardedAgent", "approve_decided"]


@dataclass
class GuardedAgent(Agent[TContext]):
    """An Agent that guards every tool but those named in `unguarded`. Run it within `with conversation:`.

    A call that waits is an interruption: resume it through approve_decided. If it is approved in any other
    way while it still waits, the model is told that it did not run.
    """

    unguarded: Collection[str] = ()

    async def get_all_tools(self, run_context: RunContextWrapper[TContext]) -> list[Tool]:
        tools = await super().get_all_tools(run_context)
        self._check_reach(tools)
        # Loading a saved state lists the tools too, and needs no conversation.
        if conversation := entered():
            functions = await conversation.agent.afunctions()
            tools = [tool for tool in tools if offers(tool.name, functions, self.unguarded)]
        return [
            _Guard(tool).tool() if isinstance(tool, FunctionTool) and tool.name not in self.unguarded else tool
            for tool in tools
        ]

    def _check_reach(self, tools: list[Tool]) -> None:
        """Refuse any way for the model to act that goes round the gate."""
        for tool in tools:
            if not isinstance(tool, FunctionTool) and tool.name not in self.unguarded:
                raise unguardable(tool.name)
        others: dict[str, object] = {
            tool.name: agent for tool in tools if (agent := getattr(tool, "_agent_instance", None))
        }
        for handoff in self.handoffs:
            if isinstance(handoff, Agent):
                others[handoff.name] = handoff
            else:
                others[handoff.agent_name] = handoff._agent_ref and handoff._agent_ref()
        for name, agent in others.items():
            if not isinstance(agent, GuardedAgent) and name not in self.unguarded:
                hint = f"make it a GuardedAgent, or accept that with unguarded=[{name!r}]"
                raise WitanError("unguardable", f"{self.name} can pass work to {name}, which is not guarded", hint)


async def approve_decided(state: RunState[Any, Any]) -> RunState[Any, Any]:
    """Approve each interruption that has had its verdict, and return the state. Call it within `with conversation:`.

    The run then makes an accepted call, and tells the model of a rejected one. A call that still waits, or whose
    tool needs an approval of its own, is left to interrupt again.
    """
    context = state._context or RunContextWrapper(None)
    for item in state.get_interruptions():
        call_id = item.call_id or ""
        for tool in await item.agent.get_all_tools(context):
            guard = getattr(getattr(tool, "needs_approval", None), "__self__", None)
            if (
                isinstance(guard, _Guard)
                and guard.name == item.qualified_name
                and context.get_approval_status(tool.name, call_id, existing_pending=item) is None
                and not await guard.needs_approval(context, _parse(item.arguments), call_id)
            ):
                state.approve(item)
    return state


def _parse(arguments: str | None) -> Any:
    try:
        return json.loads(arguments or "{}")
    except ValueError:
        return None


class _Guard:
    """The SDK can only interrupt before it runs a tool, so the gate is asked twice: to foresee, and then for leave."""

    def __init__(self, tool: FunctionTool) -> None:
        self.name = tool.qualified_name
        self._tool = self._raising = tool
        self._function = getattr(tool, "__wrapped__", None)  # none for an MCP server's tool, or one made by hand
        if self._function:
            self._raising = set_function_tool_failure_error_function(copy.copy(tool), None)

    def tool(self) -> FunctionTool:
        guarded = copy.copy(self._tool)
        guarded.needs_approval, guarded.on_invoke_tool = self.needs_approval, self._invoke
        return guarded

    async def needs_approval(self, context: RunContextWrapper[Any], given: dict[str, Any], call_id: str) -> bool:
        try:
            call = self._call(context, given)
        except (ValueError, TypeError):
            return False  # _invoke refuses it
        if await call.would_wait():
            return True
        if isinstance(own := self._tool.needs_approval, bool):
            return own
        if not same(call.arguments, given):  # as in the SDK: that rule would not see what is run
            return True
        answer = own(context, given, call_id)
        return bool(await answer if inspect.isawaitable(answer) else answer)

    async def _invoke(self, context: ToolContext[Any], text: str) -> Any:
        given = _parse(text)
        try:
            call = self._call(context, given)
        except (ValueError, TypeError):
            return f"{self._tool.name} did not run: the arguments do not fit its schema"
        failure: Exception | None = None

        async def run() -> Any:
            nonlocal failure
            try:
                return await self._raising.on_invoke_tool(context, json.dumps(given))
            except Exception as error:
                failure = error
                raise

        try:
            outcome = await call.arun(run)
        except Exception as error:
            if error is not failure or not self._function:
                raise
            # It is recorded as a failure, and now goes the way that it would have gone.
            outcome = await maybe_invoke_function_tool_failure_error_function(
                function_tool=self._tool, context=context, error=error
            )
            if outcome is None:
                raise
        return str(outcome) if isinstance(outcome, Stop) else outcome

    def _call(self, context: RunContextWrapper[Any], given: Any) -> Call:
        """Validate the model's arguments as the SDK will, so that the gate sees what the function gets."""
        if not isinstance(given, dict):
            raise TypeError("the arguments are no object")
        if not self._function:
            return Call(current(), self._tool.name, given)
        schema = function_schema(self._function, name_override=self._tool.name, strict_json_schema=False)
        args, kwargs = schema.to_call_args(schema.params_pydantic_model(**copy.deepcopy(given)))
        signature = Signature(self._function)
        _, checked = signature.bind([context, *args] if schema.takes_context else args, kwargs)
        return Call(current(), self._tool.name, checked, signature.defaults)
