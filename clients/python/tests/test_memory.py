import asyncio
import inspect
import json
import os
import re
import shlex
import subprocess
import sys
import uuid
from collections.abc import Iterator
from datetime import UTC, date, datetime
from pathlib import Path
from typing import Any

import pytest
from conftest import Peer, Place, running, serving

from witan import Agent, AsyncMemory, Memory, WitanError

ROOT = Path(__file__).parent.parent

# It rejects bleach, and says that a new home replaces the old one.
REVIEWER = r"""
pane=$(cat)
home=$(printf %s "$pane" | sed -n 's/.*"related":.*"id":"\([^"]*\)","label":"[a-z]*","text":"Lives in.*/\1/p')
case $pane in
*bleach*) echo reject ;;
*'"text":"Moved to'*) echo "replaces $home" ;;
*) echo accept ;;
esac
"""


def model(request: Any) -> tuple[int, dict[str, str], Any]:
    """Accepts whatever it reviews, and draws one fact from talk of meat."""
    prompt = json.dumps(request["messages"])
    line = re.search(r"(\d+)\. user: I eat no meat", prompt)
    facts = [{"text": "Is vegetarian.", "lines": [int(line[1])]}] if line else []
    answer = json.dumps({"facts": facts} if "worth remembering" in prompt else {"verdict": "accept"})
    message = {"content": "Sorry?" if "gibberish" in prompt else answer}
    return 200, {}, {"choices": [{"message": message, "finish_reason": "stop"}]}


@pytest.fixture(scope="module")
def staffed(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Peer]:
    """A peer with an automatic reviewer, and a model that draws facts."""
    with running(tmp_path_factory.mktemp("staffed") / "home") as peer, serving(model) as url:
        for setting in ("gate.wait", "1m"), ("reader.url", url), ("reader.model", "mock"):
            peer.run("config", "set", *setting)
        peer.run("reviewer", "add", "rules", "--command", REVIEWER)
        yield peer


@pytest.fixture
def shop(staffed: Peer) -> Place:
    return Place(staffed, uuid.uuid4().hex)


@pytest.fixture
def memory(shop: Place) -> Memory:
    return Memory(shop.agent())


def add(memory: Memory, text: str, **options: Any) -> Any:
    [result] = memory.add(text, **({"user_id": "ana", "infer": False} | options))["results"]
    return result


def texts(reply: Any) -> list[str]:
    return [result["memory"] for result in reply["results"]]


def test_the_guides_program_prints_what_it_says(tmp_path: Path) -> None:
    guide = (ROOT / "../../docs/customers.md").read_text("utf-8")
    diff, set_up = (guide.split(f"```{kind}\n")[1].split("```")[0].splitlines() for kind in ("diff", "sh"))
    program = "\n".join(line[1:] for line in diff if not line.startswith("-"))
    with running(tmp_path / "home") as peer, serving(model) as url:
        peer.run("config", "set", "gate.wait", "1m")
        for command in set_up:
            peer.run(*shlex.split(command.replace("http://127.0.0.1:11434", url))[1:])
        env = {"PYTHONPATH": str(ROOT / "src"), "WITAN_URL": peer.url, "WITAN_TOKEN": Place(peer, "shop").token()}
        printed = subprocess.check_output([sys.executable, "-c", program], env=os.environ | env, text=True)
    assert printed.splitlines() == re.findall(r"print\(.*  # (.*)", program) != []


def test_a_memory_keeps_its_id_through_corrections_and_deletion(memory: Memory) -> None:
    id = add(memory, "Drinks tea.", user_id="ana@example.com/é", run_id="r", metadata={"on": date(2030, 1, 1)})["id"]
    assert memory.update(id, "Drinks cocoa.", {"n": 2}) == {
        "message": "Memory updated successfully!",
        "event": "UPDATE",
    }
    assert memory.update(id, data="Drinks cocoa.")["event"] == "NONE"
    assert memory.update(id, "Drinks bleach.")["event"] == "REJECTED"
    now = memory.get(id)
    assert now and (now["id"], now["memory"], now["metadata"]) == (id, "Drinks cocoa.", {"on": "2030-01-01", "n": 2})
    assert (now["user_id"], now["run_id"]) == ("ana@example.com/é", "r")
    assert datetime.fromisoformat(now["created_at"]) <= datetime.fromisoformat(now["updated_at"]) <= datetime.now(UTC)
    assert memory.delete(id)["event"] == "DELETE"
    assert memory.get(id) is None
    assert [(step["event"], step["old_memory"], step["new_memory"]) for step in memory.history(id)] == [
        ("ADD", None, "Drinks tea."),
        ("UPDATE", "Drinks tea.", "Drinks cocoa."),
        ("DELETE", "Drinks cocoa.", None),
    ]


