"""The tests run a real peer: the `peer` on the PATH."""

import json
import os
import socket
import subprocess
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

import pytest

import witan

os.environ |= {"OPENAI_AGENTS_DISABLE_TRACING": "1", "LANGSMITH_TRACING": "false", "PYDANTIC_AI_NO_BANNER": "1"}


@dataclass
class Peer:
    home: Path
    url: str

    def run(self, *args: str) -> Any:
        return json.loads(subprocess.check_output(["peer", "--home", self.home, "--json", "--yes", *args]))


@dataclass
class Place:
    """One test's own namespace on the shared peer."""

    peer: Peer
    name: str

    def token(self, *flags: str) -> str:
        return str(self.peer.run("agent", "add", uuid.uuid4().hex, "--namespace", self.name, *flags)["token"])

    def agent(self, *flags: str) -> witan.Agent:
        return witan.Agent(self.peer.url, self.token(*flags))

    def remember(self, text: str) -> None:
        self.peer.run("remember", text, "--namespace", self.name)

    def waiting(self) -> list[Any]:
        return [r for r in self.peer.run("review", "list") if r.get("namespace") == self.name]

    def review(self, verdict: str) -> None:
        """Answer the one request that waits."""
        [request] = self.waiting()
        self.peer.run("review", verdict, request["id"])


@dataclass
class Chat:
    """A new guarded agent's conversation, whose id is its name."""

    place: Place
    name: str
    token: str
    conversation: witan.Conversation
    front_end: witan.FrontEnd

    def request(self, text: str, tools: list[str] | None = None) -> witan.Task:
        return self.front_end.request(text, agent=self.name, conversation=self.name, tools=tools)

    def endings(self) -> list[str]:
        """Return how each of its calls ended."""
        return [entry["result"] for entry in self.place.peer.run("audit", "--event", "call", "--agent", self.name)]


def new_chat(place: Place, *flags: str) -> Chat:
    peer, name = place.peer, uuid.uuid4().hex
    peer.run("tool", "add", "functions", "--profile", str(Path(__file__).with_name("functions.toml")))
    token = peer.run("agent", "add", name, "--namespace", place.name, *flags)["token"]
    front_end = witan.FrontEnd(peer.url, peer.run("front-end", "add", f"for-{name}")["token"])
    return Chat(place, name, token, witan.Agent(peer.url, token).conversation(name), front_end)


@contextmanager
def running(home: Path) -> Iterator[Peer]:
    with subprocess.Popen(
        ["peer", "up", "--home", home, "--api", "127.0.0.1:0", "--json"], stdout=subprocess.PIPE
    ) as up:
        try:
            assert up.stdout
            status = b""
            for line in up.stdout:
                status += line
                if line.startswith(b"}"):
                    break
            yield Peer(home, json.loads(status)["api"])
        finally:
            up.terminate()


@contextmanager
def serving(answer: Callable[[Any], tuple[int, dict[str, str], Any]]) -> Iterator[str]:
    """Answer each JSON request with a status, headers and JSON, and yield the URL."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            status, headers, body = answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(status)
            for name, value in (headers | {"Content-Type": "application/json"}).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(scope="session")
def peer(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Peer]:
    with running(tmp_path_factory.mktemp("peer") / "home") as shared:
        shared.run("config", "set", "gate.wait", "0s")
        yield shared


@pytest.fixture
def place(peer: Peer) -> Place:
    return Place(peer, uuid.uuid4().hex)


@pytest.fixture
def chat(place: Place) -> Iterator[Chat]:
    chat = new_chat(place, "--guarded")
    with chat.conversation.agent, chat.front_end:
        yield chat


@pytest.fixture
def nowhere() -> Iterator[str]:
    """The URL of a port on which nothing listens."""
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{deaf.getsockname()[1]}"
