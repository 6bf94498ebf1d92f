#!/usr/bin/env python3
"""A rule for the simulator. Try it with:

    peer sim run --rule 'exec:python3 examples/sim/rule.py' --quorum 10 --evict 3 --hostile 2 --strategy patient

It confirms a claim at `quorum` accepts, unless `evict` objections come first.
"""

import json
import sys
from typing import Any


def step(rule: dict[str, Any], state: dict[str, Any], verdict: str) -> dict[str, Any]:
    """Count one more verdict. The next state must depend on the arguments alone."""
    state["score" if verdict == "accept" else "against"] += 1
    if state["against"] >= rule.get("evict", 3):
        return {"status": "evicted", "against": state["against"]}
    if state["score"] >= rule["quorum"]:
        state["status"] = "confirmed"
    return state


if __name__ == "__main__":
    for line in sys.stdin:
        print(json.dumps(step(**json.loads(line))), flush=True)
