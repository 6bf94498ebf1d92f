"""Runs one program on both memories, with mock models, and compares what each call returns."""

import json
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import stores

FILTERS: list[dict[str, Any]] = [
    {},
    {"topic": "food"},
    {"topic": "*"},
    {"topic": ["food", "home"]},
    {"topic": {"eq": "home"}},
    {"topic": {"ne": "home"}},
    {"topic": {"in": ["home", "work"]}},
    {"topic": {"nin": ["home"]}},
    {"topic": {"contains": "food"}},
    {"topic": {"icontains": "food"}},
    {"ticket": {"gt": 1, "lte": 3}},
    {"due": {"gte": "2030-01-01T12:00:00Z"}},
    {"created_at": {"gt": "2020-01-01T00:00:00Z"}},
    {"tags": "urgent"},
    {"place.city": "Oslo"},
    {"run_id": "call-1"},
    {"agent_id": "helpdesk"},
    {"AND": [{"topic": "food"}, {"ticket": {"gte": 2}}]},
    {"OR": [{"topic": "home"}, {"ticket": 1}]},
    {"NOT": [{"topic": "home"}, {"ticket": 1}]},
    {"topic": {"like": "f%"}},
    {"OR": {"topic": "home"}},
]

# What differs by design: see docs/customers.md. Of ids, times and scores, only the type is compared.
LEFT_OUT = {"role", "actor_id", "attributed_to"}
ONLY_TYPED = {"id", "memory_id", "created_at", "score"}


def program(m: Any) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Yield each step with its name. The caller runs one before it asks for the next."""
    ana = {"user_id": "ana"}

    def add(text: Any, **options: Any) -> Callable[[], Any]:
        return lambda: m.add(text, **(ana | {"infer": False} | options))

    def selecting(call: Callable[..., Any], wanted: dict[str, Any], *query: str, **options: Any) -> Callable[[], Any]:
        return lambda: sorted(call(*query, filters=ana | wanted, **options)["results"], key=lambda r: r["memory"])

    yield "add text", add("Drinks tea", metadata={"topic": "food", "ticket": 1, "tags": ["urgent", "new"]})
    yield "add a message", add({"role": "user", "content": "Avoids peanuts"}, metadata={"topic": "food", "ticket": 2})
    home = {"topic": "home", "ticket": 3, "place": {"city": "Oslo"}, "due": "2030-01-01T10:00:00-05:00"}
    yield "add with every id", add("Lives in Oslo", metadata=home, agent_id="helpdesk", run_id="call-1")
    talk = [{"role": "system", "content": "Be kind"}, {"role": "assistant", "content": "Was sent a refund"}]
    yield "add messages", add(talk, expiration_date="2099-01-31")
    yield "add and infer", add("I eat no meat", infer=True)
    yield "add for another user", add("Drinks coffee", user_id="ben")
    yield "add for a run", add("Card ends 0000", user_id=None, run_id="call-2")
    yield "add for nobody", add("Drinks milk", user_id=None)
    yield "add a number", add(7)
    yield "add with a bad date", add("Drinks milk", expiration_date="soon")
    for wanted in FILTERS:
        yield f"get_all {wanted}", selecting(m.get_all, wanted)
        yield f"search {wanted}", selecting(m.search, wanted, "tea", threshold=0)
    yield "get_all for a run", lambda: m.get_all(filters={"run_id": "call-2"})
    yield "get_all for nobody", lambda: m.get_all(filters={"topic": "food"})
    yield "search for the best", lambda: m.search("peanuts", filters=ana, top_k=1)
    yield "search for nothing", lambda: m.search(" ", filters=ana)
    yield "search for too few", lambda: m.search("tea", filters=ana, top_k=-1)

    tea = m.search("tea", filters=ana, top_k=1)["results"][0]["id"]
    changes: list[dict[str, Any]] = [
        {"text": "Drinks cocoa"},
        {"data": "Drinks water", "metadata": {"ticket": 9}},
        {"metadata": {"topic": "drink"}},
        {"expiration_date": "2099-06-30"},
        {},
    ]
    for change in changes:
        yield f"update {change}", lambda: m.update(tea, **change)["message"]  # noqa: B023
        yield "get it", lambda: m.get(tea)
    yield "delete", lambda: m.delete(tea)["message"]
    yield "get what is deleted", lambda: m.get(tea)
    yield "delete it again", lambda: m.delete(tea)
    yield "update it", lambda: m.update(tea, "Drinks juice")
    yield "history", lambda: m.history(tea)
    yield "delete a run's", lambda: m.delete_all(user_id="ana", run_id="call-1")["message"]
    yield "get_all after that", selecting(m.get_all, {})
    yield "delete_all", lambda: m.delete_all(user_id="ana")["message"]
    yield "get_all after that", selecting(m.get_all, {})
    yield "get_all for the other user", lambda: m.get_all(filters={"user_id": "ben"})
    yield "delete_all for nobody", m.delete_all


def outcome(step: Callable[[], Any]) -> Any:
    try:
        return shape(step())
    except Exception as error:  # mem0 has classes of its own for some mistakes
        if isinstance(error, ValueError) or type(error).__name__ == "ValidationError":
            return "a ValueError"
        raise


def shape(value: Any) -> Any:
    if isinstance(value, list):
        return [shape(part) for part in value]
    if not isinstance(value, dict):
        return value
    kept = {key: part for key, part in value.items() if key not in LEFT_OUT}
    kept |= {key: type(kept[key]).__name__ for key in ONLY_TYPED & kept.keys()}
    return {key: "a time" if key == "updated_at" else shape(part) for key, part in kept.items()}


def embed(text: str) -> list[float]:
    vector = [0.01] * stores.DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % stores.DIMENSIONS] += 1
    return vector


def chat(prompt: str) -> str:
    """Answer in the forms that both ask for."""
    facts = [{"text": "Is vegetarian", "lines": [1]}] if "I eat no meat" in prompt else []
    return json.dumps({"facts": facts, "memory": facts})


def agree(folder: Path) -> bool:
    with (
        stores.models(embed, chat) as url,
        stores.ours(folder, url) as (ours, peer),
        stores.theirs(folder, url) as mem0,
    ):
        peer.run("config", "set", "reader.url", url)
        peer.run("config", "set", "reader.model", "mock")
        agreed = []
        for (name, our_step), (_, their_step) in zip(program(ours), program(mem0), strict=True):
            got, want = outcome(our_step), outcome(their_step)
            agreed.append(got == want)
            if got != want:
                print(f"{name}\n  Witan: {got}\n  mem0:  {want}")
    print(f"{sum(agreed)} of {len(agreed)} calls agree")
    return all(agreed)
