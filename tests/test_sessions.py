"""Sessions: the log and its stream, tools, skills and files."""

import anthropic
import pytest

from support.model import call, text, words
from support.program import eventually, ok, refusal, skill_files
from support.sessions import (
    ASK,
    LOOKUP,
    REQUEST,
    TOOLSET,
    Session,
    add_agent,
    answer,
    bash,
    kinds,
    message,
    only,
    read,
    toolset,
    until_idle,
)

INTERRUPT = {"type": "user.interrupt"}


def confirm(event, result="allow", **more):
    return {"type": "user.tool_confirmation", "tool_use_id": event.id, "result": result, **more}


@pytest.mark.sdk
def test_an_agent_reads_a_skill_and_its_script_makes_a_file(server, model):
    script = '#!/bin/sh\n# SCRIPT-SOURCE\ntr a-z A-Z < "$1" > "$OUTPUT_DIR/loud.txt"\n'
    agent = add_agent(
        server, skills=[server.add_skill("shout", body="BODY", extra={"run": script})]
    )
    upload = {
        "type": "file",
        "file_id": server.add_file("q.txt", b"hello\n"),
        "mount_path": "/q.txt",
    }
    session = Session(server, agent, resources=[upload])
    model.play(
        [read("/workspace/skills/shout/SKILL.md")],
        [bash("skills/shout/run /mnt/session/uploads/q.txt")],
        "Here it is.",
    )

    assert session.turn()[-1].stop_reason.type == "end_turn"
    assert session.files() == {"loud.txt": b"HELLO\n"}
    assert "/workspace/skills/shout/SKILL.md" in model.system(0)
    assert ["BODY" in model.heard(step) for step in range(3)] == [False, True, True]
    assert "SCRIPT-SOURCE" not in model.heard()
    assert model.system(0) == model.system(2)


def test_the_stream_and_the_list_tell_the_same_story(server, model):
    session = Session(server, title="Story")
    thinking = {"type": "thinking", "thinking": "Hm.", "signature": "SIGNED"}
    model.play([thinking, text("Looking."), bash("echo hi")], "Done.")
    streamed = session.turn()

    assert kinds(streamed) == [
        "user.message", "session.status_running",
        REQUEST[0], "agent.thinking", "agent.message", REQUEST[1],
        "agent.tool_use", "agent.tool_result",
        REQUEST[0], "agent.message", REQUEST[1], "session.usage", "session.status_idle",
    ]  # fmt: skip
    assert streamed == session.events(limit=5) == session.events(order="desc")[::-1]
    assert streamed[7].tool_use_id == streamed[6].id
    assert model.requests[1]["messages"][1]["content"][0] == thinking
    assert session.events(types=["agent.tool_use"]) == [streamed[6]]
    assert session.events(created_at_gt=streamed[-2].processed_at) == [streamed[-1]]
    usage = session.api.retrieve(session.id).usage
    assert (usage.input_tokens, usage.output_tokens) == (20, 10)
    assert streamed[-2].usage.input_tokens == 20


def test_previews_add_up_to_the_message_and_are_not_stored(server, model):
    session = Session(server)
    model.play("Two halves.")
    with session.stream(event_deltas=["agent.message"]) as stream:
        session.send("Go.")
        events = until_idle(stream)

    [start], [final] = only(events, "event_start"), only(events, "agent.message")
    assert [event.delta.content.text for event in only(events, "event_delta")] == [
        "Two h",
        "alves.",
    ]
    assert start.event.id == final.id
    assert "event_delta" not in kinds(session.events())
    refusal(server.http.get(f"{session.path}/events/stream?event_deltas[]=agent.tool_use"))


def test_a_quiet_stream_is_kept_alive(server):
    with server.http.stream("GET", f"{Session(server).path}/events/stream") as stream:
        names = (line for line in stream.iter_lines() if line.startswith("event:"))
        assert [next(names), next(names)] == ["event: ping"] * 2


def test_each_tool_of_the_toolset_works(server, model):
    results = Session(server).run(
        model,
        call("write", file_path="notes/a.txt", content="one one\n"),
        call("edit", file_path="notes/a.txt", old_string="one", new_string="two"),
        call("edit", file_path="notes/a.txt", old_string="one", new_string="two", replace_all=True),
        call("glob", pattern="**/*.txt"),
        call("grep", pattern="tw+o"),
        bash("cd notes; export KEPT=yes"),
        bash("echo $KEPT; cat a.txt"),
        call("bash", restart=True),
        bash("echo ${KEPT:-gone}; sleep 60", timeout_ms=300),
        call("web_search", query="anything"),
    )

    assert "more than once" in results[1]
    assert "notes/a.txt" in results[3] and "a.txt:1:two two" in results[4]
    assert results[6] == "yes\ntwo two\n"
    assert results[8].startswith("gone\n") and "exit code 124" in results[8]
    assert results[9] == "You have no tool named web_search."


