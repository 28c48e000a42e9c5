"""Agents: their fields, versions, rosters and limits."""

import anthropic
import pytest

from support.program import ok, refusal, skill_files
from support.sessions import LOOKUP, TOOLSET, Session, add_agent, post_session, toolset


def post_agent(server, **fields):
    return server.http.post("/v1/agents", json={"name": "helper", "model": "scripted", **fields})


@pytest.mark.sdk
def test_an_agent_changes_by_versions_until_it_is_archived(server):
    agents = server.sdk.beta.agents
    first = add_agent(server, system="Be brief.", metadata={"team": "a", "stage": "draft"})
    second = agents.update(first.id, version=1, system=None, metadata={"stage": None, "on": "1"})

    assert (first.model.id, first.version, second.version) == ("scripted", 1, 2)
    assert (second.name, second.system, second.metadata) == (
        "helper",
        None,
        {"team": "a", "on": "1"},
    )
    assert agents.update(first.id, version=2, name="helper") == second == agents.retrieve(first.id)
    assert agents.retrieve(first.id, version=1).system == "Be brief."
    assert [agent.version for agent in agents.versions.list(first.id, limit=1)] == [2, 1]
    with pytest.raises(anthropic.ConflictError, match="at version 2, not 1"):
        agents.update(first.id, version=1, name="late")

    assert agents.archive(first.id).archived_at
    assert list(agents.list()) == []
    assert [agent.id for agent in agents.list(include_archived=True)] == [first.id]
    with pytest.raises(anthropic.ConflictError, match="archived"):
        agents.update(first.id, version=2, name="late")
    assert "archived" in refusal(post_session(server, first.id))


def test_tools_come_back_with_every_default_filled_in(server):
    asking = {"permission_policy": {"type": "always_ask"}}
    tools = [{**toolset(read={"enabled": True}), "default_config": {"enabled": False, **asking}}]

    shown = ok(post_agent(server, tools=tools, model={"id": "scripted", "effort": "high"}))

    assert shown["model"] == {"id": "scripted", "effort": {"type": "high"}}
    assert shown["tools"][0]["configs"] == [
        {"name": "read", "type": "read", "enabled": True, **asking}
    ]


def test_skills_bring_the_toolset_unless_tools_are_given(server, model):
    skill = server.add_skill()
    agent = add_agent(server, skills=[skill])
    model.play("Hello.")
    Session(server, agent).turn()

    assert agent.skills[0].version == "latest"
    assert model.tools() == ["bash", "read", "write", "edit", "glob", "grep", "web_fetch"]
    assert add_agent(server).tools == []
    assert "`read`" in refusal(post_agent(server, skills=[skill], tools=[]))
    cleared = {"type": "agent_with_overrides", "id": agent.id, "tools": None}
    assert "`read`" in refusal(post_session(server, cleared))


def test_overrides_replace_and_leave_the_agent_alone(server, model):
    agent = add_agent(server, system="ORIGINAL", skills=[server.add_skill("kept-out")])
    overrides = {"system": "OVERRIDDEN", "skills": [], "tools": [LOOKUP]}
    overrides["model"] = {"id": "scripted-2", "effort": "low"}
    model.play("Hello.")
    Session(server, {"type": "agent_with_overrides", "id": agent.id, **overrides}).turn()

    assert (model.system(), model.tools()) == ("OVERRIDDEN", ["lookup"])
    assert model.requests[0]["model"] == "scripted-2"
    assert model.requests[0]["output_config"] == {"effort": "low"}
    assert server.sdk.beta.agents.retrieve(agent.id) == agent
    without_model = {"type": "agent_with_overrides", "id": agent.id, "model": None}
    assert refusal(post_session(server, without_model)).startswith("agent.model")


def test_a_bad_agent_is_refused_with_the_place_of_its_fault(server):
    unknown = {"type": "custom", "skill_id": "skill_01none"}
    both = {"allowed_domains": ["example.com"], "blocked_domains": ["example.org"]}
    for fields, expected in [
        ({"name": " "}, "name: expected 1 to 256"),
        ({"model": None}, "model: this field is required"),
        ({"system": "x" * 100_001}, "system: it has 100001 characters"),
        ({"sytsem": "typo"}, "sytsem: there is no such field"),
        ({"metadata": {str(key): "" for key in range(17)}}, "metadata: expected up to 16"),
        ({"skills": [unknown]}, "skills: skill `skill_01none` was not found"),
        ({"tools": [toolset(shell={})]}, "tools[0].configs[0].name: unknown variant `shell`"),
        ({"tools": [toolset(web_fetch=both)]}, "tools[0].configs[0].blocked_domains"),
        ({"tools": [TOOLSET, {**LOOKUP, "name": "bash"}]}, "tools: another tool has the name"),
        ({"tools": [{**LOOKUP, "name": "look up"}]}, "tools[0].name"),
    ]:
        assert refusal(post_agent(server, **fields)).startswith(expected)


