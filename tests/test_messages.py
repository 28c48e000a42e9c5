"""The Messages API with containers: the loop, replay, reuse, and a failing model service."""

import base64
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.messages import TOOL, kinds, request, results, send
from support.model import blocks, call, shell, text, view
from support.program import KEY, MODEL_KEY, eventually, ok, refusal, skill_files

WEATHER = {"name": "weather", "input_schema": {"type": "object"}}
PIXEL = (
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJ"
    "AAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


def without_cache_marks(value):
    if isinstance(value, dict):
        return {k: without_cache_marks(v) for k, v in value.items() if k != "cache_control"}
    return [without_cache_marks(item) for item in value] if isinstance(value, list) else value


def events_of(response):
    assert response.status_code == 200, response.text
    return [json.loads(line[5:]) for line in response.text.splitlines() if line.startswith("data:")]


def test_a_replayed_turn_reaches_the_model_as_it_first_did(server, model):
    thinking = {"type": "thinking", "thinking": "Two at once.", "signature": "c2lnbmVk"}
    hidden = {"type": "redacted_thinking", "data": "opaque"}
    make = shell(f"echo {PIXEL} | base64 -d > dot.png; echo oops >&2; false")
    model.play([thinking, hidden, make, view("dot.png")], "A dot.", "Bye.")
    skills = [server.add_skill("zeta"), server.add_skill("alpha")]
    first = send(server, skills=skills, system="Be brief.")
    assert first["content"][:2] == [thinking, hidden]
    assert model.requests[1]["messages"][1]["content"][:2] == [thinking, hidden]
    failed, seen = model.requests[1]["messages"][2]["content"]
    assert failed["content"] == [text("[stderr]\noops\n[exit code 1]")]
    assert seen["content"][0]["source"] == {
        "type": "base64",
        "media_type": "image/png",
        "data": PIXEL,
    }
    assert "cache_control" in seen and "cache_control" in model.requests[1]["system"][-1]

    history = request()["messages"] + [{"role": "assistant", "content": first["content"]}]
    history.append({"role": "user", "content": "Thanks."})
    send(server, skills=skills[::-1], system="Be brief.", messages=history)
    live, replayed = without_cache_marks(model.requests[1:])
    assert replayed["messages"][:3] == live["messages"] and replayed["system"] == live["system"]
    assert model.system().startswith("Be brief.")
    assert model.system().index("alpha") < model.system().index("zeta")


def test_our_call_waits_for_the_clients_tool_and_runs_once(server, model):
    asked = call("weather", city="Pisa")
    model.play([shell("echo ran >> log; cat log"), asked], "Sunny.")
    first = send(server, tools=[TOOL, WEATHER])
    assert (first["stop_reason"], kinds(first)) == ("tool_use", ["server_tool_use", "tool_use"])
    answer = {"type": "tool_result", "tool_use_id": asked["id"], "content": "sun"}
    history = request()["messages"] + [{"role": "assistant", "content": first["content"]}]
    assert "no tool_result" in refusal(
        server.http.post("/v1/messages", json=request(tools=[TOOL, WEATHER], messages=history))
    )
    history.append({"role": "user", "content": [answer]})
    second = send(
        server, tools=[TOOL, WEATHER], messages=history, container=first["container"]["id"]
    )
    assert kinds(second) == ["bash_code_execution_tool_result", "text"]
    assert second["content"][0]["tool_use_id"] == first["content"][0]["id"]
    assert model.results() == ["sun", "ran\n"]


def test_a_long_turn_pauses_and_goes_on(server, model):
    model.play(*([shell("n=$((n + 1)); echo $n")] for _ in range(11)), "Counted.")
    first = send(server)
    assert first["stop_reason"] == "pause_turn"
    assert first["usage"]["server_tool_use"]["code_execution_requests"] == 10
    history = request()["messages"] + [{"role": "assistant", "content": first["content"]}]
    second = send(server, messages=history, container={"id": first["container"]["id"]})
    assert (second["stop_reason"], results(second)[0]["stdout"]) == ("end_turn", "11\n")


def test_the_editor_and_the_output_folder(server, model):
    def editor(command, **more):
        return call("text_editor_code_execution", command=command, path="notes/a.txt", **more)

    model.play(
        [editor("view"), editor("create", file_text="one\ntwo\n"), editor("paste")],
        [editor("str_replace", old_str="two", new_str="2"), call("bash_code_execution")],
        [
            shell(
                'cd "$OUTPUT_DIR"; cp /workspace/notes/a.txt .; '
                "mkdir d; touch d/b; ln -s /etc/passwd"
            )
        ],
        [shell('ls -A "$OUTPUT_DIR"'), call("no_such_tool")],
        "Done.",
    )
    message = send(server, tools=[{**TOOL, "type": "code_execution_20260521"}])
    missing, created, unknown, replaced, empty, copied, fresh = results(message)
    assert (missing["error_code"], created["is_file_update"]) == ("file_not_found", False)
    assert unknown["error_code"] == empty["error_code"] == "invalid_tool_input"
    assert replaced["lines"] == ["-two", "+2"]
    (output,) = copied["content"]
    assert server.http.get(f"/v1/files/{output['file_id']}/content").text == "one\n2\n"
    assert (fresh["stdout"], fresh["content"]) == ("", [])
    assert "no_such_tool" in model.results()[-1] and "tool_use" not in kinds(message)


def test_a_sandbox_sees_nothing_of_the_server_or_of_other_containers(bottega, server, model):
    probe = f"""
        env; cat /proc/[0-9]*/environ; ls -A /workspace /skills; cat {bottega.config}
        ls {bottega.data} && echo SAW-DATA
        touch /skills/demo/new && echo WROTE-SKILL
        (echo > /dev/tcp/127.0.0.1/{model.server.server_port}) && echo CONNECTED
    """
    model.play([shell("touch private-note")], "Done.", [shell(probe)], "Done.")
    send(server, skills=[server.add_skill("unattached")])
    (result,) = results(send(server, skills=[server.add_skill()]))
    assert "demo" in result["stdout"]
    for secret in (KEY, MODEL_KEY, "private-note", "unattached", "SAW-DATA", "WROTE", "CONNECTED"):
        assert secret not in result["stdout"]


def test_limits_end_a_command_and_not_the_turn(bottega, model):
    bottega.configure("[sandbox]\ncommand_seconds = 1\noutput_bytes = 1000")
    model.play([shell("sleep 600"), shell("seq 100000")], "Done.")
    slow, long = results(send(bottega.serve()))
    assert slow["error_code"] == "execution_time_exceeded"
    assert len(long["stdout"]) < 1500 and long["stdout"].endswith("100000\n")


def test_a_container_outlives_the_server_and_keeps_its_version(bottega, server, model):
    skill = server.add_skill(body="First")
    uploads = [server.add_file("data.csv", content) for content in (b"1", b"2")]
    content = [{"type": "container_upload", "file_id": file} for file in uploads]
    show = [shell("tail -1 /skills/demo/SKILL.md; cat data.csv data-2.csv")]
    model.play([shell("printf edited > data.csv")], "Done.", *[show, "Done."] * 3)
    container = send(server, content, [skill])["container"]
    ok(server.upload(skill_files(body="Second"), f"/v1/skills/{skill['skill_id']}/versions"))
    server.kill()

    server = bottega.serve()
    for skills, body in ((None, "First"), ([skill], "Second"), (container["skills"], "First")):
        message = send(server, content, container={"id": container["id"], "skills": skills})
        assert results(message)[0]["stdout"] == f"{body}\nedited2"


def test_an_expired_container_is_refused_and_removed(bottega, model):
    bottega.configure("[limits]\ncontainer_seconds = 1\nidle_seconds = 1")
    server = bottega.serve()
    model.play([shell("mkdir -p a/b; chmod 0 a")], "Done.")
    container = send(server)["container"]["id"]
    eventually(lambda: not (bottega.data / "containers" / container).exists())
    response = server.http.post("/v1/messages", json=request(container=container))
    assert container in refusal(response, 404)


def test_requests_to_one_container_take_turns(server, model):
    model.play("Made.")
    container = send(server)["container"]["id"]
    model.play(*[[shell("echo in >> log; sleep 0.2; echo out >> log; cat log")], "Done."] * 2)
    with ThreadPoolExecutor() as pool:
        replies = pool.map(lambda _: send(server, container=container), range(2))
    assert max(results(reply)[0]["stdout"] for reply in replies) == "in\nout\nin\nout\n"


def test_twenty_skills_are_taken_and_two_may_share_a_name(server, model):
    skills = [server.add_skill(body=f"Number {number}") for number in range(21)]
    assert "21" in refusal(server.http.post("/v1/messages", json=request(skills=skills)))
    model.play([shell("cat /skills/*/SKILL.md | grep -c Number")], "Done.")
    assert results(send(server, skills=skills[:20]))[0]["stdout"] == "20\n"
    assert "/skills/demo-20/SKILL.md" in model.system()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tools": [], "skills": [{"type": "custom", "skill_id": "skill_1"}]}, "code execution"),
        ({"skills": [{"type": "custom", "skill_id": "skill_1"}]}, "skill_1"),
        ({"skills": [{"type": "custom"}]}, "container.skills[0]"),
        ({"tools": [TOOL, {**WEATHER, "allowed_callers": [TOOL["type"]]}]}, "programmatic"),
        ({"tools": [{**TOOL, "type": "code_execution_20250522"}]}, "code_execution_20250522"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "user", "content": [7]}]}, "messages[0].content"),
        ({"max_tokens": None}, "max_tokens"),
    ],
)
def test_a_bad_request_names_its_fault(server, change, cause):
    assert cause in refusal(server.http.post("/v1/messages", json=request(**change)))


