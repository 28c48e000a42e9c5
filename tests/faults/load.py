"""Clients that keep nodes busy, note all that is acknowledged, and check it afterwards."""

import contextlib
import io
import itertools
import json
import random
import threading
import time
import zipfile
from collections import Counter, defaultdict
from datetime import datetime

import httpx

from support.model import ScriptedModel, shell, text, words
from support.program import eventually, ok, skill_files
from support.sessions import TOOLSET, add_agent, add_environment, bash, message


class Worker(ScriptedModel):
    """Answers the message `SESSION TOKEN` by adding the token to a file, and then says so."""

    def __init__(self):
        super().__init__()
        # For each session, the time and the node of each request.
        self.asked = defaultdict(list)

    def take(self, request, headers):
        asks = [words(one) for one in request["messages"] if one["role"] == "user" and words(one)]
        session, token = asks[-1].split()[-2:]
        self.asked[session].append((time.monotonic(), headers["x-api-key"]))
        time.sleep(0.03)
        if words(request["messages"][-1]):
            return {
                "content": [
                    self.command(request, f"echo {token} >>log; sleep 0.03; cp log $OUTPUT_DIR")
                ]
            }
        return {"content": [text("Done.")]}

    def command(self, request, line):
        is_session = "bash" in [tool["name"] for tool in request["tools"]]
        return bash(line) if is_session else shell(line)


def everything(http, path, **params):
    page = {"next_page": None}
    while True:
        cursor = {"page": page["next_page"]} if page["next_page"] else {}
        page = ok(http.get(path, params={"limit": 100, **params, **cursor}))
        yield from page["data"]
        if not page.get("next_page"):
            return


def bundle(name, token):
    """Each file has the token, so that a mixture of two versions shows."""
    return skill_files(name, {"a.txt": token, "notes/b.txt": token * 300}, body=token)


def token_in(name, zipped):
    """The token of a version, which must be whole."""
    with zipfile.ZipFile(io.BytesIO(zipped)) as archive:
        files = {path: archive.read(path) for path in archive.namelist() if path[-1] != "/"}
    token = files[f"{name}/a.txt"].decode()
    assert files == bundle(name, token)
    return token


class Crowd:
    """Threads that each repeat a job. A failure in any of them fails the test."""

    def __init__(self, *jobs):
        self.is_over, self.failures = threading.Event(), []
        self.threads = [threading.Thread(target=self.repeat, args=(job,)) for job in jobs]

    def repeat(self, job):
        try:
            while not self.is_over.is_set():
                job()
        except BaseException as failure:
            self.failures.append(failure)

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.is_over.set()
        for thread in self.threads:
            thread.join()
        if self.failures:
            raise self.failures[0]


