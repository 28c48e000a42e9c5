import assert from "node:assert/strict";
import { test } from "node:test";
import { call, client, heard, play, uploadFile, uploadSkill } from "./support.ts";

const { agents, environments, sessions } = client.beta;
type Sent = Parameters<typeof sessions.events.send>[1]["events"];
const go: Sent = [{ type: "user.message", content: [{ type: "text", text: "Go." }] }];

/** Sends events, and gives what is streamed until the session is idle. */
async function turn(id: string, events: Sent) {
  const stream = await sessions.events.stream(id);
  await sessions.events.send(id, { events });
  const streamed = [];
  for await (const event of stream) {
    streamed.push(event);
    if (event.type === "session.status_idle") return { streamed, stop: event.stop_reason };
  }
  assert.fail("the stream ended early");
}

test("a skill's script runs once it is confirmed, and its file is downloaded", async () => {
  const agent = await agents.create({
    name: "shouter",
    model: "scripted",
    skills: [{ type: "custom", skill_id: (await uploadSkill()).id }],
    tools: [
      {
        type: "agent_toolset_20260401",
        configs: [{ name: "bash", permission_policy: { type: "always_ask" } }],
      },
    ],
  });
  const { id } = await sessions.create({
    agent: agent.id,
    environment_id: (await environments.create({ name: "plain" })).id,
    resources: [
      { type: "file", file_id: await uploadFile(), mount_path: "/quiet.txt" },
      { type: "github_repository", url: "https://github.com/acme/tools" },
    ],
  });
  await play(
    [call("read", { file_path: "/workspace/skills/shout/SKILL.md" })],
    [call("bash", { command: "skills/shout/scripts/shout /mnt/session/uploads/quiet.txt" })],
    "Here it is.",
  );

  const { stop } = await turn(id, go);
  assert.ok(stop.type === "requires_action");
  const allowed = stop.event_ids.map(
    (tool_use_id) => ({ type: "user.tool_confirmation", tool_use_id, result: "allow" }) as const,
  );
  assert.equal((await turn(id, allowed)).stop.type, "end_turn");

  assert.match(await heard(), /tools\/\.claude\/skills\/deploy\/SKILL\.md.*BODY-OF-SKILL/);
  assert.doesNotMatch(await heard(), /SCRIPT-SOURCE/);
  const output = (await client.beta.files.list({ scope_id: id })).data.find(
    (file) => file.downloadable,
  );
  assert.ok(output);
  assert.equal(await (await client.files.download(output.id)).text(), "HELLO\n");
  assert.equal((await sessions.archive(id)).status, "terminated");
  assert.equal((await sessions.delete(id)).type, "session_deleted");
});

test("a coordinator's thread calls a custom tool", async () => {
  const lookup = {
    type: "custom",
    name: "lookup",
    description: "Looks up.",
    input_schema: { type: "object" },
  } as const;
  const member = await agents.create({ name: "member", model: "scripted" });
  assert.equal((await agents.update(member.id, { version: 1, tools: [lookup] })).version, 2);
  const lead = await agents.create({
    name: "lead",
    model: "scripted",
    multiagent: { type: "coordinator", agents: [member.id] },
  });
  const { id } = await sessions.create({
    agent: lead.id,
    environment_id: (await environments.create({ name: "plain" })).id,
  });
  await play(
    [call("send_to_agent", { agent: "member", message: "Look." })],
    [call("lookup", {})],
    "FOUND",
    "Done.",
  );

  const asked = (await turn(id, go)).streamed.find(
    (event) => event.type === "agent.custom_tool_use",
  );
  assert.ok(asked?.session_thread_id);
  await turn(id, [{ type: "user.custom_tool_result", custom_tool_use_id: asked.id }]);

  assert.match(await heard(), /FOUND/);
  assert.deepEqual(
    (await sessions.threads.list(id)).data.map((thread) => thread.status),
    ["idle", "idle"],
  );
});