def test_a_plain_request_passes_through_with_our_files_and_the_operators_key(server, model):
    image = server.add_file("dot", base64.b64decode(PIXEL))
    notes = server.add_file("notes.txt", "Caffè".encode("utf-16"))
    novel = {"type": "yet_to_come", "data": [1]}
    content = [
        novel,
        {"type": "image", "source": {"type": "file", "file_id": image}},
        {"type": "document", "source": {"type": "file", "file_id": notes}},
    ]
    asked = {"model": "m", "max_tokens": 5, "novelty": 1.5}
    asked["messages"] = [{"role": "user", "content": content}]
    model.play([novel, text("Fine.")])
    headers = {"anthropic-beta": "files-api-2025-04-14,new-thing"}
    assert ok(server.http.post("/v1/messages", json=asked, headers=headers))["content"][0] == novel
    heard = model.requests[0]
    assert {**heard, "messages": None} == {**asked, "messages": None}
    kept, picture, document = blocks(heard["messages"][0])
    assert (kept, picture["source"]["data"], document["source"]["data"]) == (novel, PIXEL, "Caffè")
    sent = model.headers[0]
    assert (sent["x-api-key"], sent["anthropic-beta"]) == (MODEL_KEY, "new-thing")
    assert KEY not in str(sent)


def test_counting_includes_the_catalog_and_makes_no_container(bottega, server, model):
    ok(server.http.post("/v1/messages/count_tokens", json=request(skills=[server.add_skill()])))
    assert "Use for demo tasks." in model.system()
    assert not (bottega.data / "containers").exists()


