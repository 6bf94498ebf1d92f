"""Starts both memories in one folder, with their models on loopback."""

import json
import os
import subprocess
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import witan

MODEL, DIMENSIONS = "Xenova/all-MiniLM-L6-v2", 384


@dataclass
class Peer:
    home: Path

    def run(self, *args: str) -> Any:
        return json.loads(subprocess.check_output(["peer", "--home", self.home, "--json", "--yes", *args]))


@contextmanager
def models(embed: Callable[[str], list[float]], chat: Callable[[str], str] | None = None) -> Iterator[str]:
    """Serve functions as an OpenAI-compatible API, and yield its URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            reply: dict[str, Any]
            if chat and "messages" in request:
                message = {"role": "assistant", "content": chat(request["messages"][-1]["content"])}
                reply = {"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}
            else:
                reply = {"data": [{"index": i, "embedding": embed(text)} for i, text in enumerate(request["input"])]}
            body = json.dumps(reply).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()


@contextmanager
def ours(folder: Path, url: str) -> Iterator[tuple[witan.Memory, Peer]]:
    """Start a peer with a reviewer that accepts everything."""
    peer = Peer(folder / "witan")
    command = ["peer", "up", "--home", str(peer.home), "--api", "127.0.0.1:0", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as up:
        try:
            assert up.stdout
            status = ""
            for line in up.stdout:
                status += line
                if line.startswith("}"):
                    break
            for patience in "search.embed_wait", "gate.wait":  # or a busy machine would spare it some of the work
                peer.run("config", "set", patience, "1m")
            peer.run("config", "set", "search.embed_url", url)
            peer.run("config", "set", "search.embed_model", MODEL)
            peer.run("reviewer", "add", "anything", "--command", "echo accept")
            with witan.Agent(json.loads(status)["api"], peer.run("agent", "add", "support")["token"]) as agent:
                yield witan.Memory(agent), peer
        finally:
            up.terminate()


@contextmanager
def theirs(folder: Path, url: str) -> Iterator[Any]:
    """Open mem0 on its default stores: Qdrant's local mode, and SQLite for the history."""
    # mem0 reads the first two as it is imported, and with the last would send its prompts elsewhere.
    os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=str(folder / "mem0"), no_proxy="127.0.0.1")
    os.environ.pop("OPENROUTER_API_KEY", None)
    import mem0

    model = {"provider": "openai", "config": {"model": MODEL, "api_key": "none", "openai_base_url": url}}
    store = {"provider": "qdrant", "config": {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}}
    with mem0.Memory.from_config({"llm": model, "embedder": model, "vector_store": store}) as memory:
        try:
            yield memory
        finally:
            memory.vector_store.client.close()