class Load:
    """Sends each request to any of `nodes`, as a plain load balancer would."""

    def __init__(self, nodes, model, sessions=4):
        self.nodes, self.model, self.numbers = nodes, model, itertools.count()
        self.versions, self.files, self.events = {}, {}, defaultdict(set)
        node = nodes[0]
        self.skill = ok(node.upload(bundle("busy", "first")))["id"]
        skills = [{"type": "custom", "skill_id": self.skill}]
        body = {
            "agent": add_agent(node, tools=[TOOLSET], skills=skills).id,
            "environment_id": add_environment(node).id,
        }
        self.sessions = [
            ok(node.http.post("/v1/sessions", json=body))["id"] for _ in range(sessions)
        ]

    def crowd(self):
        jobs = [
            lambda id=id, job=job: job(id)
            for id in self.sessions
            for job in (self.converse, self.follow)
        ]
        self.working = Crowd(self.upload, self.download, *jobs)
        return self.working

    def ask(self, method, path, **options):
        """The response, unless the node was gone or said to try again."""
        with contextlib.suppress(httpx.TransportError):
            response = random.choice(self.nodes).http.request(method, path, **options)
            if response.status_code != 503:
                assert response.status_code == 200, response.text
                return response
        time.sleep(0.05)
        return None

    def upload(self):
        token = f"u{next(self.numbers)}"
        parts = [("files[]", part) for part in bundle("busy", token).items()]
        if made := self.ask("POST", f"/v1/skills/{self.skill}/versions", files=parts):
            self.versions[made.json()["id"]] = token
        if made := self.ask("POST", "/v1/files", files={"file": (token, token * 1000)}):
            self.files[made.json()["id"]] = token
        time.sleep(0.15)

    def download(self):
        path = f"/v1/skills/{self.skill}/versions"
        latest = self.ask("GET", f"{path}/latest")
        if latest and (zipped := self.ask("GET", f"{path}/{latest.json()['id']}/content")):
            token_in("busy", zipped.content)
        time.sleep(0.1)

    def converse(self, id):
        path = f"/v1/sessions/{id}"
        found = self.ask("GET", path)
        if found and found.json()["status"] == "idle":
            body = {"events": [message(f"{id} t{next(self.numbers)}")]}
            if sent := self.ask("POST", f"{path}/events", json=body):
                self.events[id].add(sent.json()["data"][0]["id"])
        time.sleep(0.4)

    def follow(self, id):
        opening = random.choice(self.nodes).http.stream("GET", f"/v1/sessions/{id}/events/stream")
        with contextlib.suppress(httpx.TransportError), opening as stream:
            for line in stream.iter_lines():
                if line.startswith("data: ") and "id" in (event := json.loads(line[6:])):
                    self.events[id].add(event["id"])
                if self.working.is_over.is_set():
                    return
        time.sleep(0.05)

    def check(self):
        """Asserts that nothing was lost or done twice, and gives figures."""
        node = self.nodes[0]
        path = f"/v1/skills/{self.skill}/versions"
        stored = {
            v["id"]: token_in("busy", node.http.get(f"{path}/{v['id']}/content").content)
            for v in everything(node.http, path)
        }
        assert self.versions.items() <= stored.items()
        self.check_files(node)
        figures = Counter(versions=len(self.versions), files=len(self.files))
        pauses = []
        for id in self.sessions:
            eventually(lambda id=id: ok(node.http.get(f"/v1/sessions/{id}"))["status"] == "idle")
            log = list(everything(node.http, f"/v1/sessions/{id}/events"))
            assert self.events[id] <= {event["id"] for event in log}
            figures += check_turns(node, id, log)
            pauses += pauses_in(log)
        return {**figures, "longest pause": round(max(pauses), 1)}

    def check_files(self, node):
        """Uploads cannot be downloaded, so they are read by way of the model."""
        for id, token in self.files.items():
            document = {"type": "document", "source": {"type": "file", "file_id": id}}
            body = {"model": "scripted", "messages": [{"role": "user", "content": [document]}]}
            ok(node.http.post("/v1/messages/count_tokens", json=body))
            assert (
                self.model.requests.pop()["messages"][0]["content"][0]["source"]["data"]
                == token * 1000
            )


def check_turns(node, id, log):
    def of(kind):
        return [event for event in log if event["type"] == kind]

    spans = [event["type"] for event in log if event["type"].startswith("span.model_request")]
    assert spans == ["span.model_request_start", "span.model_request_end"] * (len(spans) // 2)
    assert len(of("user.message")) == len(of("agent.message")) == len(of("agent.tool_use"))
    tokens = {call["id"]: call["input"]["command"].split()[1] for call in of("agent.tool_use")}
    finished = [
        tokens[one["tool_use_id"]] for one in of("agent.tool_result") if not one["is_error"]
    ]
    (output,) = everything(node.http, "/v1/files", scope_id=id)
    written = node.http.get(f"/v1/files/{output['id']}/content").text.split()
    assert len(written) == len(set(written)), "a command ran twice"
    assert [token for token in written if token in finished] == finished
    return Counter(
        {
            "events": len(log),
            "turns": len(tokens),
            "resumed": len(of("session.status_rescheduled")),
            "calls cut off": len(tokens) - len(finished),
        }
    )


def pauses_in(log):
    """The seconds between each event of a turn and the next."""
    times = [(datetime.fromisoformat(event["processed_at"]), event["type"]) for event in log]
    return [
        (end - start).total_seconds()
        for (start, kind), (end, _) in itertools.pairwise(times)
        if kind != "session.status_idle"
    ]