def test_routes_and_the_replacement_name(bottega, model):
    bottega.configure(
        f'[[route]]\nname = "local-*"\nurl = "{model.url}/v1/"\napi = "openai"\nmodel = "served"'
    )
    server = bottega.serve(BOTTEGA_MODEL="replacement")
    model.play("One.", "Two.")
    send(server, model="local-7b")
    send(server, model="anything")
    assert [heard["model"] for heard in model.requests] == ["served", "replacement"]
    assert MODEL_KEY not in str(model.headers[0])


def test_a_busy_or_broken_model_is_asked_again(server, model):
    busy = {"status": 429, "headers": {"retry-after": "0"}}
    model.play(busy, {"content": [text("Half of it")], "break_after": 3}, "Whole.")
    assert send(server)["content"] == [text("Whole.")]

    model.play({"status": 429, "headers": {"retry-after": "3600"}})
    response = server.http.post("/v1/messages", json=request(stream=True))
    assert (response.status_code, response.headers["retry-after"]) == (429, "3600")

    model.play({"content": [text("Half of it")], "break_after": 3})
    response = server.http.post("/v1/messages", json=request(stream=True))
    last = events_of(response)[-1]
    assert last["type"] == "error" and "broke off" in last["error"]["message"]
    assert last["request_id"] == response.headers["request-id"]


def test_a_failure_is_final_once_tools_ran_or_the_operators_key_is_wrong(server, model):
    model.play({"status": 401, "error": f"bad key {MODEL_KEY}"})
    response = server.http.post("/v1/messages", json=request())
    assert "BOTTEGA_MODEL_KEY" in refusal(response, 502)
    assert MODEL_KEY not in response.text + server.log()
    model.play([shell("true")], {"status": 529, "headers": {"retry-after": "3600"}})
    after = server.http.post("/v1/messages", json=request())
    assert response.headers["x-should-retry"] == after.headers["x-should-retry"] == "false"


def test_a_client_that_leaves_ends_the_command(bottega, server, model):
    model.play("Made.", [shell("touch started; sleep 600; touch finished")])
    container = send(server)["container"]["id"]
    with server.http.stream("POST", "/v1/messages", json=request(container=container, stream=True)):
        eventually(lambda: list(bottega.data.rglob("started")))
    model.play([shell("ls; pgrep sleep")], "Done.")
    assert results(send(server, container=container))[0]["stdout"] == "started\n"


def test_without_a_sandbox_nothing_runs_and_the_log_has_the_remedy(bottega, model):
    bottega.configure('bubblewrap = "/nonexistent"')
    server = bottega.serve()
    model.play([shell("echo ran")], "Sorry.")
    assert results(send(server))[0]["error_code"] == "unavailable"
    assert "install bubblewrap" in server.log()


def test_a_lost_skill_fails_a_stream_before_it_begins(bottega, server, model):
    skill = server.add_skill()
    for blob in (bottega.data / "blobs").rglob("blob_*"):
        blob.write_bytes(b"damaged")
    model.play({"content": [text("Seen.")], "optional": True})
    refusal(server.http.post("/v1/messages", json=request(skills=[skill], stream=True)), 500)


def test_a_small_model_that_repeats_a_call_is_made_to_answer(bottega, model):
    server = bottega.serve(BOTTEGA_SMALL_MODEL="1")
    model.play([shell("echo again")], [shell("echo again")], [shell("echo again")], "Done.")
    assert send(server, skills=[server.add_skill()])["stop_reason"] == "end_turn"
    assert "- /skills/demo/SKILL.md: " in model.heard(0) and "<skill" not in model.heard(0)
    offers = [(len(asked.get("tools", [])), asked.get("tool_choice")) for asked in model.requests]
    assert offers == [(1, None), (1, None), (1, {"type": "none"}), (0, None)]
