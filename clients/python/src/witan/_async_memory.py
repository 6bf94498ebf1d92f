import asyncio
from collections.abc import Callable, Mapping
from contextvars import copy_context
from datetime import date
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar

from witan._client import Agent
from witan._mem0 import Messages
from witan._memory import KEEP, Memory

P = ParamSpec("P")
T = TypeVar("T")


class AsyncMemory:
    """Memory, for asyncio. A call that is cancelled may still take effect."""

    def __init__(self, agent: Agent | None = None, *, namespace: str = "") -> None:
        self._memory = Memory(agent, namespace=namespace)

    async def add(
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
        options |= {"user_id": user_id, "agent_id": agent_id, "run_id": run_id}
        return await self._run(
            self._memory.add, messages, metadata=metadata, expiration_date=expiration_date, infer=infer, **options
        )

    async def search(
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
        options |= {"user_id": user_id, "agent_id": agent_id, "run_id": run_id, "limit": limit}
        return await self._run(self._memory.search, query, filters=filters, top_k=top_k, threshold=threshold, **options)

    async def get_all(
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
        options |= {"user_id": user_id, "agent_id": agent_id, "run_id": run_id, "limit": limit}
        return await self._run(self._memory.get_all, filters=filters, top_k=top_k, **options)

    async def get(self, memory_id: str) -> dict[str, Any] | None:
        return await self._run(self._memory.get, memory_id)

    async def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        expiration_date: date | str | None = KEEP,
        data: str | None = None,
    ) -> dict[str, Any]:
        return await self._run(self._memory.update, memory_id, text, metadata, expiration_date, data)

    async def delete(self, memory_id: str) -> dict[str, Any]:
        return await self._run(self._memory.delete, memory_id)

    async def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, Any]:
        return await self._run(self._memory.delete_all, user_id, agent_id, run_id)

    async def history(self, memory_id: str) -> list[dict[str, Any]]:
        return await self._run(self._memory.history, memory_id)

    def close(self) -> None:
        self._memory.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)

    async def _run(self, call: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """The context goes along, since it holds the entered conversation."""
        return await self._memory._agent._transport.in_thread(copy_context().run, partial(call, *args, **kwargs))
