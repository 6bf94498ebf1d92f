"""Puts the tools of a Pydantic AI agent behind a Witan peer's gate."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from pydantic_ai import ApprovalRequired, RunContext
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import ToolFailed
from pydantic_ai.models import ModelRequestContext
from pydantic_ai.toolsets import AbstractToolset, ToolsetTool, WrapperToolset

from witan._call import Call, Stop, offers, unguardable
from witan._client import current

__all__ = ["Guard"]


@dataclass
class Guard(AbstractCapability[Any]):
    """A capability that guards every tool but those named in `unguarded`. Run the agent within `with conversation:`.

    A call that waits is deferred for approval, so the agent's output_type must include DeferredToolRequests.
    Approving it only makes the agent ask the gate again. Output functions are not tools: give them `witan.guard`.
    """

    unguarded: Collection[str] = ()

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")  # so that nothing alters a call once it is checked

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return _GuardedToolset(toolset, frozenset(self.unguarded))

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        for tool in request_context.model_request_parameters.native_tools:
            # A search among the offered tools reads nothing else, and does nothing.
            if tool.kind not in (*self.unguarded, "tool_search"):
                raise unguardable(tool.kind)
        return request_context


@dataclass
class _GuardedToolset(WrapperToolset[Any]):
    unguarded: frozenset[str]

    async def get_tools(self, ctx: RunContext[Any]) -> dict[str, ToolsetTool[Any]]:
        tools, functions = await super().get_tools(ctx), await current().agent.afunctions()
        for name, tool in tools.items():
            if tool.tool_def.kind == "external" and name not in self.unguarded:
                raise unguardable(name)
        return {
            name: tool
            for name, tool in tools.items()
            if tool.tool_def.kind == "output" or offers(name, functions, self.unguarded)
        }

    async def call_tool(
        self, name: str, tool_args: dict[str, Any], ctx: RunContext[Any], tool: ToolsetTool[Any]
    ) -> Any:
        if name in self.unguarded or tool.tool_def.kind == "output":
            return await self.wrapped.call_tool(name, tool_args, ctx, tool)
        properties = tool.tool_def.parameters_json_schema.get("properties", {})
        defaults = {key: p["default"] for key, p in properties.items() if isinstance(p, dict) and "default" in p}
        call = Call(current(), name, tool_args, defaults)
        outcome = await call.arun(lambda: self.wrapped.call_tool(name, tool_args, ctx, tool))
        if isinstance(outcome, Stop):
            raise ApprovalRequired(outcome.details) if outcome.waits else ToolFailed(str(outcome))
        return outcome