def test_each_missing_feature_is_named(server):
    def subagents(**fields):
        return {"multiagent": {"type": "multiagent_20261001", **fields}}

    def environment(**config):
        return server.http.post("/v1/environments", json={"name": "e", "config": config})

    on, agent = {"type": "enabled"}, add_agent(server).id
    advised = {"type": "coordinator", "agents": [{"type": "advisor", "model": "m"}]}
    outcome = {"type": "user.define_outcome", "description": "d"}
    for response, feature in [
        (post_agent(server, mcp_servers=[{"type": "url"}]), "MCP toolsets"),
        (post_agent(server, tools=[{"type": "mcp_toolset"}]), "MCP toolsets"),
        (
            post_agent(server, tools=[toolset(bash={"permission_policy": {"type": "auto"}})]),
            "`auto`",
        ),
        (post_agent(server, **subagents(workflows=on)), "workflows"),
        (post_agent(server, **subagents(advisor=on)), "advisors"),
        (post_agent(server, **subagents(subagents={**on, "inline_agents": on})), "inline agents"),
        (post_agent(server, multiagent=advised), "advisors"),
        (post_session(server, agent, vault_ids=["vlt_1"]), "vaults"),
        (post_session(server, agent, budget={"type": "limit"}), "budgets"),
        (post_session(server, agent, resources=[{"type": "memory_store"}]), "memory stores"),
        (post_session(server, agent, initial_events=[outcome]), "outcomes"),
        (environment(type="self_hosted"), "self-hosted work queues"),
        (environment(type="cloud", packages={"apt": ["jq"]}), "apt packages"),
        (server.http.post("/v1/deployments", json={}), "deployments"),
        (server.http.get("/v1/environments/env_1/work/poll"), "self-hosted work queues"),
    ]:
        assert feature in refusal(response)
        assert "docs/compatibility.md" in refusal(response)


def test_a_roster_freezes_its_members_and_does_not_nest(server):
    member = add_agent(server, name="member")
    lead = add_agent(
        server, multiagent={"type": "coordinator", "agents": [member.id, {"type": "self"}]}
    )
    server.sdk.beta.agents.update(member.id, system="Later.")

    assert [(one.id, one.version) for one in lead.multiagent.agents] == [
        (member.id, 1),
        (lead.id, 1),
    ]
    assert Session(server, lead).created.agent.multiagent.agents[0].system is None
    for agents, expected in [([lead.id], "do not nest"), ([member.id] * 2, "already"), ([], "one")]:
        assert expected in refusal(
            post_agent(server, multiagent={"type": "coordinator", "agents": agents})
        )


def test_predefined_subagents_are_a_roster_and_merge_level_by_level(server):
    member = add_agent(server, name="member")
    subagents = {"type": "enabled", "predefined_agents": [member.id]}
    lead = add_agent(server, multiagent={"type": "multiagent_20261001", "subagents": subagents})
    partial = {"type": "multiagent_20261001", "workflows": {"type": "disabled"}}

    assert server.sdk.beta.agents.update(lead.id, multiagent=partial) == lead
    expanded = Session(server, lead).created.agent.multiagent.subagents.predefined_agents
    assert [one.name for one in expanded] == ["member"]


def test_a_session_has_500_skills_counted_once_over_its_agents(server, model):
    skills = [server.add_skill(f"skill-{number}") for number in range(501)]

    def team(own, others):
        roster = {"type": "coordinator", "agents": [add_agent(server, skills=others).id]}
        return add_agent(server, skills=own, multiagent=roster)

    model.play("Hello.")
    Session(server, team(skills[:400], skills[200:500])).turn()
    assert model.system().count("<skill>") == 400
    assert "makes 501" in refusal(post_session(server, team(skills[:400], skills[200:]).id))
    assert "makes 501" in refusal(post_agent(server, skills=skills))


def test_another_workspace_sees_nothing_and_a_user_changes_nothing(bottega, server):
    session = Session(server)
    agent, environment = session.created.agent.id, session.created.environment_id
    bottega.run("admin", "workspaces", "create", "other")
    stranger, user = (
        server.http_as(bottega.run("admin", "keys", "create", "test", *flags).stdout.strip())
        for flags in (["--workspace", "other"], ["--role", "user"])
    )

    for path in ["", "/events", "/events/stream", "/resources", "/threads"]:
        refusal(stranger.get(session.path + path), 404)
    refusal(
        stranger.post(f"{session.path}/events", json={"events": [{"type": "user.interrupt"}]}), 404
    )
    for path in [f"/v1/agents/{agent}", f"/v1/environments/{environment}"]:
        refusal(stranger.get(path), 404)
        refusal(user.post(path, json={"name": "mine"}), 403)
    ok(user.post("/v1/sessions", json={"agent": agent, "environment_id": environment}))
    refusal(
        user.post("/v1/skills", files=[("files[]", item) for item in skill_files().items()]), 403
    )
