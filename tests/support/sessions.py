"""Agents and sessions, driven through the official SDK."""

from support.model import call, text
from support.program import eventually, ok

TOOLSET = {"type": "agent_toolset_20260401"}
ASK = {"permission_policy": {"type": "always_ask"}}
REQUEST = ["span.model_request_start", "span.model_request_end"]
LOOKUP = {
    "type": "custom",
    "name": "lookup",
    "description": "Looks a word up.",
    "input_schema": {"type": "object", "properties": {"word": {"type": "string"}}},
}


def bash(command, **more):
    return call("bash", command=command, **more)


def read(path):
    return call("read", file_path=path)


def toolset(**configs):
    return {**TOOLSET, "configs": [{"name": name, **config} for name, config in configs.items()]}


def message(words):
    return {"type": "user.message", "content": [text(words)]}


def answer(event, result):
    return {
        "type": "user.custom_tool_result",
        "custom_tool_use_id": event.id,
        "content": [text(result)],
    }


def add_agent(server, **fields):
    return server.sdk.beta.agents.create(**{"name": "helper", "model": "scripted", **fields})


def add_environment(server, **config):
    config = {"config": {"type": "cloud", **config}} if config else {}
    return server.sdk.beta.environments.create(name="plain", **config)


def post_session(server, agent_id, **fields):
    """The bare response, for a request that may be refused."""
    body = {"agent": agent_id, "environment_id": add_environment(server).id, **fields}
    return server.http.post("/v1/sessions", json=body)


def kinds(events):
    return [event.type for event in events]


def only(events, kind):
    return [event for event in events if event.type == kind]


def until_idle(stream):
    events = []
    for event in stream:
        events.append(event)
        if event.type == "session.status_idle":
            return events
    raise AssertionError(f"the stream ended after {kinds(events)}")


class Session:
    def __init__(self, server, agent=None, environment=None, **fields):
        self.server = server
        agent = agent or add_agent(server, tools=[TOOLSET])
        self.created = self.api.create(
            agent=agent if isinstance(agent, dict) else agent.id,
            environment_id=(environment or add_environment(server)).id,
            **fields,
        )
        self.id = self.created.id

    @classmethod
    def of(cls, server, id):
        session = cls.__new__(cls)
        session.server, session.id = server, id
        return session

    @property
    def path(self):
        return f"/v1/sessions/{self.id}"

    @property
    def api(self):
        return self.server.sdk.beta.sessions

    def send(self, *events):
        events = [message(event) if isinstance(event, str) else event for event in events]
        return self.api.events.send(self.id, events=events).data

    def stream(self, **options):
        return self.api.events.stream(self.id, **options)

    def turn(self, *events):
        """Sends events, and gives what is streamed until the session is idle."""
        with self.stream() as stream:
            self.send(*events or ["Go."])
            return until_idle(stream)

    def run(self, model, *calls):
        """What each of these calls gives, when the model makes them one by one."""
        model.play(*([one] for one in calls), "Done.")
        self.turn()
        return model.results()[-len(calls) :]

    def events(self, **options):
        return list(self.api.events.list(self.id, **options))

    def status(self):
        return ok(self.server.http.get(self.path))["status"]

    def wait(self):
        eventually(lambda: self.status() == "idle")

    def folder(self, bottega):
        scratch = bottega.data.glob(f"scratch/{self.id}*")
        return next(scratch, bottega.data / "sessions" / self.id)

    def via(self, server):
        """The same session, reached through another node."""
        return self.of(server, self.id)

    def files(self):
        """The content of each output, by its name."""
        listed = ok(self.server.http.get("/v1/files", params={"scope_id": self.id}))["data"]
        return {
            file["filename"]: self.server.http.get(f"/v1/files/{file['id']}/content").content
            for file in listed
            if file["downloadable"]
        }
