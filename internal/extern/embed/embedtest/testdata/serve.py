"""Serves a real sentence encoder as an OpenAI-compatible /v1/embeddings, on loopback.

Usage: serve.py MODEL, where MODEL names an ONNX model on Hugging Face. It prints
its URL, and stops when its standard input closes.
"""

import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from tokenizers import Tokenizer, Truncation

MAX_TOKENS = 256  # what all-MiniLM-L6-v2 reads


def fetch(model: str, name: str) -> str:
    cached = try_to_load_from_cache(model, name)
    return cached if isinstance(cached, str) else hf_hub_download(model, name)


class Encoder:
    def __init__(self, model: str) -> None:
        tokenizer = Tokenizer.from_file(fetch(model, "tokenizer.json"))
        tokenizer.padding, tokenizer.truncation = None, Truncation(max_length=MAX_TOKENS)
        self.tokenizer = tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(fetch(model, "onnx/model.onnx"), options)

    def embed(self, text: str) -> list[float]:
        """Returns the mean of the tokens' vectors, at unit length."""
        ids = np.array([self.tokenizer.encode(text).ids], dtype=np.int64)
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self.session.run(None, feed)[0][0].mean(axis=0)
        return [float(x) for x in mean / np.linalg.norm(mean)]


def serve(encoder: Encoder) -> None:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            data = [{"index": i, "embedding": encoder.embed(text)} for i, text in enumerate(request["input"])]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"data": data}).encode())

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}/v1", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    serve(Encoder(sys.argv[1]))
