"""A coordinator and the agents of its roster."""

import re

import pytest

from support.model import call, text, words
from support.program import eventually, refusal
from support.sessions import LOOKUP, TOOLSET, Session, add_agent, bash, kinds, only


def lead_says(*blocks):
    return {"when": "LEAD", "content": list(blocks)}


def writer_says(*blocks, **more):
    return {"when": "WRITER", "content": list(blocks), **more}


def errand(**fields):
    return call("send_to_agent", **{"message": "Write.", **(fields or {"agent": "writer"})})


def team(server, lead=None, **writer):
    member = add_agent(
        server, **{"name": "writer", "system": "WRITER", "tools": [TOOLSET], **writer}
    )
    roster = {"type": "coordinator", "agents": [member.id]}
    return Session(
        server, add_agent(server, system="LEAD", tools=[TOOLSET], multiagent=roster, **lead or {})
    )


@pytest.mark.sdk
def test_threads_share_the_sandbox_and_each_is_told_only_of_its_own_skills(server, model):
    session = team(
        server, {"skills": [server.add_skill("planning")]}, skills=[server.add_skill("prose")]
    )
    model.play(
        lead_says(call("list_agents")),
        lead_says(errand()),
        writer_says(bash("echo draft > shared")),
        writer_says(text("It is in shared.")),
        lead_says(bash("cat shared")),
        lead_says(text("Done.")),
    )
    events = session.turn("SECRET-OF-THE-LEAD")

    assert "planning" in model.system(0) and "prose" not in model.system(0)
    assert "prose" in model.system(2) and "planning" not in model.system(2)
    assert "SECRET" not in model.heard(3) and "send_to_agent" not in model.tools(3)
    roster, reply, shared = model.results()
    assert ("writer" in roster, reply.startswith("It is in shared."), shared) == (
        True,
        True,
        "draft\n",
    )
    assert [kind for kind in kinds(events) if "thread" in kind or "tool_use" in kind] == [
        "session.thread_created", "agent.thread_message_sent", "session.thread_status_running",
        "session.thread_status_idle", "agent.thread_message_received", "agent.tool_use",
    ]  # fmt: skip
    assert kinds(events).count("session.status_running") == 1


def test_a_thread_is_listed_followed_continued_and_archived(server, model):
    session = team(server)
    threads = session.api.threads
    model.play(lead_says(errand()), writer_says(text("One.")), lead_says(text("Done.")))
    session.turn()
    primary, child = threads.list(session.id)
    assert (primary.parent_thread_id, child.parent_thread_id) == (None, primary.id)
    assert (child.agent.name, child.status, child.usage.input_tokens) == ("writer", "idle", 10)

    model.play(
        lead_says(errand(thread_id=child.id)), writer_says(text("Two.")), lead_says(text("Done."))
    )
    with threads.events.stream(child.id, session_id=session.id) as stream:
        session.turn()
        assert words(next(e for e in stream if e.type == "agent.message").to_dict()) == "Two."
    assert [words(one) for one in model.requests[-2]["messages"]] == ["Write.", "One.", "Write."]
    assert len(only(threads.events.list(child.id, session_id=session.id), "agent.message")) == 2
    assert list(threads.events.list(primary.id, session_id=session.id)) == session.events()

    assert threads.archive(child.id, session_id=session.id).status == "terminated"
    refusal(server.http.post(f"{session.path}/threads/{primary.id}/archive"))
    assert "no such thread" in session.run(model, errand(thread_id=child.id))[0]


def test_a_childs_call_reaches_the_client_on_the_sessions_stream(server, model):
    session = team(server, tools=[LOOKUP])
    model.play(
        lead_says(errand()),
        writer_says(call("lookup")),
        writer_says(text("Got it.")),
        lead_says(text("Done.")),
    )
    events = session.turn()
    [custom], [created] = (
        only(events, "agent.custom_tool_use"),
        only(events, "session.thread_created"),
    )

    assert custom.session_thread_id == created.session_thread_id
    assert events[-1].stop_reason.event_ids == [custom.id]
    refusal(server.http.post(f"{session.path}/threads/{custom.session_thread_id}/archive"), 409)
    events = session.turn({"type": "user.custom_tool_result", "custom_tool_use_id": custom.id})
    assert events[-1].stop_reason.type == "end_turn"


def test_children_work_side_by_side_and_one_can_be_interrupted(server, model):
    session = team(server)
    model.play(
        lead_says(errand(), errand()),
        writer_says(text("Slow."), hold=True),
        writer_says(text("Quick.")),
        lead_says(text("Done.")),
    )
    session.send("Go.")
    eventually(lambda: only(session.events(), "agent.thread_message_received"))
    [slow] = [
        one
        for one in session.api.threads.list(session.id, statuses=["running"])
        if one.parent_thread_id
    ]
    session.turn({"type": "user.interrupt", "session_thread_id": slow.id})

    assert [result.split("\n")[0] for result in model.results()] == [
        "Quick.",
        "The user interrupted this.",
    ]


def test_a_childs_failure_is_told_to_the_coordinator(server, model):
    session = team(server)
    model.play(
        lead_says(errand()),
        {"when": "WRITER", "status": 400, "error": "NO-GOOD"},
        lead_says(text("Done.")),
    )

    assert session.turn()[-1].stop_reason.type == "end_turn"
    assert "NO-GOOD" in model.results()[0]


def test_there_are_at_most_25_children(server, model):
    session = team(server)
    model.play(
        lead_says(*(errand() for _ in range(26))),
        *(writer_says(text("Hi.")) for _ in range(25)),
        lead_says(text("Done.")),
    )
    session.turn()

    assert len({re.search(r"sthr_\w+", result)[0] for result in model.results()[1:]}) == 25
    assert "25 threads already" in model.results()[0]


def test_a_child_goes_on_after_a_crash(bottega, model):
    session = team(bottega.serve())
    model.play(lead_says(errand()), writer_says(text("Lost."), hold=True))
    session.send("Go.")
    assert model.holding.wait(60)
    session.server.kill()
    model.play(writer_says(text("Found.")), lead_says(text("Done.")))
    session.server = bottega.serve()
    session.wait()

    assert model.results()[0].startswith("Found.")
