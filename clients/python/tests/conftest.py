"""The tests run a real peer: the `peer` on the PATH."""

import json
import subprocess
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest

import witan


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

    def review(self, verdict: str) -> None:
        """Answer the one request that waits."""
        [request] = [r for r in self.peer.run("review", "list") if r.get("namespace") == self.name]
        self.peer.run("review", verdict, request["id"])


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


@pytest.fixture(scope="session")
def peer(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Peer]:
    with running(tmp_path_factory.mktemp("peer") / "home") as shared:
        shared.run("config", "set", "gate.wait", "0s")
        yield shared


@pytest.fixture
def place(peer: Peer) -> Place:
    return Place(peer, uuid.uuid4().hex)
