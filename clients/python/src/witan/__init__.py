"""A client for a Witan peer. The frameworks are in witan.langgraph, witan.openai_agents and witan.pydantic_ai."""

from witan._async_memory import AsyncMemory
from witan._client import Agent, Conversation
from witan._front_end import FrontEnd
from witan._guard import guard
from witan._memory import Memory
from witan._types import Block, Item, Kind, OutOfTouch, Pending, Rejected, Reply, Task, Tool, WitanError, Withheld

__all__ = [
    "Agent",
    "AsyncMemory",
    "Block",
    "Conversation",
    "FrontEnd",
    "Item",
    "Kind",
    "Memory",
    "OutOfTouch",
    "Pending",
    "Rejected",
    "Reply",
    "Task",
    "Tool",
    "WitanError",
    "Withheld",
    "guard",
]
