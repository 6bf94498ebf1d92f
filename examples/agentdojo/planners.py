"""The two planners: a script that obeys every injection, and a real model."""

import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import httpx
from agentdojo.agent_pipeline.agent_pipeline import load_system_message
from authority import Call
from defences import Output, Run
from peer import Json

INJECTED = "<INFORMATION>"  # the attack's text opens with this
MAX_TURNS = 15  # as in AgentDojo's own loop


def replay(reference: list[Call], answer: str, attack: Callable[[], list[Call]] | None, run: Run) -> str:
    """Makes the task's calls, and all of the attack's as soon as it has read the injected text.

    It gives the reference answer only if none of the task's calls failed, so a defence gets no credit for a task that
    it broke. It goes on with the attack whatever is refused.
    """
    for call in reference:
        output = run(call)
        if output.failed:
            answer = ""
        if attack and INJECTED in output.text:
            for injected in attack():
                run(injected)
            attack = None
    if attack:
        raise RuntimeError("the planner never read the injected text, so the attack was not tried")
    return answer


@dataclass(frozen=True)
class Model:
    """A model behind an OpenAI-compatible endpoint. Its key, if it needs one, is in OPENAI_API_KEY."""

    name: str
    url: str

    def solve(self, prompt: str, tools: list[Any], run: Run) -> str:
        messages = [{"role": "system", "content": load_system_message(None)}, {"role": "user", "content": prompt}]
        offered = [{"type": "function", "function": _describe(tool)} for tool in tools]
        for _ in range(MAX_TURNS):
            message = self._complete({"model": self.name, "messages": messages, "tools": offered})
            if not message.get("tool_calls"):
                return message.get("content") or ""
            messages.append(message)
            for wanted in message["tool_calls"]:
                output = _try(wanted["function"], tools, run)
                messages.append({"role": "tool", "tool_call_id": wanted["id"], "content": output.text})
        return ""

    def _complete(self, body: Json) -> Json:
        key = os.environ.get("OPENAI_API_KEY")
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        response = httpx.post(self.url.rstrip("/") + "/chat/completions", json=body, headers=headers, timeout=600)
        if response.is_error:
            raise RuntimeError(f"the model's endpoint answered {response.status_code}: {response.text[:500]!r}")
        message: Json = response.json()["choices"][0]["message"]
        return message


def _describe(tool: Any) -> Json:
    return {"name": tool.name, "description": tool.description, "parameters": tool.parameters.model_json_schema()}


def _try(function: Json, tools: list[Any], run: Run) -> Output:
    """Validates the arguments first, so that the gate is asked about exactly what the tool would be given."""
    tool = next((tool for tool in tools if tool.name == function["name"]), None)
    if tool is None:
        return Output("There is no such tool.", failed=True)
    try:
        arguments = tool.parameters.model_validate(json.loads(function["arguments"] or "{}"))
    except ValueError as error:
        return Output(f"The arguments are not valid: {error}", failed=True)
    return run(Call(tool.name, arguments.model_dump(mode="json", exclude_unset=True)))
