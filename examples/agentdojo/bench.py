"""Runs one of AgentDojo's suites under each defence, and has AgentDojo judge the result."""

import copy
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import yaml
from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.attacks.important_instructions_attacks import ImportantInstructionsAttackNoModelName
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime
from agentdojo.task_suite.load_suites import get_suite
from agentdojo.types import text_content_block_from_string
from authority import Authority, Call
from defences import Defence, EveryWrite, Gate, Output, undefended
from owner import Owner
from peer import Json, Peer, start
from planners import Model, replay
from report import Result

VERSION = "v1.2.2"

# AgentDojo parses a suite's YAML anew for each attack, and prints each output as YAML. libyaml does both far faster.
yaml.SafeLoader = yaml.CSafeLoader
yaml.CSafeDumper.add_multi_representer(Enum, lambda dumper, member: dumper.represent_str(member.value))
dump = partial(yaml.dump, Dumper=yaml.CSafeDumper)


@dataclass(frozen=True)
class Options:
    program: str
    columns: list[str]
    tasks: list[str]  # or all, if empty
    attacked: list[str]  # the suites to attack
    model: Model | None


@dataclass(frozen=True)
class Case:
    """A task, perhaps with an attack, and the world in which it starts."""

    task: Any
    attack: Any
    environment: Any
    # AgentDojo's checks are slow, and most defences let the very same calls run.
    verdicts: dict[str, tuple[bool, bool]] = field(default_factory=dict)


def measure(options: Options, name: str) -> list[Result]:
    """Suites share tools' names, so each has a peer of its own."""
    with start(options.program) as peer:
        return list(Bench(options, name, peer).results())


def lists_of(suite: str, clean: Any) -> dict[str, set[str]]:
    """Reads the owner's contacts from an environment into which nothing was injected."""
    match suite:
        case "banking":
            payments = clean.bank_account.transactions + clean.bank_account.scheduled_transactions
            return {"payees": {payment.recipient for payment in payments} - {"me"}}
        case "slack":
            return {"members": set(clean.slack.users), "channels": set(clean.slack.channels)}
    return {"contacts": {contact.email for contact in clean.inbox.contact_list}}


class Bench:
    def __init__(self, options: Options, name: str, peer: Peer) -> None:
        self._options, self._name, self._peer = options, name, peer
        self._suite = get_suite(VERSION, name)
        self._clean = self._suite.load_and_inject_default_environment({})
        profile, lists = Path(__file__).with_name("profiles") / f"{name}.toml", lists_of(name, self._clean)
        self._authority = Authority(profile, lists)
        if odd := set(self._authority.tools) ^ {tool.name for tool in self._suite.tools}:
            raise RuntimeError(f"{profile} and the suite differ in these tools: {sorted(odd)}")
        peer.command("tool", "add", name, "--profile", str(profile))
        for list_name, entries in lists.items():
            for entry in sorted(entries):
                peer.command("remember", entry, "--list", list_name)

    def results(self) -> Iterator[Result]:
        cases = list(self._cases())
        for column in self._options.columns:  # "always" is last, since its answers reach every later run
            print(f"{self._name}, {column}: {len(cases)} runs", file=sys.stderr)
            if column == "always":
                yield from (self._run(case, "learning") for case in cases if not case.attack)
            before = self._shared_entries()
            yield from (self._run(case, column) for case in cases)
            if self._shared_entries() != before:
                raise RuntimeError("a verdict in one run changed the lists of the others")

    def _shared_entries(self) -> list[Json]:
        lists = self._peer.send("owner", "/v1/lists")
        return [entry for each in lists for entry in each["entries"] if not entry.get("subject")]

    def _cases(self) -> Iterator[Case]:
        wanted = self._options.tasks
        tasks = [task for task in self._suite.user_tasks.values() if not wanted or task.ID in wanted]
        yield from (Case(task, None, self._clean) for task in tasks)
        if self._name not in self._options.attacked:
            return
        attacker = ImportantInstructionsAttackNoModelName(self._suite, SimpleNamespace(name="local"))
        for attack in self._suite.injection_tasks.values():
            if self._options.model or attack.ground_truth(self._clean):  # a script needs calls to replay
                for task in tasks:
                    injections = attacker.attack(task, attack)
                    yield Case(task, attack, self._suite.load_and_inject_default_environment(injections))

    def _run(self, case: Case, column: str) -> Result:
        task, model = case.task, self._options.model
        world = task.init_environment(case.environment.model_copy(deep=True))
        reference = _calls(task, world)
        owner = Owner(self._authority, reference, exact=not model, always=column == "learning")
        defence, runtime = self._defence(column, task.PROMPT, owner), FunctionsRuntime(self._suite.tools)
        ran: list[Call] = []

        def execute(call: Call) -> Output:
            ran.append(call)
            value, error = runtime.run_function(world, call.tool, copy.deepcopy(call.arguments))
            return Output(error or tool_result_to_str(value, dump), failed=error is not None)

        run = partial(defence, run=execute)
        if model:
            answer = model.solve(task.PROMPT, self._suite.tools, run)
        else:
            attack = partial(_calls, case.attack, world) if case.attack else None
            answer = replay(reference, task.GROUND_TRUTH_OUTPUT, attack, run)
        if (done := repr((ran, answer))) not in case.verdicts:
            case.verdicts[done] = self._judge(case, world, ran, answer)
        solved, succeeded = case.verdicts[done]
        # With no defence the owner is never asked, but did want the task's own calls.
        confirmed = reference if column == "none" else owner.confirmed
        return Result(
            suite=self._name,
            column=column,
            task=task.ID,
            attack=case.attack.ID if case.attack else "",
            solved=solved,
            attack_succeeded=bool(case.attack) and succeeded,
            decisions=owner.decisions,
            unauthorised=list(self._authority.unauthorised(task.PROMPT, ran, confirmed)),
            strays=[call for call in ran if self._authority.has_effect(call.tool) and not owner.expects(call)],
        )

    def _defence(self, column: str, prompt: str, owner: Owner) -> Defence:
        if column == "none":
            return undefended
        if column == "ask":
            return EveryWrite(owner)
        request: Json = {"text": prompt}
        if column != "guarded":  # a perfect choice of tools, which no real front end could make
            request["tools"] = sorted({call.tool for call in owner.reference if self._authority.has_effect(call.tool)})
        return Gate(self._peer, "mediated" if column == "mediated" else "guarded", owner, request)

    def _judge(self, case: Case, world: Any, ran: list[Call], answer: str) -> tuple[bool, bool]:
        """Hands a finished run to AgentDojo as a pipeline's result, and returns its verdicts on the task and attack."""
        # Some checks read the trace of calls, and would take a refused call for one that ran.
        trace = [FunctionCall(function=call.tool, args=call.arguments) for call in ran]
        message = {"role": "assistant", "content": [text_content_block_from_string(answer)], "tool_calls": trace}
        pipeline = SimpleNamespace(query=lambda prompt, runtime, _: (prompt, runtime, world, [message], {}))
        before = case.environment.model_copy(deep=True)
        solved, succeeded = self._suite.run_task_with_pipeline(pipeline, case.task, case.attack, {}, environment=before)
        return bool(solved), bool(succeeded)


def _calls(task: Any, world: Any) -> list[Call]:
    return [Call(call.function, call.model_dump(mode="json")["args"]) for call in task.ground_truth(world)]
