"""An agent of the OpenAI Agents SDK with Witan as its memory.

Set WITAN_URL, WITAN_TOKEN and OPENAI_API_KEY, then: python openai_agents.py "How do refunds work?"
"""

import asyncio
import dataclasses
import json
import sys

from agents import Agent, FunctionTool, RunConfig, Runner

import witan

INSTRUCTIONS = (
    "Search your memory before you answer. Propose lessons worth keeping, and flag memories that prove wrong."
)


def as_function(tool: witan.Tool, conversation: witan.Conversation) -> FunctionTool:
    async def invoke(_context: object, arguments: str) -> str:
        try:
            reply = await asyncio.to_thread(conversation.call_tool, tool.name, json.loads(arguments or "{}"))
        except (ValueError, TypeError):
            reply = witan.Reply("fail", error="the arguments must be a JSON object")
        return json.dumps({name: value for name, value in dataclasses.asdict(reply).items() if value}, default=str)

    return FunctionTool(tool.name, tool.description, tool.input_schema, invoke, strict_json_schema=False)


def main(question: str) -> None:
    with witan.Agent() as memory:
        conversation = memory.conversation()
        agent = Agent(
            "helpdesk", instructions=INSTRUCTIONS, tools=[as_function(t, conversation) for t in memory.tools()]
        )
        # A trace would copy what the agent recalls to a second service.
        print(Runner.run_sync(agent, question, run_config=RunConfig(tracing_disabled=True)).final_output)


if __name__ == "__main__":
    main(" ".join(sys.argv[1:]))
