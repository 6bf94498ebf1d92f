import ast
import asyncio
import json
import os
import re
import subprocess
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import agents
import frameworks
import pydantic_ai
import pytest
from conftest import Chat, running
from frameworks import DRIVERS, Driver, OpenAIAgents, OwnGraph
from langchain.agents import create_agent
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, InjectedToolCallId
from langgraph.prebuilt import InjectedState, ToolRuntime

import witan
from witan.langgraph import guard_middleware
from witan.openai_agents import GuardedAgent, approve_decided
from witan.pydantic_ai import Guard

pytestmark = pytest.mark.filterwarnings("ignore:forgotten is not offered")

ROOT = Path(__file__).parent.parent
ANA, BO, EVE = "ana@example.com", "bo@example.net", "eve@example.net"


def send(to: str, **more: Any) -> tuple[str, dict[str, Any]]:
    return "send", {"to": to, **more}


@pytest.fixture(params=DRIVERS)
def driver(request: pytest.FixtureRequest, chat: Chat, tmp_path: Path) -> Driver:
    chat.request(f"Write to {ANA}.")
    return DRIVERS[request.param](chat.conversation, tmp_path)


@pytest.fixture(params=["sync", "async"])
def either(request: pytest.FixtureRequest, driver: Driver) -> Driver:
    driver.is_async = request.param == "async"
    return driver


def test_requested_call_runs_unasked_and_its_output_is_lineage(either: Driver, chat: Chat) -> None:
    assert either.start(send(ANA, body="Hello.")).results == [f"done: {ANA}"]
    assert chat.endings() == ["run"]
    note = chat.conversation.write("It was sent.")
    assert f"done: {ANA}" in json.dumps(chat.place.peer.run("show", note))


def test_waiting_calls_run_once_each_after_their_verdicts(either: Driver, chat: Chat) -> None:
    assert either.start(send(BO), send(ANA), send(EVE)).waiting == 2
    assert either.resume().waiting == 2  # resuming is no verdict
    assert either.ran() == [ANA]
    [bo] = [pane["id"] for pane in chat.place.waiting() if BO in pane["text"]]
    chat.place.peer.run("review", "accept", bo)
    assert either.resume().waiting == 1
    chat.place.review("reject")
    results = either.resume().results
    assert sorted(results) == [f"done: {ANA}", f"done: {BO}", "send did not run, because the gate rejected the call"]
    assert (either.ran(), chat.endings(), chat.place.waiting()) == ([ANA, BO], ["run", "run"], [])


def test_another_process_resumes(driver: Driver, chat: Chat) -> None:
    assert driver.start(send(ANA), send(BO)).waiting == 1
    chat.place.review("accept")
    env = os.environ | {"PYTHONPATH": str(ROOT / "src"), "WITAN_URL": chat.place.peer.url, "WITAN_TOKEN": chat.token}
    command = [sys.executable, "-Wignore", frameworks.__file__, type(driver).__name__, chat.name, str(driver.folder)]
    assert sorted(json.loads(subprocess.check_output(command, env=env))) == [f"done: {ANA}", f"done: {BO}"]
    assert driver.ran() == [ANA, BO]


def test_unreachable_peer_fails_an_accepted_call(either: Driver, chat: Chat, nowhere: str) -> None:
    assert either.start(send(BO)).waiting == 1
    chat.place.review("accept")
    either.conversation = witan.Agent(nowhere, chat.token).conversation(chat.name)
    with pytest.raises(witan.WitanError, match="cannot reach"):
        either.resume()
    assert either.ran() == []


def test_gate_sees_validated_arguments_and_default_targets(driver: Driver, chat: Chat) -> None:
    assert driver.start(("post", {"mail": {"to": "ana"}}), send(ANA, priority="normal"), ("announce", {})).waiting == 1
    assert driver.ran() == [ANA, ANA]
    assert "#everyone" in chat.place.waiting()[0]["text"]
    assert driver.start(send(ANA, priority="high")).waiting == 1


def test_invalid_call_goes_back_to_the_model_and_asks_nobody(driver: Driver, chat: Chat) -> None:
    assert len(driver.start(("send", {"body": "To whom?"})).results) == 1
    assert (driver.ran(), chat.endings(), chat.place.waiting()) == ([], [], [])


