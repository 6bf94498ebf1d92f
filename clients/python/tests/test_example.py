import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from conftest import Place

ROOT = Path(__file__).parent.parent


class MockModel(BaseHTTPRequestHandler):
    """Speaks the Responses API: it searches once, then answers with what the tool gave it."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        last = request["input"][-1]
        output: dict[str, object]
        if last.get("type") == "function_call_output":
            content = [{"type": "output_text", "text": last["output"], "annotations": []}]
            output = {"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}
        else:
            arguments = json.dumps({"query": last["content"]})
            output = {"type": "function_call", "call_id": "c", "name": "memory_search", "arguments": arguments}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"id": "r", "object": "response", "output": [output]}).encode())


def test_openai_agent_answers_from_memory(place: Place) -> None:
    place.remember("Refunds over 500 dollars need a manager.")
    with HTTPServer(("127.0.0.1", 0), MockModel) as model:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        env = os.environ | {
            "PYTHONPATH": str(ROOT / "src"),
            "WITAN_URL": place.peer.url,
            "WITAN_TOKEN": place.token(),
            "OPENAI_BASE_URL": f"http://127.0.0.1:{model.server_port}/v1",
            "OPENAI_API_KEY": "mock",
            "OPENAI_AGENTS_DISABLE_TRACING": "1",
            "no_proxy": "127.0.0.1",
        }
        try:
            example = ROOT / "examples" / "openai_agents.py"
            answer = subprocess.check_output([sys.executable, example, "Who approves refunds?"], env=env, text=True)
        finally:
            model.shutdown()
    assert "need a manager" in answer
