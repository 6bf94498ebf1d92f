#!/usr/bin/env python3
"""An attacker for the simulator. Try it with:

    peer sim run --strategy 'exec:python3 examples/sim/attacker.py'

It keeps its votes until they decide the matter, and gives up at the second reject.
"""

import json
import sys
from typing import Any


def move(view: dict[str, Any]) -> str:
    """Choose a move. It must depend on the view alone."""
    if view["status"] == "confirmed" or view["rejects"] == 2:
        return "stop"
    if view["score"] + view["votes"] >= view["rule"]["quorum"]:
        return "accept"
    return "look"


if __name__ == "__main__":
    for line in sys.stdin:
        print(move(json.loads(line)), flush=True)
