"""Sessions going on after trouble: a failing model, limits, compaction and restarts."""

import pytest

from support.model import call, text, words
from support.program import eventually
from support.sessions import (
    LOOKUP,
    REQUEST,
    Session,
    add_agent,
    answer,
    bash,
    kinds,
    only,
    read,
    until_idle,
)

TOO_LONG = {"status": 400, "error": "prompt is too long: 250000 tokens"}


def test_a_model_that_fails_is_tried_again_and_the_session_outlives_it(server, model):
    session = Session(server)
    model.play({"status": 429, "headers": {"retry-after": "0"}}, "Recovered.")
    events = session.turn()
    assert [kind for kind in kinds(events) if "status" in kind or "error" in kind] == [
        "session.status_running", "session.error", "session.status_rescheduled",
        "session.status_running", "session.status_idle",
    ]  # fmt: skip
    assert only(events, "session.error")[0].error.type == "model_rate_limited_error"

    image = {
        "type": "image",
        "source": {"type": "base64", "media_type": "image/png", "data": "QkFE"},
    }
    model.play({"status": 400, "error": "bad image"}, "Fine.")
    events = session.turn({"type": "user.message", "content": [image]})
    assert "bad image" in only(events, "session.error")[0].error.message
    assert events[-1].stop_reason.type == "retries_exhausted"
    assert session.turn()[-1].stop_reason.type == "end_turn"
    assert "QkFE" not in model.heard()


def test_a_turn_stops_at_its_limit_and_a_broken_off_call_never_runs(bottega, model):
    bottega.configure("[limits]\nturn_steps = 2")
    session = Session(bottega.serve())
    model.play([bash("true")], [bash("true")])
    [error] = only(session.turn(), "session.error")
    assert error.error.type == "tool_use_limit_reached_error"
    assert "limits.turn_steps" in error.error.message

    model.play({"content": [bash("touch half")], "stop_reason": "max_tokens"})
    assert "agent.tool_use" not in kinds(session.turn())
    assert session.run(model, bash("ls")) == ["(no output)"]


@pytest.mark.parametrize("is_refused", [False, True])
def test_compaction_keeps_the_skills_in_use(bottega, model, is_refused):
    server = bottega.serve()
    skills = [
        server.add_skill("used", body="USED-BODY"),
        server.add_skill("used-not", body="OTHER"),
    ]
    session = Session(server, add_agent(server, skills=skills))
    filling = [[bash("echo LONG-OUTPUT")]]
    filling.append(
        TOO_LONG if is_refused else {"content": [bash(":")], "usage": {"input_tokens": 170_000}}
    )
    model.play(
        [read("skills/used/SKILL.md")], *filling, "SUMMARY-ONE", *filling, "SUMMARY-TWO", "Done."
    )
    events = session.turn("THE-TASK")

    assert len(only(events, "agent.thread_context_compacted")) == 2
    assert "LONG-OUTPUT" in model.heard(-2)
    [kept] = model.requests[-1]["messages"]
    assert all(part in words(kept) for part in ["SUMMARY-TWO", "USED-BODY", "THE-TASK"])
    assert not any(part in words(kept) for part in ["LONG-OUTPUT", "OTHER"])


def test_a_message_that_can_never_fit_fails_and_the_next_one_works(server, model):
    session = Session(server)
    model.play(TOO_LONG)
    assert (
        only(session.turn("HUGE"), "session.error")[0].error.type
        == "compaction_limit_reached_error"
    )

    model.play(TOO_LONG, "SUMMARY", "Done.")
    assert session.turn("Small.")[-1].stop_reason.type == "end_turn"
    assert "HUGE" not in model.heard()


def test_an_idle_sandbox_is_released_and_its_workspace_comes_back(bottega, model):
    bottega.configure("[limits]\nidle_seconds = 1")
    server = bottega.serve()
    session = Session(server)
    with session.stream() as stream:
        session.run(model, bash("echo kept > file; export SHELL_STATE=1"))
        eventually(lambda: not list(server.descendants()))
        assert session.run(model, bash("cat file; echo $SHELL_STATE")) == ["kept\n\n"]
        assert until_idle(stream) + until_idle(stream) == session.events()


def test_after_a_crash_a_cut_off_command_is_reported_and_not_run_again(bottega, model):
    session = Session(bottega.serve())
    model.play([bash("echo once >> log; sleep 600")])
    session.send("Go.")
    eventually((session.folder(bottega) / "workspace/log").exists)
    before = session.events()
    session.server.kill()
    model.play([bash("cat log")], "Done.")
    session.server = bottega.serve()
    session.wait()

    cut_off, log = model.results()
    assert "was not run again" in cut_off
    assert log == "once\n"
    assert session.events()[: len(before)] == before


def test_after_a_restart_a_request_is_made_again_and_a_wait_goes_on(bottega, model):
    server = bottega.serve()
    waiting, asking = Session(server, add_agent(server, tools=[LOOKUP])), Session(server)
    model.play([call("lookup")], {"content": [text("Lost.")], "hold": True})
    [custom] = only(waiting.turn(), "agent.custom_tool_use")
    asking.send("Go.")
    assert model.holding.wait(60)
    server.process.terminate()
    assert server.process.wait() == 0
    model.play("Found.", "Thanks.")
    waiting.server = asking.server = bottega.serve()
    asking.wait()

    assert model.requests[2] == model.requests[1]
    assert [event.is_error for event in only(asking.events(), REQUEST[1])] == [True, False]
    assert waiting.turn(answer(custom, "Late."))[-1].stop_reason.type == "end_turn"
    assert model.results() == ["Late."]