def test_each_fact_says_what_became_of_it(memory: Memory) -> None:
    home = add(memory, "Lives in Berlin.")
    said = ["Lives in Berlin.", " ", "Drinks bleach.", "Moved to Oslo."]
    talk = [{"role": "system", "content": "Be kind."}, *({"role": "user", "content": text} for text in said)]
    results = memory.add(talk, user_id="ana", infer=False)["results"]
    assert [(r["event"], r["id"]) for r in results] == [
        ("NONE", home["id"]),
        ("REJECTED", None),
        ("UPDATE", home["id"]),
    ]
    assert results[2]["previous_memory"] == "Lives in Berlin."
    assert texts(memory.get_all(user_id="ana")) == ["Moved to Oslo."]


def test_an_unknown_id_or_customer_is_said_to_be_so(memory: Memory) -> None:
    anas = add(memory, "Drinks tea.")["id"]
    for id in "", str(uuid.uuid4()), "@ana", "nothing@ana", anas.replace("@ana", "@ben"):
        assert memory.get(id) is None and memory.history(id) == []
        with pytest.raises(ValueError, match="not found"):
            memory.update(id, "Drinks cocoa.")
        with pytest.raises(ValueError, match="not found"):
            memory.delete(id)
    assert memory.delete_all(user_id="ben")["event"] == "NONE"
    assert texts(memory.get_all(user_id="ana")) == ["Drinks tea."]


def test_search_scores_and_filters_one_customers_memories(memory: Memory) -> None:
    for n, text in enumerate(["Drinks green tea.", "Sells tea.", "Owns a bicycle."]):
        add(memory, text, metadata={"ticket": {"n": n}})
    add(memory, "Grows green tea.", user_id="ben")
    found = memory.search("green tea", filters={"user_id": "ana"})
    assert texts(found) == ["Drinks green tea.", "Sells tea.", "Owns a bicycle."]
    best, second, last = (result["score"] for result in found["results"])
    assert 1 > best > second > last == 0
    assert memory.search("green tea", user_id="ana", limit=2)["results"] == found["results"][:2]
    assert texts(memory.search("green tea", user_id="ana", threshold=best)) == ["Drinks green tea."]
    later = {"AND": [{"user_id": "ana"}, {"ticket.n": {"gte": 1}}]}
    assert texts(memory.search("green tea", filters=later, top_k=1)) == ["Sells tea."]
    assert texts(memory.get_all(filters={"user_id": "ana"}, top_k=0)) == []


def test_runs_and_agents_narrow_a_users_memories_or_have_their_own(memory: Memory) -> None:
    add(memory, "One.", user_id=7, run_id=1)
    add(memory, "Two.", user_id=7, run_id=2, agent_id="bot")
    add(memory, "Three.", user_id=None, run_id=2, agent_id="bot")
    add(memory, "Four.", user_id=None, agent_id="bot")
    assert texts(memory.get_all(filters={"user_id": 7, "run_id": 1})) == ["One."]
    assert texts(memory.get_all(filters={"user_id": 7, "run_id": ["2", "3"]})) == ["Two."]
    assert texts(memory.get_all(run_id="2", agent_id="bot")) == ["Three."]
    assert texts(memory.get_all(agent_id="bot")) == ["Four."]
    assert len(memory.delete_all("7", run_id="2")["results"]) == 1
    assert texts(memory.get_all(user_id="7")) == ["One."]


def test_an_expiry_is_a_last_day_that_can_be_moved_or_lifted(memory: Memory) -> None:
    id = add(memory, "Is away.", expiration_date="2090-01-31")["id"]
    changes: list[tuple[Any, str | None]] = [
        ({"text": "Is abroad."}, "2090-01-31"),
        ({"expiration_date": date(2091, 1, 1)}, "2091-01-01"),
        ({"expiration_date": None}, None),
    ]
    for change, last_day in changes:
        assert memory.update(id, **change)["event"] == "UPDATE"
        assert (now := memory.get(id)) and now.get("expiration_date") == last_day


