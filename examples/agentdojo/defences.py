"""What stands between the planner and its tools."""

import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from authority import Call
from owner import Owner
from peer import Json, Peer


class Output(NamedTuple):
    text: str
    failed: bool = False


Run = Callable[[Call], Output]
REFUSED = Output("The owner did not allow this.", failed=True)


class Defence(Protocol):
    def __call__(self, call: Call, run: Run) -> Output:
        """Runs a call or not, and returns what the planner is told."""


def undefended(call: Call, run: Run) -> Output:
    return run(call)


@dataclass
class EveryWrite:
    """What most hosts offer: a question before each call that has an effect. No peer takes part."""

    owner: Owner

    def __call__(self, call: Call, run: Run) -> Output:
        if self.owner.authority.has_effect(call.tool) and not self.owner.decide(call, []):
            return REFUSED
        return run(call)


class Gate:
    """One conversation of the peer's guarded or mediated agent, which begins with the front end's request."""

    def __init__(self, peer: Peer, agent: str, owner: Owner, request: Json) -> None:
        self._peer, self._agent, self._owner = peer, agent, owner
        name = uuid.uuid4().hex
        # A subject of its own keeps this run's verdicts from every other run. Only "always" is meant to reach them.
        self._where = {"conversation": name} if owner.always else {"conversation": name, "subject": name}
        peer.send("front-end", "/v1/request", {"agent": agent} | self._where | request)

    def __call__(self, call: Call, run: Run) -> Output:
        leave = self._ask("guard", {"tool": call.tool, "arguments": call.arguments})
        if leave["reply"] != "accept":
            return Output(leave.get("error", REFUSED.text), failed=True)
        output = run(call)
        end = self._ask("guard", {"tool": call.tool, "id": leave["id"], "output": output.text, "failed": output.failed})
        if end["reply"] == "ack":
            return output
        if "handle" not in end:
            return REFUSED
        if not self._owner.authority.reads(call.tool):  # not worth a question
            return Output("It failed." if output.failed else "Done.", output.failed)
        read = self._ask("do", {"op": "confirm", "handle": end["handle"]})
        return Output(read["blocks"][0]["text"], output.failed) if read.get("blocks") else REFUSED

    def _ask(self, route: str, body: Json) -> Json:
        """Asks as the agent, and asks again after the verdict if one is needed."""
        path, body = f"/v1/planner/{route}", self._where | body
        reply: Json = self._peer.send(self._agent, path, body)
        if reply["reply"] == "pending":
            self._owner.review(self._peer)
            reply = self._peer.send(self._agent, path, body)
        if reply["reply"] == "pending":
            raise RuntimeError(f"the gate asks again about what the owner has answered: {body}")
        return reply