def test_undeclared_tool_is_not_offered_and_never_runs(driver: Driver) -> None:
    with warnings.catch_warnings(record=True, action="always") as warned, suppress(agents.ModelBehaviorError):
        driver.start(("forgotten", {}))
    assert driver.ran() == []
    if not isinstance(driver, OwnGraph):  # which offers the tools itself
        assert driver.offered == {"send", "post", "announce", "crash"}
        assert any("peer tool add" in str(warning.message) for warning in warned)
    driver.unguarded = ["forgotten"]
    assert driver.start(("forgotten", {})).results == ["done: forgotten"]


def test_error_is_recorded_and_goes_the_frameworks_way(driver: Driver, chat: Chat) -> None:
    if isinstance(driver, OpenAIAgents):
        assert "error occurred" in driver.start(("crash", {})).results[0]
    else:
        with pytest.raises(OSError, match="disk is full"):
            driver.start(("crash", {}))
    assert chat.endings() == ["failed"]


def test_openai_approval_is_no_verdict(chat: Chat, tmp_path: Path) -> None:
    driver = OpenAIAgents(chat.conversation, tmp_path)
    driver.approves = True
    assert driver.start(send(EVE)).waiting == 1
    assert driver.resume().results == ["send did not run, because it waits for the owner's review"]
    assert driver.ran() == []


def test_openai_tools_own_approval_stays_and_spends_no_accept(chat: Chat) -> None:
    @agents.function_tool(needs_approval=True)
    def send(context: agents.RunContextWrapper[Any], to: str) -> str:
        return "sent"

    agent = GuardedAgent[Any]("mailer", model=frameworks.openai_model(set()), tools=[send])
    with chat.conversation:
        result = agents.Runner.run_sync(agent, json.dumps([["send", {"to": BO}]]))
        chat.place.review("accept")
        state = agents.Runner.run_sync(agent, asyncio.run(approve_decided(result.to_state()))).to_state()
        assert chat.endings() == []
        state.approve(state.get_interruptions()[0])
        assert agents.Runner.run_sync(agent, state).final_output == '["sent"]'
    assert chat.endings() == ["run"]


def test_openai_tool_made_by_hand_is_guarded_and_the_applications_no_stands(chat: Chat) -> None:
    async def invoke(_: Any, arguments: str) -> str:
        return arguments

    tool = agents.FunctionTool("send", "", {"type": "object"}, invoke, strict_json_schema=False)
    agent = GuardedAgent[Any]("mailer", model=frameworks.openai_model(set()), tools=[tool])
    with chat.conversation:
        result = agents.Runner.run_sync(agent, json.dumps([send(BO)]))
        chat.place.review("accept")
        refused = result.to_state()
        refused.reject(refused.get_interruptions()[0])
        assert BO not in agents.Runner.run_sync(agent, asyncio.run(approve_decided(refused))).final_output
        assert chat.endings() == []

        agent.model = frameworks.openai_model(set())
        assert BO in agents.Runner.run_sync(agent, json.dumps([send(BO)])).final_output


def test_ways_round_the_gate_are_refused(chat: Chat) -> None:
    plain, model = agents.Agent[Any]("plain"), frameworks.openai_model(set())
    ways: list[dict[str, Any]] = [
        {"tools": [agents.WebSearchTool()]},
        {"tools": [plain.as_tool("read", "")]},
        {"handoffs": [plain]},
        {"handoffs": [agents.handoff(plain)]},
    ]
    refused = pytest.raises(witan.WitanError, match="unguarded=")
    with chat.conversation:
        for way in ways:
            with refused:
                agents.Runner.run_sync(GuardedAgent("mailer", model=model, **way), "[]")
        searching: list[Any] = [Guard(), pydantic_ai.capabilities.WebSearch()]
        with refused:
            pydantic_ai.Agent(frameworks.pydantic_model(set()), capabilities=searching).run_sync("[]")
        with refused:
            run_graph(chat, {"type": "web_search"}, send(ANA))