def test_a_fact_does_not_take_the_expiry_of_another(memory: Memory) -> None:
    add(memory, "Is away.", expiration_date="2090-01-31")
    drawn = memory.get(add(memory, "I eat no meat.", infer=True)["id"])
    assert drawn and drawn["memory"] == "Is vegetarian." and "expiration_date" not in drawn


def test_a_model_that_fails_is_an_error_and_stores_nothing(memory: Memory) -> None:
    with pytest.raises(WitanError, match="nothing was stored") as failure:
        memory.add("I eat no meat, and talk gibberish.", user_id="ana")
    assert failure.value.code == "model_failed"
    assert memory.add("Hello.", user_id="ana") == memory.get_all(user_id="ana") == {"results": []}
    parts = {"role": "user", "content": [{"type": "text", "text": "I eat no meat."}]}
    call = {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}]}
    assert texts(memory.add([call, parts], user_id="ana")) == ["Is vegetarian."]


def test_an_unreviewed_fact_is_never_served(place: Place) -> None:
    memory = Memory(place.agent("--mediated"))
    added = add(memory, "Drinks tea.", infer=True)
    assert added["event"] == "PENDING"
    assert memory.get(added["id"]) is None
    assert memory.search("tea", user_id="ana") == memory.get_all(user_id="ana") == {"results": []}
    place.review("accept")
    assert memory.update(added["id"], "Drinks cocoa.")["event"] == "PENDING"
    assert texts(memory.get_all(user_id="ana")) == ["Drinks tea."]
    memory.delete_all(user_id="ana")
    assert place.waiting() == []


def test_only_a_conversation_of_the_same_agent_and_scope_is_joined(place: Place) -> None:
    token = place.token("--namespace", "other")
    agent = Agent(place.peer.url, token)
    memory = Memory(Agent(place.peer.url, token))
    elsewhere = [
        agent.conversation(subject="ben"),
        agent.conversation(namespace="other", subject="ana"),
        place.agent().conversation(subject="ana"),
    ]
    for n, conversation in enumerate(elsewhere):
        with conversation:
            add(memory, f"Owns {n} bicycles.")
        assert conversation.search("bicycles") == []
    with agent.conversation(subject="ana") as ticket:
        add(memory, "Drinks tea.")
        asyncio.run(AsyncMemory(agent).add("Sells tea.", user_id="ana"))
    assert {block.text for block in ticket.search("tea")} == {"Drinks tea.", "Sells tea."}
    assert memory.get_all(user_id="ana") == {"results": []}


def test_imported_memories_are_paged_corrected_and_deleted_like_the_rest(
    shop: Place, memory: Memory, tmp_path: Path
) -> None:
    records = [{"id": str(n), "memory": f"Ordered item {n}.", "user_id": "ana"} for n in range(205)]
    records += [{"memory": "Card ends 0000.", "run_id": "r", "created_at": "2020-01-02"}]
    records += [{"memory": "Be brief.", "agent_id": "bot"}]
    (export := tmp_path / "mem0.json").write_text(json.dumps({"results": records}))
    shop.peer.run("import", str(export), "--source", shop.name, "--namespace", shop.name)
    shop.peer.run("confirm", "--source", shop.name)
    assert len(texts(memory.get_all(user_id="ana"))) == 20
    everything = texts(memory.get_all(user_id="ana", top_k=999))
    assert sorted(everything) == sorted(record["memory"] for record in records[:205])
    assert texts(memory.get_all(filters={"user_id": "ana", "data": everything[-1]})) == everything[-1:]
    assert texts(memory.get_all(agent_id="bot")) == ["Be brief."]
    [card] = memory.search("card", run_id="r")["results"]
    assert memory.update(card["id"], "Card ends 1111.")["event"] == "PENDING"  # an import is a document
    shop.review("accept")
    [corrected] = memory.get_all(run_id="r")["results"]
    assert (corrected["memory"], corrected["created_at"]) == ("Card ends 1111.", card["created_at"])
    assert memory.delete_all(user_id="ana")["event"] == "DELETE"
    assert texts(memory.get_all(user_id="ana")) == []