def test_a_disabled_tool_is_neither_offered_nor_run(server, model):
    session = Session(server, add_agent(server, tools=[toolset(bash={"enabled": False})]))
    _, listing = session.run(model, bash("touch ran"), call("glob", pattern="*"))

    assert "bash" not in model.tools()
    assert "ran" not in listing
    assert only(session.events(), "agent.tool_use")[0].evaluated_permission == "deny"


@pytest.mark.sdk
def test_calls_wait_for_the_client_until_all_are_answered(server, model):
    session = Session(server, add_agent(server, tools=[toolset(bash=ASK), LOOKUP]))
    model.play([bash("echo allowed"), bash("echo denied"), call("lookup", word="tide")], "Done.")
    events = session.turn()
    first, second, custom = only(events, "agent.tool_use") + only(events, "agent.custom_tool_use")
    assert events[-1].stop_reason.event_ids == [first.id, second.id, custom.id]
    assert "agent.tool_result" not in kinds(events)

    assert session.turn(answer(custom, "The sea."))[-1].stop_reason.event_ids == [
        first.id,
        second.id,
    ]
    for wrong in [answer(custom, "Again."), answer(first, "Not custom.")]:
        with pytest.raises(anthropic.BadRequestError, match="not a tool call that waits"):
            session.send(confirm(second), wrong)
    events = session.turn(confirm(first), confirm(second, "deny", deny_message="Too risky."))

    assert events[-1].stop_reason.type == "end_turn"
    assert sorted(model.results()) == [
        "The sea.",
        "The user denied this call. Too risky.",
        "allowed\n",
    ]


def test_a_message_sent_meanwhile_waits_for_the_turn(server, model):
    session = Session(server)
    model.play({"content": [text("First.")], "hold": True}, "Second.")
    with session.stream() as stream:
        assert session.send("One.")[0].processed_at
        assert model.holding.wait(60)
        assert session.send("Two.")[0].processed_at is None
        refusal(server.http.delete(session.path), 409)
        refusal(server.http.post(f"{session.path}/archive"), 409)
        model.release()
        events = until_idle(stream)

    assert [words(event.to_dict()) for event in only(events, "agent.message")] == [
        "First.",
        "Second.",
    ]
    assert [words(one) for one in model.requests[1]["messages"]] == ["One.", "First.", "Two."]
    assert all(event.processed_at for event in session.events())


def test_an_interrupt_ends_a_command_a_request_and_a_wait(bottega, server, model):
    session = Session(server, add_agent(server, tools=[TOOLSET, LOOKUP]))
    model.play([bash("touch started; sleep 600"), bash("touch never")])
    session.send("Go.")
    eventually((session.folder(bottega) / "workspace/started").exists)
    assert session.turn(INTERRUPT)[-1].stop_reason.type == "end_turn"

    model.play({"content": [text("Never heard.")], "hold": True})
    session.send("Again.")
    assert model.holding.wait(60)
    assert only(session.turn(INTERRUPT), REQUEST[1])[0].is_error

    model.play([call("lookup")])
    session.turn()
    assert session.turn(INTERRUPT)[-1].stop_reason.type == "end_turn"

    assert session.run(model, bash("ls; pgrep sleep; true")) == ["started\n"]
    assert model.results()[:3] == ["The user interrupted this."] * 3


def test_a_session_keeps_the_bytes_of_the_skills_it_started_with(bottega, model):
    server = bottega.serve()
    skill = server.add_skill(body="FIRST")
    agent = add_agent(server, skills=[skill])
    early = Session(server, agent)
    ok(server.upload(skill_files(body="SECOND"), f"/v1/skills/{skill['skill_id']}/versions"))
    late = Session(server, agent)
    pinned = Session(server, add_agent(server, skills=[early.created.agent.skills[0].to_dict()]))
    ok(server.http.delete(f"/v1/skills/{skill['skill_id']}"))
    server.kill()
    server = bottega.serve()

    for session, body in [(early, "FIRST"), (late, "SECOND"), (pinned, "FIRST")]:
        session.server = server
        shown, changed = session.run(
            model, read("skills/demo/SKILL.md"), bash("touch skills/demo/x")
        )
        assert body in shown
        assert "Read-only" in changed


