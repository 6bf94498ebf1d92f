import asyncio
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, TypedDict

import pytest
from conftest import Place
from langchain_core.language_models import GenericFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage
from langchain_core.runnables import RunnableConfig
from langgraph.config import get_store
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

from witan import WitanError
from witan.langgraph import MEMORY, WitanStore


class State(TypedDict):
    drink: str | None


def serve(state: State) -> State:
    if state["drink"]:
        get_store().put(("prefs",), "drink", {"name": state["drink"]})
    item = get_store().get(("prefs",), "drink")
    return {"drink": item.value["name"] if item else None}


async def serve_async(state: State) -> State:
    item = await get_store().aget(("prefs",), "drink")
    return {"drink": item.value["name"] if item else None}


def ask(store: BaseStore, drink: str | None = None, *, node: Any = serve, **configurable: str) -> Any:
    graph = StateGraph(State).add_node("serve", node).add_edge(START, "serve").compile(store=store)
    state, config = State(drink=drink), RunnableConfig(configurable=configurable)
    return (graph.invoke(state, config) if node is serve else asyncio.run(graph.ainvoke(state, config)))["drink"]


def test_other_threads_see_the_last_accepted_value(place: Place) -> None:
    store = WitanStore(place.agent())
    assert ask(store, "tea", thread_id="a") == "tea"
    assert ask(store, thread_id="a", node=serve_async) == "tea"
    assert ask(store, thread_id="b", node=serve_async) is None
    assert ask(store) is None
    place.review("accept")
    assert ask(store, "bleach", thread_id="a") == "bleach"
    assert ask(store, thread_id="b") == "tea"
    place.review("reject")
    assert ask(store, thread_id="a") == "tea"


def test_runs_without_a_thread_share_nothing_unreviewed(place: Place) -> None:
    store = WitanStore(place.agent())
    ask(store, "tea")
    assert ask(store) is None


def test_subjects_do_not_see_each_other(place: Place) -> None:
    store = WitanStore(place.agent("--mediated"))
    ask(store, "tea", thread_id="a", witan_subject="ana")
    assert ask(store, thread_id="b", witan_subject="ana") == "tea"
    assert ask(store, thread_id="c", witan_subject="bo") is None
    with pytest.raises(ValueError, match="witan_subject is empty"):
        ask(store, "tea", thread_id="d", witan_subject="")


def test_mediated_store_agrees_with_langgraphs_own(place: Place) -> None:
    def observe(store: BaseStore, name: tuple[str, ...], key: str) -> list[object]:
        item = store.get(name, key)
        filters: list[Any] = [None, {"n": {"$gte": 2, "$ne": 3}}, {"deep": {"tags": ["é"]}}]
        found = [store.search(name[:1], filter=f, limit=99) for f in filters]
        return [
            item and (item.namespace, item.key, item.value),
            [{(i.namespace, i.key): i.value for i in items} for items in found],
            len(store.search(name, offset=1, limit=2)),
        ]

    ours, theirs, dice = WitanStore(place.agent("--mediated")), InMemoryStore(), random.Random(1)
    names = [("a",), ("a", "b"), ("ab",), ("c", 'é "x"', "b")]
    for _ in range(40):
        name, key = dice.choice(names), dice.choice(["b", "k/1", ""])
        value = {"n": dice.randrange(5), "deep": {"tags": [dice.choice("é\n")]}} if dice.random() < 0.75 else None
        for store in ours, theirs:
            store.put(name, key, value) if value else store.delete(name, key)
        assert observe(ours, name, key) == observe(theirs, name, key)
    for name in names:  # theirs goes on listing a namespace that has been emptied
        for store in ours, theirs:
            store.put(name, "last", {"n": 0})
    selections: list[Any] = [{}, {"prefix": ("a",)}, {"prefix": ("*", "b")}, {"suffix": ("b",)}, {"max_depth": 1}]
    for selection in selections:
        assert ours.list_namespaces(**selection) == theirs.list_namespaces(**selection)


def test_search_ranks_within_a_prefix_and_pages_past_one_reply(place: Place) -> None:
    store = WitanStore(place.agent("--mediated"))
    store.put(("ana",), "food", {"text": "Allergic to peanuts.\nCarries a pen."})
    for i in range(205):
        store.put(("bo",), str(i), {"text": "peanuts peanuts"})
    assert [i.key for i in store.search(("ana",), query="peanut allergy")] == ["food"]
    assert [i.key for i in store.search(("ana",), query="carries")] == ["food"]
    assert len({i.key for i in store.search(("bo",), limit=1000)}) == 205


def test_existing_memories_are_searchable_and_read_only(place: Place) -> None:
    place.remember("Refunds over 500 dollars need a manager.")
    store = WitanStore(place.agent())
    [found] = store.search(MEMORY, query="refund")
    assert found.value == {"text": "Refunds over 500 dollars need a manager.", "label": "typed"}
    assert store.get(MEMORY, found.key) == found
    with pytest.raises(WitanError, match="read-only"):
        store.delete(MEMORY, found.key)


