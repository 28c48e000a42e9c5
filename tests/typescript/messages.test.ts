import assert from "node:assert/strict";
import { test } from "node:test";
import Anthropic from "@anthropic-ai/sdk";
import { call, client, heard, play, uploadFile, uploadSkill } from "./support.ts";

for (const streamed of [false, true]) {
  test(`a skill's script makes a file, ${streamed ? "streamed" : "in one piece"}`, async () => {
    const skill = await uploadSkill();
    await play(
      [call("text_editor_code_execution", { command: "view", path: "/skills/shout/SKILL.md" })],
      [call("bash_code_execution", { command: "/skills/shout/scripts/shout quiet.txt" })],
      "Here it is.",
    );
    const asked: Anthropic.MessageCreateParamsNonStreaming = {
      model: "scripted",
      max_tokens: 100,
      container: { skills: [{ type: "custom", skill_id: skill.id }] },
      tools: [{ type: "code_execution_20250825", name: "code_execution" }],
      messages: [
        { role: "user", content: [{ type: "container_upload", file_id: await uploadFile() }] },
      ],
    };
    const message = streamed
      ? await client.messages.stream(asked).finalMessage()
      : await client.messages.create(asked);

    const [, , use, result] = message.content;
    assert.ok(use?.type === "server_tool_use");
    assert.deepEqual(use.input, { command: "/skills/shout/scripts/shout quiet.txt" });
    assert.ok(result?.type === "bash_code_execution_tool_result");
    assert.ok(result.content.type === "bash_code_execution_result");
    const download = await client.files.download(result.content.content[0]?.file_id ?? "");
    assert.equal(await download.text(), "HELLO\n");
    assert.equal(message.container?.skills?.[0]?.version, skill.latest_version_id);
    assert.match(await heard(), /BODY-OF-SKILL/);
    assert.doesNotMatch(await heard(), /SCRIPT-SOURCE/);
  });
}

test("a downloaded zip uploads again as a nameless blob", async () => {
  const skill = await uploadSkill();
  const zip = await client.beta.skills.versions.download(skill.latest_version_id, {
    skill_id: skill.id,
  });
  const version = await client.skills.versions.create(skill.id, { files: [await zip.blob()] });
  assert.equal(version.name, "shout");
  await client.skills.delete(skill.id);
  await assert.rejects(client.skills.retrieve(skill.id), Anthropic.NotFoundError);
});
