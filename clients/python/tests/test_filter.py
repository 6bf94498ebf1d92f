from datetime import date
from typing import Any

import pytest

from witan._filter import langgraph_filter, mem0_filter

RECORD = {
    "topic": "Food",
    "n": 10,
    "count": "10",
    "tags": ["new", "urgent"],
    "due": "2030-01-31T23:00:00-05:00",
    "place": {"city": "Oslo", "in": "Norway"},
    "a.b": 1,
    "a": {"b": 2},
}


@pytest.mark.parametrize(
    ("passes", "fails"),
    [
        ({"topic": "Food", "n": 10}, {"topic": "Food", "n": 9}),
        ({"topic": "*"}, {"topic": {"eq": "*"}}),
        ({"topic": ["Food", "Home"]}, {"topic": []}),
        ({"topic": {"ne": "Home"}}, {"missing": {"ne": "Home"}}),
        ({"topic": {"icontains": "foo"}}, {"topic": {"contains": "foo"}}),
        ({"n": {"gt": 9, "lte": 10}}, {"n": {"gt": 9, "lt": 10}}),
        ({"n": {"gte": 10}}, {"topic": {"gte": 10}}),
        ({"tags": "urgent"}, {"tags": {"ne": "urgent"}}),
        ({"tags": {"nin": ["old"]}}, {"tags": {"nin": ["new"]}}),
        ({"due": {"gt": date(2030, 2, 1)}}, {"due": {"lt": "2030-02-01T00:00:00Z"}}),
        ({"place.city": "Oslo"}, {"place.city.name": "Oslo"}),
        ({"OR": [{"n": 1}, {"AND": [{"n": 10}, {"tags": "new"}]}]}, {"OR": [{"n": 1}, {"n": 2}]}),
        ({"NOT": [{"n": 1}, {"missing": 1}]}, {"NOT": [{"n": 1}, {"n": 10}]}),
    ],
)
def test_mem0s_filters(passes: Any, fails: Any) -> None:
    assert mem0_filter(passes)(RECORD) and not mem0_filter(fails)(RECORD)


@pytest.mark.parametrize(
    ("passes", "fails"),
    [
        ({"tags": ("new", "urgent")}, {"tags": "new"}),
        ({"place": {"in": "Norway"}}, {"topic": {"in": ["Food"]}}),
        ({"place.city": {"$eq": "Oslo"}}, {"place.city": "*"}),
        ({"a.b": 1}, {"a.b": 2}),
        ({"missing": {"$ne": 1}}, {"missing": {"$lt": 1}}),
        ({"count": {"$gt": 9}}, {"count": {"$lt": "9"}}),
    ],
)
def test_langgraphs_filters(passes: Any, fails: Any) -> None:
    assert langgraph_filter(passes)(RECORD) and not langgraph_filter(fails)(RECORD)


@pytest.mark.parametrize(
    ("read", "wanted", "cause"),
    [
        (mem0_filter, "n > 1", "a filter is a dict"),
        (mem0_filter, {"n": {}}, "no operator"),
        (mem0_filter, {"OR": [{"n": 1}, {"n": {"like": 1}}]}, "unknown operators"),
        (mem0_filter, {"OR": {"n": 1}}, "takes a list"),
        (mem0_filter, {"NOT": []}, "takes a list"),
        (mem0_filter, {"n": {"in": "abc"}}, "takes a list"),
        (mem0_filter, {"n": {"contains": 1}}, "takes text"),
        (langgraph_filter, {"n": {"$gt": None}}, "takes a number"),
        (langgraph_filter, {"n": {"$gt": 1, "m": 2}}, "unknown operators"),
        (langgraph_filter, {"n": object()}, "of type object"),
    ],
)
def test_a_malformed_filter_is_refused_before_any_record(read: Any, wanted: Any, cause: str) -> None:
    with pytest.raises(ValueError, match=cause):
        read(wanted)
