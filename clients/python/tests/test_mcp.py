"""The peer's MCP server, as the official Python client sees it."""

import asyncio
from contextlib import AsyncExitStack
from typing import Any

import httpx2
import pytest
from conftest import Place
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client


@pytest.mark.parametrize("mode", ["auto", "legacy"])
@pytest.mark.parametrize("transport", ["stdio", "http", "http with a named conversation"])
def test_official_client_keeps_conversations_apart(place: Place, transport: str, mode: Any) -> None:
    token = place.token()

    async def connect(stack: AsyncExitStack, name: str) -> Client:
        server: Any = StdioServerParameters(
            command="peer", args=["mcp", "--home", str(place.peer.home)], env={"WITAN_TOKEN": token}
        )
        if transport != "stdio":
            headers = {"Authorization": f"Bearer {token}"} | (
                {} if transport == "http" else {"Witan-Conversation": name}
            )
            http = await stack.enter_async_context(httpx2.AsyncClient(headers=headers, trust_env=False, timeout=120))
            server = streamable_http_client(f"{place.peer.url}/mcp", http_client=http)
        return await stack.enter_async_context(Client(server, mode=mode))

    async def search(client: Client) -> list[str]:
        found: Any = (await client.call_tool("memory_search", {"query": "tea"})).structured_content
        return [block["text"] for block in found["blocks"]]

    async def story() -> None:
        async with AsyncExitStack() as stack:
            first, second = await connect(stack, "first"), await connect(stack, "second")
            assert "memory_propose" in [tool.name for tool in (await first.list_tools()).tools]
            assert (await first.call_tool("memory_write", {"text": 7})).is_error
            assert not (await first.call_tool("memory_write", {"text": "Ana likes tea."})).is_error
            assert (await search(first), await search(second)) == (["Ana likes tea."], [])
            place.review("accept")
            assert await search(second) == ["Ana likes tea."]

    asyncio.run(story())
