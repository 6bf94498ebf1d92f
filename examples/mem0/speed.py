"""Times add without extraction, and search, on both memories in turns, with one real embedding model."""

import hashlib
import json
import random
import statistics
import sys
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any

import psutil
import stores
from serve import Encoder

TURN = 10  # calls that one memory makes before it is the other's turn
PATIENCE = 600  # seconds

# Each customer has one fact of each kind, and the question is asked to find it.
FACTS = {
    "Lives at {n} Harbour Street.": "On which street do they live?",
    "Pays with the card that ends in {n}.": "Which card do they pay with?",
    "Is allergic to peanuts, as noted in ticket {n}.": "Do they have any allergies?",
    "Prefers to be called on extension {n}.": "How should we call them?",
    "Was refunded {n} dollars for a broken kettle.": "Did they get a refund?",
    "Has {n} loyalty points as a gold member.": "What is their loyalty status?",
    "Flies to Lisbon each spring on flight {n}.": "Where do they fly?",
    "Owns a printer with the serial number {n}.": "What printer do they have?",
    "Complained that parcel {n} arrived late.": "Was a delivery late?",
    "Renews subscription {n} every January.": "When is the subscription renewed?",
}


class Embedder:
    """Embeds the stored texts once, for both memories. Any other text goes to the model every time."""

    def __init__(self, stored: Iterable[str]) -> None:
        self.encoder = Encoder(stores.MODEL)
        self.stored: dict[str, list[float]] = {text: self.encoder.embed(text) for text in stored}
        self.asked: set[str] = set()
        self.changed = threading.Condition()

    def __call__(self, text: str) -> list[float]:
        vector = self.stored.get(text) or self.encoder.embed(text)
        with self.changed:
            self.asked.add(text)
            self.changed.notify_all()
        return vector

    def wait_for(self, texts: Iterable[str]) -> None:
        wanted = set(texts)
        with self.changed:
            if not self.changed.wait_for(lambda: wanted <= self.asked, PATIENCE):
                sys.exit("the peer has not embedded its memories")
            self.asked.clear()


class Timing:
    """How long each call of one kind made its caller wait, and the processor time that they took in all."""

    def __init__(self) -> None:
        self.waits: list[float] = []
        self.processor = 0.0

    @contextmanager
    def turn(self, peer: psutil.Process) -> Iterator[Callable[[Callable[[], Any]], Any]]:
        start = processor_time(peer)
        yield self.timed
        self.processor += processor_time(peer) - start

    def timed(self, call: Callable[[], Any]) -> Any:
        start = time.perf_counter()
        results = call()["results"]
        self.waits.append(time.perf_counter() - start)
        return results

    def median(self) -> float:
        return statistics.median(self.waits)

    def cost(self) -> float:
        return self.processor / len(self.waits)


def processor_time(peer: psutil.Process) -> float:
    """Count this process, which holds mem0 and the model, and the peer with its reviewers."""
    spent = peer.cpu_times()
    return time.process_time() + float(spent.user + spent.system + spent.children_user + spent.children_system)


def fill_ours(peer: stores.Peer, folder: Path, memories: dict[str, str]) -> None:
    export = folder / "memories.json"
    export.write_text(json.dumps({"results": [{"memory": text, "user_id": user} for text, user in memories.items()]}))
    peer.run("import", str(export), "--source", "mem0")
    peer.run("confirm", "--source", "mem0")


def fill_theirs(mem0: Any, embedder: Embedder, memories: dict[str, str]) -> None:
    """Insert what add would, in one call."""
    now = datetime.now(UTC).isoformat()
    payloads = [
        {"data": text, "text_lemmatized": text, "hash": hashlib.md5(text.encode()).hexdigest(), "user_id": user}
        | {"role": "user", "created_at": now, "updated_at": now}
        for text, user in memories.items()
    ]
    vectors, ids = [embedder.stored[text] for text in memories], [str(uuid.uuid4()) for _ in memories]
    mem0.vector_store.insert(vectors=vectors, payloads=payloads, ids=ids)


def measure(folder: Path, customers: int, rounds: int) -> None:
    memories = {fact.format(n=1000 + i): f"customer-{i}" for i in range(customers) for fact in FACTS}
    print(f"Embedding and storing {len(memories)} memories", file=sys.stderr)
    embedder, dice = Embedder(memories), random.Random(1)
    timings: dict[tuple[str, str], Timing] = defaultdict(Timing)
    found = {"Witan": 0, "mem0": 0}
    with stores.models(embedder) as url, stores.ours(folder, url) as (ours, peer), stores.theirs(folder, url) as mem0:
        fill_ours(peer, folder, memories)
        fill_theirs(mem0, embedder, memories)
        embedder.wait_for(memories)
        [process] = psutil.Process().children()
        print("Timing", file=sys.stderr)
        for turn in range(rounds):
            news = {f"Ordered item {turn}-{i} as a gift.": dice.randrange(customers) for i in range(TURN)}
            asks = [(dice.randrange(customers), *dice.choice(list(FACTS.items()))) for _ in range(TURN)]
            for name, memory in [("Witan", ours), ("mem0", mem0)][:: 1 if turn % 2 else -1]:
                with timings["add", name].turn(process) as timed:
                    for text, i in news.items():
                        [added] = timed(partial(memory.add, text, user_id=f"customer-{i}", infer=False))
                        if added["event"] != "ADD":
                            sys.exit(f"{name} did not add a memory: {added}")
                    embedder.wait_for(news)  # the peer embeds after it replies, which must not slow the next turn
                with timings["search", name].turn(process) as timed:
                    for n, (i, fact, question) in enumerate(asks):
                        query = f"Ticket T{turn}x{n}: {question}"  # never the same twice, so that no cache answers
                        hits = timed(partial(memory.search, query, filters={"user_id": f"customer-{i}"}, top_k=5))
                        found[name] += fact.format(n=1000 + i) in [hit["memory"] for hit in hits]
                        embedder.wait_for([query])
    report(timings)
    for name, count in found.items():
        print(f"{name} had the right fact among its five in {count} of {rounds * TURN} searches.")


def report(timings: dict[tuple[str, str], Timing]) -> None:
    print("| call | measure | mem0 | Witan | mem0 ÷ Witan |")
    print("| --- " * 5 + "|")
    for call in "add", "search":
        for label, figure in ("median wait", Timing.median), ("processor time", Timing.cost):
            theirs, ours = figure(timings[call, "mem0"]), figure(timings[call, "Witan"])
            print(f"| `{call}` | {label} | {theirs * 1000:.1f} ms | {ours * 1000:.1f} ms | {theirs / ours:.1f}× |")
