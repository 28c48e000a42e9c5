"""A real server on SQLite and local files, a client for it, and what its requests cost."""

import json
import os
import re
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path
from typing import Any

from figures import Beside, medians
from inputs import Files
from processes import PROGRAM, Home, cpu_of

KEY = "sk-bottega-benchmark"
HEADERS = {"x-api-key": KEY, "accept": "application/json, text/event-stream"}


class RefusedError(Exception):
    pass


class Client:
    def __init__(self, address: str) -> None:
        self.address = address
        self.connection = HTTPConnection(address)
        self.connection.connect()
        self.connection.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def open(
        self, method: str, path: str, body: bytes | None = None, kind: str = "application/json"
    ) -> HTTPResponse:
        self.connection.request(method, path, body, HEADERS | {"content-type": kind})
        response = self.connection.getresponse()
        if response.status == 400:
            raise RefusedError(response.read())
        assert response.status == 200, response.read()
        return response

    def get(self, path: str) -> bytes:
        return self.open("GET", path).read()

    def delete(self, path: str) -> bytes:
        return self.open("DELETE", path).read()

    def post(self, path: str, body: object) -> Any:
        return json.load(self.open("POST", path, json.dumps(body).encode()))

    def upload(self, files: Files, path: str = "/v1/skills", field: str = "files[]") -> Any:
        head = '--part\r\ncontent-disposition: form-data; name="{}"; filename="{}"\r\n\r\n'
        parts = [head.format(field, name).encode() + data + b"\r\n" for name, data in files.items()]
        form = b"".join([*parts, b"--part--\r\n"])
        return json.load(self.open("POST", path, form, "multipart/form-data; boundary=part"))

    def upload_next(self, skills: Iterator[Files]) -> Any:
        """A few real skills break the API's rules, and are passed over."""
        while True:
            try:
                return self.upload(next(skills))
            except RefusedError:
                continue


class Server(Client):
    def __init__(self, address: str, pid: int, home: Home) -> None:
        super().__init__(address)
        self.pid, self.home = pid, home

    def cpu(self, work: Callable[[], object], rounds: int = 1) -> float:
        """The server's CPU time for each round. It is a mean, so that rare work counts too."""
        before = cpu_of(self.pid)
        for _ in range(rounds):
            work()
        return (cpu_of(self.pid) - before) / rounds

    def floor(self, size: int = 0, *, is_durable: bool = False) -> Beside:
        """A bare route, and writing as many bytes to a file."""
        content, path = bytes(size), self.home.folder / "floor"

        def copying() -> float:
            path.unlink(missing_ok=True)
            before = time.thread_time()
            with path.open("wb", buffering=0) as file:
                file.write(content)
                if is_durable:
                    os.fsync(file.fileno())
            return (time.thread_time() - before) * 1000

        bare = self.cpu(lambda: self.get("/healthz"), 100)
        if size < 4096 and not is_durable:
            return Beside("a bare route", bare)
        name = "a bare route, a synced copy" if is_durable else "a bare route, a copy"
        return Beside(name, bare + medians(5, copying)[0])

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s+(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def serve(home: Home) -> Iterator[Server]:
    """Gives the server once it has answered a request."""
    command = [str(PROGRAM), "serve", "--listen", "127.0.0.1:0"]
    variables = home.variables | {"BOTTEGA_BOOTSTRAP_KEY": KEY}
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            greeting = next(line for line in process.stderr if "listening on" in line)
            threading.Thread(target=pass_on_errors, args=(process.stderr,), daemon=True).start()
            server = Server(re.findall(r"http://(\S+)", greeting)[0], process.pid, home)
            server.get("/healthz")
            home.variables |= {"BOTTEGA_URL": f"http://{server.address}", "BOTTEGA_API_KEY": KEY}
            yield server
        finally:
            process.terminate()
            process.wait()


def pass_on_errors(log: Iterator[str]) -> None:
    sys.stderr.writelines(line for line in log if "ERROR" in line)


def elapsed(work: Callable[[], object]) -> float:
    """In milliseconds by the clock."""
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000
