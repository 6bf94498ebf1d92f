"""The same guarded agent in each framework. Its state is in files, so that another process can resume it.

Its mock model makes the calls that the prompt lists as JSON, all at once, and then answers with their results.
"""

import asyncio
import contextvars
import json
import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel, field_validator

import witan


class Mail(BaseModel):
    to: str
    urgent: bool = False

    @field_validator("to")
    @classmethod
    def complete(cls, to: str) -> str:
        return to if "@" in to else f"{to}@example.com"


@dataclass
class Outcome:
    waiting: int = 0
    results: list[str] = field(default_factory=list)


@dataclass
class Driver:
    conversation: witan.Conversation
    folder: Path
    is_async: bool = False
    unguarded: Sequence[str] = ()
    offered: set[str] = field(default_factory=set)

    def start(self, *calls: tuple[str, dict[str, Any]]) -> Outcome:
        with self.conversation:
            return self.go(json.dumps(calls))

    def resume(self) -> Outcome:
        with self.conversation:
            return self.go(None)

    def go(self, prompt: str | None) -> Outcome:
        raise NotImplementedError

    @property
    def saved(self) -> Path:
        return self.folder / "state"

    def ran(self) -> list[str]:
        return sorted(log.read_text().splitlines()) if (log := self.folder / "ran").exists() else []

    def tools(self) -> list[Callable[..., Any]]:
        def did(what: str) -> str:
            with (self.folder / "ran").open("a") as log:
                log.write(f"{what}\n")
            return f"done: {what}"

        def send(to: str, body: str = "", cc: str | None = None, priority: str = "normal") -> str:
            """Send."""
            return did(to)

        async def async_send(to: str, body: str = "", cc: str | None = None, priority: str = "normal") -> str:
            """Send."""
            return did(to)

        def post(mail: Mail, copies: int = 1) -> str:
            """Post."""
            return did(mail.to)

        def announce(channel: str = "#everyone") -> str:
            """Announce."""
            return did(channel)

        def crash() -> str:
            """Crash."""
            raise OSError("the disk is full")

        def forgotten() -> str:
            """Nobody declared this."""
            return did("forgotten")

        async_send.__name__ = "send"
        return [async_send if self.is_async else send, post, announce, crash, forgotten]


def chat_model(offered: set[str]) -> Any:
    from langchain_core.language_models import BaseChatModel
    from langchain_core.messages import AIMessage, ToolMessage
    from langchain_core.outputs import ChatGeneration, ChatResult

    class Model(BaseChatModel):
        @property
        def _llm_type(self) -> str:
            return "mock"

        def bind_tools(self, tools: Any, **_: Any) -> Any:
            offered.update(tool.name for tool in tools)
            return self

        def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **_: Any) -> ChatResult:
            if results := [m.content for m in messages if isinstance(m, ToolMessage)]:
                answer = AIMessage(json.dumps(results))
            else:
                calls = enumerate(json.loads(messages[0].content))
                answer = AIMessage("", tool_calls=[{"id": f"c{i}", "name": n, "args": a} for i, (n, a) in calls])
            return ChatResult(generations=[ChatGeneration(message=answer)])

    return Model()


def openai_model(offered: set[str]) -> Any:
    from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call

    def respond(call: Any) -> Any:
        offered.update(tool.name for tool in call.tools)
        if results := [item["output"] for item in call.input if item.get("type") == "function_call_output"]:
            return [assistant_message(json.dumps(results))]
        calls = enumerate(json.loads(call.input[0]["content"]))
        return [function_call(name, json.dumps(arguments), call_id=f"c{i}") for i, (name, arguments) in calls]

    return ScriptedModel([ModelStep.respond(respond)] * 2)


def pydantic_model(offered: set[str]) -> Any:
    from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
    from pydantic_ai.models.function import FunctionModel

    def respond(messages: Any, info: Any) -> ModelResponse:
        offered.update(tool.name for tool in info.function_tools)
        parts = [part for message in messages for part in message.parts]
        if results := [str(part.content) for part in parts if part.part_kind in ("tool-return", "retry-prompt")]:
            return ModelResponse([TextPart(json.dumps(results))])
        calls = enumerate(json.loads(parts[0].content))
        return ModelResponse([ToolCallPart(name, arguments, f"c{i}") for i, (name, arguments) in calls])

    return FunctionModel(respond)