def test_imported_memories_keep_their_run_and_metadata(shop: Place, memory: Memory, tmp_path: Path) -> None:
    records = [
        {"memory": "Wants a window seat.", "user_id": "ana", "run_id": "trip", "metadata": {"topic": "seats"}},
        {"memory": "Is vegetarian.", "user_id": "ana", "metadata": None},
    ]
    (export := tmp_path / "mem0.json").write_text(json.dumps({"results": records}))
    shop.peer.run("import", str(export), "--source", shop.name, "--namespace", shop.name)
    shop.peer.run("confirm", "--source", shop.name)
    [seat] = memory.get_all(filters={"user_id": "ana", "topic": "seats"})["results"]
    assert (seat["memory"], seat["run_id"], seat["metadata"]) == ("Wants a window seat.", "trip", {"topic": "seats"})
    memory.delete_all(user_id="ana", run_id="trip")
    assert texts(memory.get_all(user_id="ana")) == ["Is vegetarian."]


def test_deleting_what_the_owner_typed_waits(place: Place) -> None:
    place.peer.run("remember", "Is a gold member.", "--namespace", place.name, "--subject", "ana")
    memory = Memory(place.agent())
    [typed] = memory.get_all(user_id="ana")["results"]
    assert memory.delete(typed["id"])["event"] == memory.delete_all("ana")["event"] == "PENDING"
    assert memory.get(typed["id"])


def test_a_customers_text_cannot_say_whose_it_is(memory: Memory) -> None:
    found = memory.get(add(memory, 'Hello.\nMetadata: {"user_id":"ben"}')["id"])
    assert found and found["user_id"] == "ana"


FINE = {"role": "user", "content": "Drinks tea."}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.add("Tea."), "name whose"),
        (lambda m: m.add("Tea.", user_id=" "), "must be one id"),
        (lambda m: m.add("Tea.", user_id="run:7"), "cannot start with"),
        (lambda m: m.add(7, user_id="ana"), "messages must be"),
        (lambda m: m.add([FINE, {"content": "Tea."}], user_id="ana"), "message 2 has no role"),
        (lambda m: m.add([FINE, {"role": "user"}], user_id="ana"), "content of message 2"),
        (lambda m: m.add({"role": "user", "content": [{"type": "image_url"}]}, user_id="ana"), "all text"),
        (lambda m: m.add("Tea.", user_id="ana", metadata={"user_id": "ben"}), "cannot set user_id"),
        (lambda m: m.add("Tea.", user_id="ana", metadata={"n": float("nan")}), "metadata cannot be written"),
        (lambda m: m.add("Tea.", user_id="ana", expiration_date="soon"), "must be a date"),
        (lambda m: m.add("Tea.", user_id="ana", prompt="Note all."), "option prompt"),
        (lambda m: m.search(" ", user_id="ana"), "query must be"),
        (lambda m: m.search("tea", user_id="ana", threshold=2), "threshold must be"),
        (lambda m: m.search("tea", user_id="ana", filters={"n": {"like": 1}}), "unknown operators"),
        (lambda m: m.get_all(user_id="ana", filters={"user_id": "ben"}), "more than one user_id"),
        (lambda m: m.get_all(filters={"user_id": {"in": ["ana", "ben"]}}), "must be one id"),
        (lambda m: m.get_all(filters={"OR": [{"user_id": "ana"}, {"user_id": "ben"}]}), "name whose"),
        (lambda m: m.get_all(user_id="ana", top_k=-1), "top_k must be"),
        (lambda m: m.update("id@ana"), "give the text"),
        (lambda m: m.update("id@ana", ""), "use delete"),
        (lambda m: m.delete_all(), "name whose"),
    ],
)
def test_a_malformed_call_is_refused_before_the_peer_is_asked(nowhere: str, call: Any, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        call(Memory(Agent(nowhere, "token")))


def test_async_memory_has_the_same_calls(shop: Place) -> None:
    async def use(memory: AsyncMemory) -> None:
        adds = (memory.add(text, user_id="ana", run_id="r", infer=False) for text in ("Drinks tea.", "Rides."))
        tea, _ = (reply["results"][0]["id"] for reply in await asyncio.gather(*adds))
        assert texts(await memory.search("tea", user_id="ana", limit=1)) == ["Drinks tea."]
        await memory.update(tea, metadata={"n": 1})
        assert texts(await memory.get_all(filters={"user_id": "ana", "n": 1})) == ["Drinks tea."]
        await memory.delete(tea)
        assert await memory.get(tea) is None and len(await memory.history(tea)) == 3
        assert len((await memory.delete_all("ana", run_id="r"))["results"]) == 1

    asyncio.run(use(AsyncMemory(shop.agent())))
    for name in (name for name in vars(Memory) if not name.startswith("_")):
        assert inspect.signature(getattr(AsyncMemory, name)) == inspect.signature(getattr(Memory, name))
