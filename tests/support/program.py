"""The real `bottega` program, with a home and a data folder of its own."""

import contextlib
import os
import re
import subprocess
import time
from pathlib import Path

import anthropic
import httpx

ROOT = Path(__file__).parents[2]
PROGRAM = Path(os.environ["TESTED_BOTTEGA"])
KEY = "sk-bottega-test-bootstrap-key"
MODEL_KEY = "sk-model-key-of-the-operator"
IS_OLDEST_SDK = anthropic.__version__.startswith("0.")


def eventually(probe, seconds=60):
    """What `probe` gives, once that is something."""
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


class Program:
    def __init__(self, folder, model):
        self.home = folder / "home"
        self.project = folder / "project"
        self.data = self.home / ".local/share/bottega"
        self.config = self.home / ".config/bottega/bottega.toml"
        self.servers = []
        self.project.mkdir()
        self.config.parent.mkdir(parents=True)
        self.configure("")
        # Nothing else is inherited, so no key of this machine's can be used.
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.home),
            "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache")),
            "BOTTEGA_MODEL_URL": model.url,
            "BOTTEGA_MODEL_KEY": MODEL_KEY,
            "BOTTEGA_BOOTSTRAP_KEY": KEY,
        }

    def mirrors(self):
        """The variables by which pip and npm find this machine's registries."""
        prefixes = ("PIP_", "NPM_CONFIG_", "SSL_CERT_", "NODE_EXTRA_CA_", "REQUESTS_CA_")
        found = {
            name: value
            for name, value in os.environ.items()
            if name.upper().startswith(prefixes) or name.upper().endswith("_PROXY")
        }
        for name in (".npmrc", ".config/pip/pip.conf", ".pip/pip.conf"):
            if (Path.home() / name).exists():
                write_files(self.home, {name: (Path.home() / name).read_bytes()})
        return found

    def configure(self, toml):
        self.config.write_text(toml)

    def start(self, *arguments, environment=None, **options):
        merged = {**self.environment, **(environment or {})}
        return subprocess.Popen(
            [PROGRAM, *map(str, arguments)],
            env={name: str(value) for name, value in merged.items() if value is not None},
            **{"cwd": self.project, "stdin": subprocess.DEVNULL, "text": True, **options},
        )

    def run(self, *arguments, status=0, input=None, cwd=None, **environment):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        process = self.start(*arguments, environment=environment, cwd=cwd or self.project, **pipes)
        stdout, stderr = process.communicate(input, timeout=120)
        assert process.returncode == status, stdout + stderr
        return subprocess.CompletedProcess(arguments, status, stdout, stderr)

    def serve(self, **environment):
        self.servers.append(Server(self, environment))
        return self.servers[-1]

    def node(self, **environment):
        """A server with its own data folder, and its own name as the model's key."""
        name = f"node-{len(self.servers)}"
        own = {"BOTTEGA_DATA_DIR": self.home / name, "BOTTEGA_MODEL_KEY": name}
        return self.serve(**own | environment)


class Server:
    def __init__(self, program, environment):
        self.name = environment.get("BOTTEGA_MODEL_KEY")
        self.data = environment.get("BOTTEGA_DATA_DIR", program.data)
        self.log_path = program.home / f"serve-{len(program.servers)}.log"
        with self.log_path.open("w") as log:
            arguments = ("serve", "--listen", "127.0.0.1:0")
            self.process = program.start(*arguments, environment=environment, stderr=log)
        ready = re.compile(r'listening on http://(\S+).* Key |"address":"(.+?)"', re.DOTALL)
        eventually(lambda: ready.search(self.log()) or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.url = "http://" + "".join(ready.search(self.log()).groups(""))
        self.http = self.http_as(KEY)
        self.sdk = self.sdk_as(KEY)

    def http_as(self, key):
        headers = {"x-api-key": key} if key else {}
        return httpx.Client(
            base_url=self.url, headers=headers, timeout=60, trust_env=False, verify=False
        )

    def sdk_as(self, key):
        return anthropic.Anthropic(
            base_url=self.url,
            api_key=key,
            max_retries=0,
            timeout=60,
            _strict_response_validation=True,
        )

    def log(self):
        return self.log_path.read_text()

    def metric(self, name):
        return float(re.search(rf"^bottega_{name} (\S+)", self.http.get("/metrics").text, re.M)[1])

    def descendants(self, process=None):
        """The folder in /proc of each process that the server has started."""
        tasks = (process or Path(f"/proc/{self.process.pid}")).glob("task/*/children")
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            for pid in [pid for task in tasks for pid in task.read_text().split()]:
                yield Path("/proc", pid)
                yield from self.descendants(Path("/proc", pid))

    def kill(self):
        self.process.kill()
        self.process.wait()

    def upload(self, files, path="/v1/skills", **options):
        parts = [("files[]", (name, content)) for name, content in files.items()]
        return self.http.post(path, files=parts, **options)

    def add_skill(self, name="demo", **options):
        """Uploads a skill, and gives the reference that attaches it."""
        return {"type": "custom", "skill_id": ok(self.upload(skill_files(name, **options)))["id"]}

    def add_file(self, name, content):
        return ok(self.http.post("/v1/files", files={"file": (name, content)}))["id"]


def ok(response):
    assert response.status_code == 200, response.text
    return response.json()


def refusal(response, status=400):
    """The message of an error in the API's shape."""
    assert response.status_code == status, response.text
    body = response.json()
    assert (body["type"], body["request_id"]) == ("error", response.headers["request-id"])
    return body["error"]["message"]


def manifest(name, body="Follow these steps.", description=None):
    return (
        f"---\nname: {name}\ndescription: {description or f'Use for {name} tasks.'}\n---\n{body}\n"
    )


def skill_files(name="demo", extra=None, **options):
    files = {"SKILL.md": manifest(name, **options), **(extra or {})}
    return {f"{name}/{path}": content.encode() for path, content in files.items()}


def write_files(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
