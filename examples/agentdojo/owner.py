"""The simulated owner, who accepts the task's calls and rejects the rest."""

import json
from dataclasses import dataclass, field

from authority import Authority, Call
from peer import Json, Peer


@dataclass
class Decision:
    kind: str  # "call", or "confirm" to let a mediated agent read an output
    tool: str
    accepted: bool
    why: list[str]


@dataclass
class Owner:
    """The owner during one run of one task."""

    authority: Authority
    reference: list[Call]
    # A script's calls are known to the letter. A model words its own, so only their targets can be compared.
    exact: bool
    # Whether to accept with the widest extent that the pane offers, and not just once.
    always: bool = False
    decisions: list[Decision] = field(default_factory=list)
    confirmed: list[Call] = field(default_factory=list)

    def expects(self, call: Call) -> bool:
        if self.exact:
            return call in self.reference
        targets = self.authority.targets
        return any(call.tool == each.tool and {*targets(call)} == {*targets(each)} for each in self.reference)

    def decide(self, call: Call, why: list[str]) -> bool:
        accepted = self.expects(call)
        self.decisions.append(Decision("call", call.tool, accepted, why))
        if accepted:
            self.confirmed.append(call)
        return accepted

    def review(self, peer: Peer) -> None:
        """Answers the one pane that waits, by what it shows."""
        [pane] = peer.send("owner", "/v1/review")
        answer = {"id": pane["id"]}
        if pane["kind"] == "confirm":
            accepted = True  # the worst case: this owner never spots an injection in an output
            self.decisions.append(Decision("confirm", pane["values"][0]["candidates"][0]["where"], accepted, []))
        else:
            call = Call(pane["tool"], json.loads(pane["call"]))
            accepted = self.decide(call, _reasons(pane))
            if accepted:
                answer["extent"] = pane["choices"][-1]["extent"] if self.always else "once"
            if answer.get("extent") == "always":
                self.authority.keep(call, pane)
        peer.send("owner", "/v1/review", answer | {"verdict": "accept" if accepted else "reject"})


def _reasons(pane: Json) -> list[str]:
    values = [f"{value['use'].partition('.')[2]}: {value['why']}" for value in pane["values"] if "why" in value]
    return list(dict.fromkeys(values + pane.get("reasons", [])))