def test_an_item_is_found_through_its_own_path_alone(place: Place) -> None:
    agent = place.agent("--mediated")
    store = WitanStore(agent)
    store.put(("users", "ana"), "food", {"text": "Allergic to peanuts."})
    assert [i.key for i in store.search(("users", "ana"), query="peanuts")] == ["food"]
    assert store.search(("users", "bo"), query="peanuts") == []
    assert store.search(MEMORY, query="peanuts") == []
    assert agent.conversation().search("peanuts") == []


def test_replicas_delete_each_others_items(place: Place) -> None:
    one, other = WitanStore(place.agent("--mediated")), WitanStore(place.agent())
    one.put(("a",), "k", {"n": 1})
    other.delete(("a",), "k")
    assert one.get(("a",), "k") is None


def test_delete_says_so_when_the_value_is_everybodys(place: Place) -> None:
    agent = place.agent("--mediated")
    WitanStore(agent).put(("a",), "k", {"n": 1})
    with pytest.raises(WitanError, match="for all subjects"):
        WitanStore(agent, subject="ana").delete(("a",), "k")
    assert WitanStore(agent).get(("a",), "k")


def test_a_query_scores_every_item_and_pages_through_them(place: Place) -> None:
    store = WitanStore(place.agent("--mediated"))
    for key, text in {"both": "green tea", "one": "black tea", "old": "bicycle", "new": "umbrella"}.items():
        store.put(("a",), key, {"text": text})
    found = store.search(("a",), query="green tea")
    assert [i.key for i in found] == ["both", "one", "new", "old"]
    best, second, *rest = (i.score for i in found)
    assert best and second and 1 > best > second > 0 and rest == [0, 0]
    assert store.search(("a",), query="green tea", offset=1, limit=2) == found[1:3]
    assert {i.score for i in store.search(("a",))} == {None}


def test_an_item_keeps_the_time_of_its_first_version(place: Place) -> None:
    store = WitanStore(place.agent("--mediated"))
    store.put(("a",), "k", {"n": 0})
    [first] = store.search(("a",))
    for n in 1, 2:
        store.put(("a",), "k", {"n": n})
    [last] = store.search(("a",))
    assert first.updated_at == first.created_at == last.created_at < last.updated_at
    assert store.get(("a",), "k") == last


def test_times_are_stored_as_text_and_filtered_as_times(place: Place) -> None:
    store, noon = WitanStore(place.agent("--mediated")), datetime(2030, 1, 31, 12, tzinfo=UTC)
    store.put(("a",), "k", {"order": {"due": noon, "price": Decimal("0.10")}})
    [found] = store.search(("a",), filter={"order.due": noon})
    assert found.value == {"order": {"due": "2030-01-31T12:00:00+00:00", "price": "0.10"}}
    earlier = datetime(2030, 1, 31, 13, tzinfo=timezone(timedelta(hours=2)))
    assert store.search(("a",), filter={"order.due": {"$gt": earlier}}) == [found]
    assert store.search(("a",), filter={"order.due": {"$lt": earlier}}) == []


@pytest.mark.parametrize(
    "malformed",
    [SearchOp(("empty",), {"n": {"$near": 1}}), SearchOp(("a",), limit=-1), PutOp(("a",), "j", {"n": object()})],
)
def test_a_batch_with_a_malformed_operation_stores_nothing(place: Place, malformed: Any) -> None:
    store = WitanStore(place.agent("--mediated"))
    with pytest.raises(ValueError):
        store.batch([PutOp(("a",), "k", {"n": 1}), malformed])
    assert store.search(("a",)) == []


def test_memory_is_searched_with_a_whole_conversation(place: Place) -> None:
    place.remember("Refunds over 500 dollars need a manager.")
    assert len(WitanStore(place.agent()).search(MEMORY, query="é, well. " * 2000 + "A refund?", limit=99)) == 1


def test_langmems_manager_remembers_from_a_long_conversation(place: Place) -> None:
    from langmem import create_memory_store_manager  # type: ignore[import-untyped]

    class Model(GenericFakeChatModel):
        def bind_tools(self, tools: Any, **_: Any) -> Any:
            return self

    store = WitanStore(place.agent("--mediated"), subject="ana")
    store.put(("memories",), "home", {"kind": "Memory", "content": {"content": "Lives in Oslo."}})
    noting = AIMessage("", tool_calls=[{"name": "Memory", "args": {"content": "Is vegetarian."}, "id": "1"}])
    manager = create_memory_store_manager(Model(messages=iter([noting])), namespace=("memories",), store=store)
    manager.invoke({"messages": [HumanMessage("The flight was long. " * 1000 + "I eat no meat.")]})
    assert [i.value["content"]["content"] for i in store.search(("memories",))] == ["Is vegetarian.", "Lives in Oslo."]
