from collections.abc import Awaitable, Callable, Collection
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest

from witan._call import offers, unguardable
from witan._langgraph_tools import ToolGuard


class GuardMiddleware(AgentMiddleware):
    def __init__(self, guard: ToolGuard) -> None:
        super().__init__()
        self._guard = guard

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        return self._guard.wrap(request, handler)

    async def awrap_tool_call(self, request: Any, handler: Callable[[Any], Awaitable[Any]]) -> Any:
        return await self._guard.awrap(request, handler)

    def wrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], Any]) -> Any:
        return handler(self._offering(request, self._guard.agent.functions()))

    async def awrap_model_call(self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[Any]]) -> Any:
        return await handler(self._offering(request, await self._guard.agent.afunctions()))

    def _offering(self, request: ModelRequest, functions: Collection[str]) -> ModelRequest:
        unguarded = self._guard.unguarded
        for tool in request.tools:  # a dictionary describes one that the model's provider runs
            if isinstance(tool, dict) and (name := str(tool.get("name") or tool.get("type"))) not in unguarded:
                raise unguardable(name)
        offered = [tool for tool in request.tools if isinstance(tool, dict) or offers(tool.name, functions, unguarded)]
        return request.override(tools=offered)