def test_two_attached_skills_of_one_name_are_both_there(server, model):
    skills = [server.add_skill(body="ONE"), server.add_skill(body="TWO")]
    session = Session(server, add_agent(server, skills=skills))

    assert session.run(model, bash("tail -qn1 skills/demo/SKILL.md skills/demo-2/SKILL.md")) == [
        "ONE\nTWO\n"
    ]
    assert "/workspace/skills/demo-2/SKILL.md" in model.system()


def test_files_are_copied_in_read_only_and_can_come_and_go(server, model):
    original = server.add_file("a.txt", b"A")
    session = Session(server, resources=[{"type": "file", "file_id": original}])
    [first] = session.created.resources
    ok(server.http.delete(f"/v1/files/{original}"))
    look = "cd /mnt/session/uploads; grep -r . | sort"
    assert session.run(model, bash(look), bash("touch x"))[0] == f"{original}:A\n"
    assert "Read-only" in model.results()[-1]

    second = {
        "type": "file",
        "file_id": server.add_file("b.txt", b"B"),
        "mount_path": "/deep/b.txt",
    }
    added = session.api.resources.add(session.id, **second)
    session.api.resources.delete(first.id, session_id=session.id)

    assert first.file_id != original
    assert [one.id for one in session.api.resources.list(session.id)] == [added.id]
    assert session.run(model, bash(look)) == ["deep/b.txt:B\n"]
    for path in ["/deep/b.txt", "/deep", "../../etc/passwd", "/"]:
        assert "mount_path" in refusal(
            server.http.post(f"{session.path}/resources", json={**second, "mount_path": path})
        )


def test_a_file_in_a_message_reaches_the_model_as_its_content(server, model):
    source = {"type": "file", "file_id": server.add_file("a.txt", b"FILE-TEXT")}
    model.play("Read.")
    events = Session(server).turn(
        {"type": "user.message", "content": [{"type": "document", "source": source}]},
        {"type": "system.message", "content": [text("NEW-RULE")]},
    )

    assert events[0].content[0].source.to_dict() == source
    assert "FILE-TEXT" in model.heard() and "NEW-RULE" in model.system()


def test_a_changed_output_replaces_itself_and_a_link_is_not_followed(bottega, server, model):
    session = Session(server)
    session.run(
        model, bash(f"cd $OUTPUT_DIR; mkdir in; echo 1 >in/a; echo 1 >b; ln -s {bottega.config} c")
    )
    session.run(model, bash("echo 22 >b"))

    assert session.files() == {"a": b"1\n", "b": b"22\n"}
    assert len(ok(server.http.get("/v1/files"))["data"]) == 2


@pytest.mark.sdk
def test_a_session_is_updated_archived_and_deleted(bottega, server, model):
    model.play([bash("echo 1 > $OUTPUT_DIR/a")], "Done.")
    session = Session(server, initial_events=[message("Go.")], metadata={"a": "1"})
    assert session.created.status == "running"
    session.wait()
    updated = session.api.update(session.id, title="Renamed", agent={"tools": [LOOKUP]})
    assert (updated.title, updated.metadata, updated.agent.tools[0].name) == (
        "Renamed",
        {"a": "1"},
        "lookup",
    )

    assert session.api.archive(session.id).status == "terminated"
    assert list(session.api.list()) == []
    assert [one.id for one in session.api.list(include_archived=True)] == [session.id]
    with pytest.raises(anthropic.ConflictError, match="archived"):
        session.send("More.")

    with session.stream() as stream:
        session.api.delete(session.id)
        assert kinds(stream) == ["session.deleted"]
    refusal(server.http.get(session.path), 404)
    assert ok(server.http.get("/v1/files"))["data"] == []
    assert not session.folder(bottega).exists()


def test_sessions_are_filtered_and_paged_both_ways(server):
    agent = add_agent(server)
    ids = [Session(server, agent).id for _ in range(3)]
    Session(server)

    def page(**query):
        found = ok(
            server.http.get("/v1/sessions", params={"agent_id": agent.id, "limit": 2, **query})
        )
        return [session["id"] for session in found["data"]], found

    first, found = page(order="asc")
    rest, found = page(order="asc", page=found["next_page"])
    assert (first + rest, found["next_page"]) == (ids, None)
    assert page(order="asc", page=found["prev_page"])[0] == first
    assert page()[0] == ids[:0:-1]
    assert page(**{"statuses[]": "running"})[0] == []


def test_a_session_works_on_an_openai_style_service(bottega, model):
    session = Session(bottega.serve(BOTTEGA_MODEL_API="openai"))
    model.play([bash("echo one")], [bash("echo two")], "Done.")
    session.turn()

    results = [one["content"] for one in model.requests[-1]["messages"] if one["role"] == "tool"]
    assert results == ["one\n", "two\n"]