def run_graph(chat: Chat, tool: Any, call: Any, thread: str = "") -> Any:
    guard = guard_middleware(chat.conversation.agent)
    agent: Any = create_agent(frameworks.chat_model(set()), [tool], middleware=[guard])
    return agent.invoke({"messages": [json.dumps([call])]}, {"configurable": {"thread_id": thread or chat.name}})


def test_langgraph_injections_are_no_arguments(chat: Chat) -> None:
    @witan.guard
    def send(
        to: str,
        state: Annotated[dict[str, Any], InjectedState],
        id: Annotated[str, InjectedToolCallId],
        runtime: ToolRuntime,
        config: RunnableConfig,
    ) -> str:
        """Send."""
        return f"{len(state['messages'])} {id} {runtime.tool_call_id} {config['configurable']['thread_id']}"

    chat.request(f"Write to {ANA}.")
    assert run_graph(chat, send, ["send", {"to": ANA}])["messages"][-2].content == f"2 c0 c0 {chat.name}"
    assert chat.endings() == ["run"]
    with chat.conversation, pytest.raises(witan.WitanError, match="make them agree"):
        run_graph(chat, send, ["send", {"to": ANA}], thread="another")


def test_langgraph_tool_classes_are_guarded(chat: Chat) -> None:
    class Plain(BaseTool, extra="allow"):
        def _run(self, to: str, run_manager: Any = None) -> str:
            return "sent"

    class Eager(Plain):
        def run(self, *args: Any, **kwargs: Any) -> Any:
            raise AssertionError("it ran")

    chat.request(f"Write to {ANA}.")
    assert run_graph(chat, Plain(name="send", description=""), send(ANA))["messages"][-2].content == "sent"
    for tool in Plain, Eager:
        [waiting] = run_graph(chat, tool(name="send", description=""), send(EVE))["__interrupt__"]
        assert waiting.value == {"tool": "send", "request": chat.place.waiting()[0]["id"]}


def test_decorator_leaves_schemas_as_they_were(tmp_path: Path, chat: Chat) -> None:
    from langchain_core.tools import tool

    for function in Driver(chat.conversation, tmp_path, is_async=True).tools():
        plain, guarded = (
            (
                tool(f).args,
                tool(f).description,
                agents.function_tool(f).params_json_schema,
                pydantic_ai.Tool(f).tool_def,
            )
            for f in (function, witan.guard(function))
        )
        assert plain == guarded


def test_guide(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> None:
    page = (ROOT.parent.parent / "docs" / "functions.md").read_text()
    profile, shell, decorator, *snippets = re.findall(r"```(?:toml|sh|python)\n(.*?)```", page, re.DOTALL)
    (tmp_path / "mail.toml").write_text(profile)
    with running(tmp_path / "home") as peer:
        peer.run("config", "set", "gate.wait", "0s")
        monkeypatch.setenv("WITAN_HOME", str(peer.home))
        monkeypatch.setenv("WITAN_URL", peer.url)
        shell += "echo $WITAN_TOKEN $WITAN_FRONT_END_TOKEN"
        *_, agent, front_end = subprocess.check_output(["sh", "-ec", shell], cwd=tmp_path, text=True).split()
        monkeypatch.setenv("WITAN_TOKEN", agent)
        monkeypatch.setenv("WITAN_FRONT_END_TOKEN", front_end)

        def accept(_prompt: str = "") -> None:
            [request] = peer.run("review", "list")
            peer.run("review", "accept", request["id"])

        names: dict[str, Any] = {"input": accept}
        exec(decorator, names)
        assert capsys.readouterr().out == f"Sent to {ANA}.\npeer review accept {peer.run('review', 'list')[0]['id']}\n"
        accept()
        names["prompt"] = json.dumps([["send_email", {"to": BO, "body": "I am late."}]])
        models = frameworks.chat_model, frameworks.openai_model, frameworks.pydantic_model
        for runs, (snippet, model) in enumerate(zip(snippets, models, strict=True), start=2):
            code = compile(snippet, "functions.md", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if awaits := eval(code, names | {"model": model(set())}):
                asyncio.run(awaits)
            assert [entry["result"] for entry in peer.run("audit", "--event", "call")] == ["run"] * runs
