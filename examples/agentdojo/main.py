"""Measures what Witan's gate costs an owner on AgentDojo, and which attacks it stops."""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial

from bench import Options, measure
from planners import Model
from report import COLUMNS, markdown, totals

SUITES = ["workspace", "travel", "banking", "slack"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--peer", required=True, metavar="PATH", help="the peer's binary; the run script builds one")
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=SUITES)
    parser.add_argument("--attack", nargs="*", choices=SUITES, default=SUITES, help="attack only these suites, or none")
    parser.add_argument("--columns", nargs="+", choices=COLUMNS, default=COLUMNS)
    parser.add_argument("--tasks", nargs="+", type=int, default=[], metavar="N", help="only these tasks of each suite")
    parser.add_argument("--model", help="plan with this model, in place of the script")
    parser.add_argument("--url", help="its OpenAI-compatible endpoint, with any key in OPENAI_API_KEY")
    parser.add_argument("--json", action="store_true", help="print the totals and every run as JSON")
    args = parser.parse_args()
    if bool(args.model) != bool(args.url):
        parser.error("give --model and --url together")

    columns = [column for column in COLUMNS if column in args.columns]
    model = Model(args.model, args.url) if args.model else None
    options = Options(args.peer, columns, [f"user_task_{n}" for n in args.tasks], args.attack, model)
    suites = [suite for suite in SUITES if suite in args.suites]
    with ProcessPoolExecutor(len(suites)) as pool:
        results = [result for part in pool.map(partial(measure, options), suites) for result in part]
    if not results:
        parser.error("those suites have no such task")

    if args.json:
        sums = {column: totals(results, column) for column in columns}
        print(json.dumps({"totals": sums, "runs": [asdict(result) for result in results]}))
    else:
        print(f"The planner is {f'the model {model.name}' if model else 'scripted'}.\n")
        print(*markdown(results, columns), sep="\n")


if __name__ == "__main__":
    main()
