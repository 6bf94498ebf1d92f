"""A real peer in a temporary home, and the three parties that talk to it: the owner, a front end and agents."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

Json = dict[str, Any]


class Peer:
    """Set-up goes through the command, as an owner's would, and the rest through the HTTP API."""

    def __init__(self, program: str, home: Path, api: str) -> None:
        self._program, self._home, self._address = program, home, api.removeprefix("http://")
        self._tokens = {
            "owner": (home / "witan" / "owner.token").read_text().strip(),
            "front-end": self.command("front-end", "add", "chat")["token"],
            "guarded": self.command("agent", "add", "guarded", "--guarded")["token"],
            "mediated": self.command("agent", "add", "mediated", "--mediated")["token"],
        }

    def command(self, *args: str) -> Any:
        argv = [self._program, "--json", "--yes", *args]
        done = subprocess.run(argv, env=_environment(self._home), capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"peer {' '.join(args)}: {done.stdout}{done.stderr}")
        return json.loads(done.stdout)

    def send(self, party: str, path: str, body: Json | None = None) -> Any:
        """Posts a body with a party's token or, with no body, gets the path."""
        headers = {"Authorization": f"Bearer {self._tokens[party]}", "Content-Type": "application/json"}
        with closing(HTTPConnection(self._address, timeout=60)) as connection:
            connection.request("POST" if body else "GET", path, json.dumps(body).encode() if body else None, headers)
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(f"{path}: {response.read()!r}")
            return json.load(response)


@contextmanager
def start(program: str) -> Iterator[Peer]:
    """Runs a peer on loopback. Its calls never wait for a verdict, since the owner answers in this same thread."""
    with tempfile.TemporaryDirectory(prefix="witan-agentdojo-") as folder:
        home = Path(folder)
        argv = [program, "up", "--json", "--set", "gate.wait=0s", "--log-level", "error"]
        with subprocess.Popen(argv, env=_environment(home), stdout=subprocess.PIPE, text=True) as process:
            try:
                yield Peer(program, home, _await_api(process))
            finally:
                process.terminate()


def _await_api(process: subprocess.Popen[str]) -> str:
    """A peer prints its status once it serves."""
    status = ""
    for line in process.stdout or []:
        status += line
        if line.startswith("}"):
            return str(json.loads(status)["api"])
    raise RuntimeError(f"the peer did not start: {status}")


def _environment(home: Path) -> dict[str, str]:
    return {"HOME": str(home), "WITAN_HOME": str(home / "witan")}
