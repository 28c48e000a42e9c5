"""What the benchmarks share: a real server, a model that answers at once, and statistics."""

import json
import lzma
import os
import re
import resource
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from typing import Any

PROGRAM = Path(os.environ["TESTED_BOTTEGA"])
KEY = "sk-bottega-benchmark"


class RefusedError(Exception):
    pass


class Model(BaseHTTPRequestHandler):
    """Runs one command for each message, and then says that it is done."""

    protocol_version = "HTTP/1.1"
    wbufsize = -1

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        request = self.rfile.read(int(self.headers["content-length"]))
        name = "bash_code_execution" if b"bash_code_execution" in request else "bash"
        call = {"type": "tool_use", "id": "toolu_1", "name": name, "input": {"command": "true"}}
        is_answered = request.rfind(b"tool_result") > request.rfind(b'"Go."')
        reply = {"content": [{"type": "text", "text": "Done."} if is_answered else call]}
        body = json.dumps(reply | {"stop_reason": "end_turn", "usage": {}}).encode()
        self.send_response(200)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


@contextmanager
def environment() -> Iterator[dict[str, str]]:
    """The variables for a Bottega with a home of its own and the model above."""
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as home, model:
        yield {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "BOTTEGA_MODEL_URL": f"http://127.0.0.1:{model.server_port}",
            "BOTTEGA_MODEL": "instant",
            "BOTTEGA_BOOTSTRAP_KEY": KEY,
        }
        model.shutdown()


@dataclass
class Server:
    pid: int
    address: str
    seconds_to_start: float

    def __post_init__(self) -> None:
        self.connection = self.connect()

    def connect(self) -> HTTPConnection:
        connection = HTTPConnection(self.address)
        connection.connect()
        connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return connection

    def ask(self, method: str, path: str, body: bytes | None = None, kind: str = "") -> bytes:
        self.connection.request(method, path, body, {"x-api-key": KEY, "content-type": kind})
        response = self.connection.getresponse()
        content = response.read()
        if response.status == 400:
            raise RefusedError(content)
        assert response.status == 200, content
        return content

    def post(self, path: str, body: object) -> Any:
        return json.loads(self.ask("POST", path, json.dumps(body).encode()))

    def stream(self, path: str) -> HTTPResponse:
        connection = self.connect()
        connection.request("GET", path, headers={"x-api-key": KEY, "connection": "close"})
        return connection.getresponse()

    def try_upload(self, files: dict[str, bytes]) -> str | None:
        """Some real skills break the API's rules, and are refused."""
        try:
            return self.upload(files)
        except RefusedError:
            return None

    def upload(self, files: dict[str, bytes]) -> str:
        head = '--part\r\ncontent-disposition: form-data; name="files[]"; filename="{}"\r\n\r\n'
        parts = [head.format(name).encode() + content + b"\r\n" for name, content in files.items()]
        form = b"".join(parts) + b"--part--\r\n"
        answer = self.ask("POST", "/v1/skills", form, "multipart/form-data; boundary=part")
        return str(json.loads(answer)["id"])

    def cpu_seconds(self) -> float:
        """Of the server's own threads, to the nanosecond."""
        return time.clock_gettime((~self.pid << 3) | 2)

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) / 1000


@contextmanager
def serve(variables: dict[str, str]) -> Iterator[Server]:
    start = time.perf_counter()
    command = [str(PROGRAM), "serve", "--listen", "127.0.0.1:0"]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        address = re.findall(r"http://(\S+)", process.stderr.readline())[0]
        try:
            yield Server(process.pid, address, time.perf_counter() - start)
        finally:
            process.terminate()


def skill(number: int) -> dict[str, bytes]:
    """A skill of a typical size: a description of 300 characters and a body of 8 KB."""
    description = f"Handles task {number}. " + "Use it when a report needs checking. " * 8
    body = "".join(
        f"{step}. Open table {step * number}, and compare its totals.\n" for step in range(170)
    )
    text = f"---\nname: skill-{number}\ndescription: {description}\n---\n{body}"
    return {f"skill-{number}/SKILL.md": text.encode()}


def json_lines(text: str) -> list[Any]:
    return [json.loads(line) for line in text.split("\n") if line]


def real_skills(shared: Path, count: int) -> dict[str, str]:
    """The catalog's SKILL.md files by name. Past its end they repeat under new names."""
    packed = (shared / "corpus/catalog/skills.jsonl.xz").read_bytes()
    catalog = json_lines(lzma.decompress(packed).decode())
    skills: dict[str, str] = {}
    for number, entry in zip(range(count), cycle(catalog)):
        name, text = entry["name"], entry["text"]
        if name in skills:
            name = f"{name[:56].rstrip('-')}-{number}"
            text = re.sub(r"^name:.*", f"name: {name}", text, count=1, flags=re.MULTILINE)
        skills[name] = text
    return skills


def write_skills(folder: Path, skills: dict[str, str]) -> Path:
    for name, text in skills.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "SKILL.md").write_text(text)
    return folder


def spend(
    command: Sequence[str | Path], variables: dict[str, str], folder: Path | None = None
) -> tuple[float, str]:
    """The CPU seconds of a whole process and its children, and what it printed."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    finished = subprocess.run(command, env=variables, cwd=folder, capture_output=True, text=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    # Checkers exit with 1 when they find something.
    assert finished.returncode in (0, 1), finished.stderr
    return sum(after[:2]) - sum(before[:2]), finished.stdout


def medians(rounds: int, *trials: Callable[[], float]) -> list[float]:
    """The median of what each trial gives, in milliseconds. They take turns, so noise hits all."""
    samples = [[trial() for trial in trials] for _ in range(rounds + 1)][1:]
    return [statistics.median(column) * 1000 for column in zip(*samples, strict=True)]
