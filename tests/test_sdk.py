"""Skills, Files and Messages through the official SDKs, unmodified and validating strictly."""

import io
import subprocess
import zipfile

import anthropic
import pytest
from anthropic.lib import files_from_dir

from support.messages import request
from support.model import shell, text, view
from support.program import IS_OLDEST_SDK, KEY, ROOT, manifest, skill_files, write_files

# An upload carries no modes, so only the first line can make this run.
SCRIPT = '#!/bin/sh\n# SCRIPT-SOURCE\ntr a-z A-Z < "$1" > "$OUTPUT_DIR/loud.txt"\necho shouted\n'
SHOUT = skill_files("shout", body="BODY-OF-SKILL", extra={"scripts/shout": SCRIPT})


def current(server):
    """The part of the client that the SDK's own documentation uses for skills and files."""
    return server.sdk.beta if IS_OLDEST_SDK else server.sdk


@pytest.mark.sdk
@pytest.mark.parametrize("api", ["anthropic", "openai"])
@pytest.mark.parametrize("streamed", [False, True])
def test_a_skills_script_makes_a_file_that_is_downloaded(bottega, model, api, streamed):
    client = current(bottega.serve(BOTTEGA_MODEL_API=api))
    folder = write_files(bottega.project, SHOUT) / "shout"
    skill = client.skills.create(files=files_from_dir(folder))
    upload = client.files.upload(file=("quiet.txt", b"hello\n", "text/plain"))
    model.play(
        [text("Let me look."), view("/skills/shout/SKILL.md")],
        [shell('/skills/shout/scripts/shout "$INPUT_DIR/quiet.txt"')],
        "Here it is.",
    )
    content = [text("Shout this."), {"type": "container_upload", "file_id": upload.id}]
    asked = request(content, [{"type": "custom", "skill_id": skill.id, "version": "latest"}])
    if IS_OLDEST_SDK:
        asked["betas"] = ["code-execution-2025-08-25", "skills-2025-10-02", "files-api-2025-04-14"]

    if streamed:
        with client.messages.stream(**asked) as stream:
            assert "".join(stream.text_stream) == "Let me look.Here it is."
            message = stream.get_final_message()
    else:
        message = client.messages.create(**asked)

    assert [block.type for block in message.content] == [
        "text",
        "server_tool_use",
        "text_editor_code_execution_tool_result",
        "server_tool_use",
        "bash_code_execution_tool_result",
        "text",
    ]
    use, result = message.content[3:5]
    assert use.id == result.tool_use_id and use.id.startswith("srvtoolu_")
    assert (result.content.stdout, result.content.return_code) == ("shouted\n", 0)
    (output,) = result.content.content
    assert client.files.download(output.file_id).read() == b"HELLO\n"
    assert client.files.retrieve_metadata(output.file_id).filename == "loud.txt"
    assert (message.stop_reason, message.usage.output_tokens) == ("end_turn", 15)
    latest = skill.latest_version if IS_OLDEST_SDK else skill.latest_version_id
    assert [(s.skill_id, s.version) for s in message.container.skills] == [(skill.id, latest)]

    # The three levels of disclosure, from what the model received.
    assert "Use for shout tasks." in model.system(0) and "/workspace/quiet.txt" in model.heard(0)
    assert ["BODY-OF-SKILL" in model.heard(index) for index in range(3)] == [False, True, True]
    assert "SCRIPT-SOURCE" not in model.heard()

    # The SDK's own objects, replayed.
    model.play("You are welcome.")
    asked["messages"] += [
        {"role": "assistant", "content": message.content},
        {"role": "user", "content": "Thanks."},
    ]
    again = client.messages.create(**{**asked, "container": message.container.id})
    assert again.container.id == message.container.id
    assert "BODY-OF-SKILL" in model.heard()


@pytest.mark.sdk
def test_skills_and_versions_are_listed_downloaded_and_deleted(server, tmp_path):
    skills = current(server).skills
    archive = tmp_path / "any-name.zip"
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in SHOUT.items():
            zipped.writestr(name, content)
    ids = [skills.create(files=[form]).id for form in (archive, archive.read_bytes())]
    ids.append(skills.create(files=list(SHOUT.items())).id)
    assert [skill.id for skill in skills.list(limit=2, source="custom")] == ids[::-1]

    version = skills.versions.create(ids[0], files=list(skill_files("shout", body="Two").items()))
    name = version.version if IS_OLDEST_SDK else version.id
    assert skills.versions.retrieve(name, skill_id=ids[0]).id == version.id
    listed = list(skills.versions.list(ids[0], limit=1))
    assert len(listed) == 2 and listed[-1 if IS_OLDEST_SDK else 0].id == version.id
    download = server.sdk.beta.skills.versions.download(name, skill_id=ids[0]).read()
    assert zipfile.ZipFile(io.BytesIO(download)).read("shout/SKILL.md").endswith(b"Two\n")

    assert skills.versions.delete(name, skill_id=ids[0]).type == "skill_version_deleted"
    if IS_OLDEST_SDK:
        skills.versions.delete(listed[0].version, skill_id=ids[0])
    assert skills.delete(ids[0]).id == ids[0]
    with pytest.raises(anthropic.NotFoundError):
        skills.retrieve(ids[0])


@pytest.mark.sdk
def test_files_models_and_plain_messages(server, model):
    client = current(server)
    ids = [client.files.upload(file=(f"{n}.csv", b"a,b\n", "text/csv")).id for n in range(3)]
    assert [file.id for file in client.files.list(limit=2)] == ids[::-1]
    with pytest.raises(anthropic.BadRequestError, match="file_not_downloadable"):
        client.files.download(ids[0])
    assert client.files.delete(ids[0]).id == ids[0]
    assert [found.id for found in server.sdk.models.list(limit=1)] == ["scripted", "scripted-2"]

    asked = {"model": "scripted", "messages": [{"role": "user", "content": "Hello."}]}
    model.play("One.", "Two.")
    assert server.sdk.messages.create(max_tokens=9, **asked).content[0].text == "One."
    with server.sdk.messages.stream(max_tokens=9, **asked) as stream:
        assert stream.get_final_text() == "Two."
    assert server.sdk.messages.count_tokens(**asked).input_tokens > 0
    with pytest.raises(anthropic.AuthenticationError):
        server.sdk_as("wrong").models.list()


@pytest.mark.parametrize("suite", sorted(p.name for p in ROOT.glob("tests/typescript/*.test.ts")))
def test_the_typescript_sdk(bottega, github, server, model, suite):
    github.commit("acme/tools", {".claude/skills/deploy/SKILL.md": manifest("deploy")})
    variables = {"BOTTEGA_URL": server.url, "BOTTEGA_API_KEY": KEY, "MODEL_URL": model.url}
    finished = subprocess.run(
        ["node", "--import", "tsx", "--test", suite],
        cwd=ROOT / "tests/typescript",
        env={"PATH": bottega.environment["PATH"], **variables},
        capture_output=True,
        text=True,
        timeout=180,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    assert model.requests
