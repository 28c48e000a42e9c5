"""Every route of the OpenAPI document: with no key, from another workspace, and in each role."""

import re

import pytest

from support.program import ok, refusal, skill_files
from support.sessions import Session, add_agent, add_environment
from support.trust import admin, key_for

ROLES = ["user", "author", "admin"]
DOWNLOAD = ".well-known/agent-skills/{skill_id}/{version}/{file}"
SESSION = "/v1/sessions/{session_id}"
THREAD = f"{SESSION}/threads/{{thread_id}}"
# The least role that may call each route. A route that is missing here fails the test.
ACCESS = {
    "link": f"""
        GET /links/{{token}}/.well-known/agent-skills/index.json,
        GET /links/{{token}}/{DOWNLOAD}""",
    "user": f"""
        GET /.well-known/agent-skills/index.json, GET /{DOWNLOAD}, POST /mcp,
        GET /bottega/v1/catalog, GET /bottega/v1/skills/search, GET /bottega/v1/skills/{{skill_id}},
        GET /v1/skills, GET /v1/skills/{{skill_id}}, GET /v1/skills/{{skill_id}}/versions,
        GET /v1/skills/{{skill_id}}/versions/{{version}},
        GET /v1/skills/{{skill_id}}/versions/{{version}}/content,
        GET /v1/agents, GET /v1/agents/{{agent_id}}, GET /v1/agents/{{agent_id}}/versions,
        GET /v1/environments, GET /v1/environments/{{environment_id}},
        GET /v1/files, POST /v1/files, GET /v1/files/{{file_id}}, DELETE /v1/files/{{file_id}},
        GET /v1/files/{{file_id}}/content, POST /v1/messages, POST /v1/messages/count_tokens,
        GET /v1/models, GET /v1/models/{{model_id}}, GET /v1/sessions, POST /v1/sessions,
        GET {SESSION}, POST {SESSION}, DELETE {SESSION}, POST {SESSION}/archive,
        GET {SESSION}/events, POST {SESSION}/events, GET {SESSION}/events/stream,
        GET {SESSION}/resources, POST {SESSION}/resources, GET {SESSION}/resources/{{resource_id}},
        POST {SESSION}/resources/{{resource_id}}, DELETE {SESSION}/resources/{{resource_id}},
        GET {SESSION}/threads, GET {THREAD}, POST {THREAD}/archive, GET {THREAD}/events,
        GET {THREAD}/stream""",
    "author": """
        POST /v1/skills, DELETE /v1/skills/{skill_id}, POST /v1/skills/{skill_id}/versions,
        DELETE /v1/skills/{skill_id}/versions/{version}, POST /bottega/v1/skills/{skill_id},
        POST /v1/agents, POST /v1/agents/{agent_id}, POST /v1/agents/{agent_id}/archive,
        POST /v1/environments, POST /v1/environments/{environment_id},
        DELETE /v1/environments/{environment_id}, POST /v1/environments/{environment_id}/archive""",
    "admin": """
        GET /bottega/v1/scans, POST /bottega/v1/scans/{digest}, GET /bottega/v1/usage,
        GET /v1/compliance/activities""",
}
LEAST_ROLE = {route.strip(): role for role, listed in ACCESS.items() for route in listed.split(",")}
# These belong to no workspace.
SHARED_PARAMETERS = {"model_id", "digest"}


def make_objects(server):
    """One of each thing that a route can name, in the default workspace."""
    skill, file = server.add_skill()["skill_id"], server.add_file("a.txt", b"x")
    (version,) = ok(server.http.get(f"/bottega/v1/skills/{skill}"))["versions"]
    agent = add_agent(server)
    session = Session(server, agent, resources=[{"type": "file", "file_id": file}])
    return {
        "skill_id": skill,
        "version": version["id"],
        "digest": version["digest"],
        "file": "SKILL.md",
        "file_id": file,
        "agent_id": agent.id,
        "environment_id": add_environment(server).id,
        "session_id": session.id,
        "resource_id": session.created.resources[0].id,
        "thread_id": ok(server.http.get(f"{session.path}/threads"))["data"][0]["id"],
        "model_id": "scripted",
    }


def status_of(http, route, objects):
    """Sends a well-formed body, so that only access can be the reason for a 403 or a 404."""
    method, path = route.split()
    bodies = {
        "/v1/agents": {"name": "a", "model": "scripted"},
        "/v1/environments": {"name": "e"},
        "/bottega/v1/skills/{skill_id}": {"scope": "workspace"},
        "/bottega/v1/scans/{digest}": {"ruling": "allowed", "reason": "fine"},
        f"{SESSION}/events": {"events": [{"type": "user.interrupt"}]},
        f"{SESSION}/resources": {"type": "file", "file_id": objects["file_id"], "mount_path": "/b"},
        f"{SESSION}/resources/{{resource_id}}": {"authorization_token": "token"},
    }
    body = {"json": bodies.get(path, {})} if method == "POST" else {}
    if body and path.startswith("/v1/skills"):
        body = {"files": [("files[]", file) for file in skill_files().items()]}
    with http.stream(method, path.format(**objects), **body) as response:
        return response.status_code


def test_every_route_is_covered_and_needs_a_key(server):
    anonymous = server.http_as(None)
    paths = ok(anonymous.get("/openapi.json"))["paths"]
    routes = {f"{method.upper()} {path}" for path in paths for method in paths[path]}
    assert routes == set(LEAST_ROLE)
    for method, path in map(str.split, routes):
        refusal(anonymous.request(method, re.sub(r"\{\w+\}", "x", path)), 401)


def test_another_workspace_finds_nothing(bottega, server):
    bottega.run("admin", "workspaces", "create", "other")
    stranger = server.http_as(key_for(bottega, "--workspace=other", "--role=admin"))
    link = admin(bottega, "links", "create", "theirs", "--workspace=other")
    objects = make_objects(server) | {"token": link["url"].rpartition("/")[2]}
    private = [objects[name] for name in objects.keys() - SHARED_PARAMETERS if name.endswith("_id")]
    for route in LEAST_ROLE:
        if set(re.findall(r"\{(\w+_id)\}", route)) - SHARED_PARAMETERS:
            assert (route, status_of(stranger, route, objects)) == (route, 404)
        # The audit log is the whole organization's.
        elif route.startswith("GET") and "compliance" not in route:
            shown = stranger.get(route.split()[1].format(**objects), params={"q": "demo"})
            assert [name for name in private if name in str(ok(shown))] == [], route


@pytest.mark.parametrize("role", ROLES)
def test_each_role_may_do_just_what_the_table_says(bottega, server, role):
    http = server.http_as(key_for(bottega, f"--role={role}"))
    token = admin(bottega, "links", "create", "ours")["url"].rpartition("/")[2]
    wrong = {}
    for route, least in LEAST_ROLE.items():
        status = status_of(http, route, make_objects(server) | {"token": token})
        may = least == "link" or ROLES.index(role) >= ROLES.index(least)
        if status in (401, 403, 404, 500) if may else status != 403:
            wrong[route] = status
    assert wrong == {}