class CreateAgent(Driver):
    def graph(self, saver: Any) -> Any:
        from langchain.agents import create_agent

        from witan.langgraph import guard_middleware

        guard = guard_middleware(self.conversation.agent, unguarded=self.unguarded)
        return create_agent(chat_model(self.offered), self.tools(), middleware=[guard], checkpointer=saver)

    def go(self, prompt: str | None) -> Outcome:
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.types import Command

        saver = InMemorySaver()
        given: Any = {"messages": [prompt]}
        if prompt is None:
            storage, writes, blobs, waiting = pickle.loads(self.saved.read_bytes())
            saver.storage.update(storage)
            saver.writes.update(writes)
            saver.blobs.update(blobs)
            given = Command(resume=dict.fromkeys(waiting, True))
        graph, config = self.graph(saver), {"configurable": {"thread_id": self.conversation.id}}
        result = asyncio.run(graph.ainvoke(given, config)) if self.is_async else graph.invoke(given, config)
        waiting = [each.id for each in result.get("__interrupt__", ())]
        self.saved.write_bytes(pickle.dumps((dict(saver.storage), dict(saver.writes), dict(saver.blobs), waiting)))
        return Outcome(len(waiting)) if waiting else Outcome(results=json.loads(result["messages"][-1].content))


class OwnGraph(CreateAgent):
    def graph(self, saver: Any) -> Any:
        from langgraph.graph import START, MessagesState, StateGraph
        from langgraph.prebuilt import tools_condition

        from witan.langgraph import guarded_tool_node

        graph = StateGraph(MessagesState)
        graph.add_node("model", lambda state: {"messages": chat_model(self.offered).invoke(state["messages"])})
        graph.add_node(guarded_tool_node(self.tools(), self.conversation.agent, unguarded=self.unguarded))
        graph.add_edge(START, "model").add_conditional_edges("model", tools_condition).add_edge("tools", "model")
        return graph.compile(saver)


class OpenAIAgents(Driver):
    approves = False

    def go(self, prompt: str | None) -> Outcome:
        from agents import Runner, RunState, function_tool

        from witan.openai_agents import GuardedAgent, approve_decided

        tools: list[Any] = [function_tool(tool) for tool in self.tools()]
        agent = GuardedAgent[Any]("mailer", model=openai_model(self.offered), tools=tools, unguarded=self.unguarded)
        given: Any = prompt
        if prompt is None:
            state = contextvars.Context().run(asyncio.run, RunState.from_string(agent, self.saved.read_text()))
            given = asyncio.run(approve_decided(state))
            for item in given.get_interruptions() if self.approves else ():
                given.approve(item)
        result = asyncio.run(Runner.run(agent, given)) if self.is_async else Runner.run_sync(agent, given)
        if not result.interruptions:
            return Outcome(results=json.loads(result.final_output))
        self.saved.write_text(result.to_state().to_string())
        return Outcome(len(result.interruptions))


class PydanticAI(Driver):
    def go(self, prompt: str | None) -> Outcome:
        from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ModelMessagesTypeAdapter

        from witan.pydantic_ai import Guard

        agent = Agent(
            pydantic_model(self.offered),
            tools=self.tools(),
            capabilities=[Guard(self.unguarded)],
            output_type=[str, DeferredToolRequests],
        )
        given: dict[str, Any] = {}
        if prompt is None:
            history, waiting = json.loads(self.saved.read_text())
            given["message_history"] = ModelMessagesTypeAdapter.validate_json(history)
            given["deferred_tool_results"] = DeferredToolResults(approvals=dict.fromkeys(waiting, True))
        result = asyncio.run(agent.run(prompt, **given)) if self.is_async else agent.run_sync(prompt, **given)
        if isinstance(result.output, str):
            return Outcome(results=json.loads(result.output))
        waiting = [call.tool_call_id for call in result.output.approvals]
        self.saved.write_text(json.dumps([result.all_messages_json().decode(), waiting]))
        return Outcome(len(waiting))


DRIVERS = {driver.__name__: driver for driver in (CreateAgent, OwnGraph, OpenAIAgents, PydanticAI)}

if __name__ == "__main__":
    name, conversation, folder = sys.argv[1:]
    print(json.dumps(DRIVERS[name](witan.Agent().conversation(conversation), Path(folder)).resume().results))
