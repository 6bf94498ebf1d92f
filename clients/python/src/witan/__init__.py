"""An agent's client for a Witan peer. The LangGraph store is in witan.langgraph."""

from witan._client import Agent, Conversation
from witan._types import Block, Item, Kind, OutOfTouch, Rejected, Reply, Tool, WitanError

__all__ = ["Agent", "Block", "Conversation", "Item", "Kind", "OutOfTouch", "Rejected", "Reply", "Tool", "WitanError"]
