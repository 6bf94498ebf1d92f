"""Compares witan.Memory with mem0 on its local store."""

import argparse
import sys
import tempfile
from pathlib import Path

import calls
import speed


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("what", nargs="?", choices=("speed", "calls"), default="speed", help="default: speed")
    parser.add_argument("--customers", type=int, default=1000, help=f"each has {len(speed.FACTS)} memories")
    parser.add_argument("--rounds", type=int, default=20, help=f"each times {speed.TURN} calls of each kind on each")
    options = parser.parse_args()
    if options.customers < 1 or options.rounds < 1:
        parser.error("--customers and --rounds must be at least 1")
    with tempfile.TemporaryDirectory() as folder:
        if options.what == "calls":
            return 0 if calls.agree(Path(folder)) else 1
        speed.measure(Path(folder), options.customers, options.rounds)
    return 0


if __name__ == "__main__":
    sys.exit(main())
