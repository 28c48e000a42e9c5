// The lists of sessions and of agents.

import { get } from "./api.js";
import { count, h, number, time } from "./dom.js";
import { badge, empty, heading, pagedTable, snippet } from "./widgets.js";

const PAGE_SIZE = 50;
const NAMED_SKILLS = 12;

export function statusBadge(status) {
  const known = {
    running: ["Running", "good"],
    rescheduling: ["Retrying", "warn"],
    waiting: ["Needs you", "warn"],
    terminated: ["Ended"],
  };
  return badge(...(known[status] ?? ["Idle"]));
}

export async function sessionsPage({ query }) {
  const row = ({ id, title, agent, status, usage, updated_at }) => [
    h("a", { href: `#/sessions/${id}` }, title || id),
    agent.name,
    statusBadge(status),
    number((usage.input_tokens ?? 0) + (usage.output_tokens ?? 0)),
    time(updated_at),
  ];
  const load = async (page) => {
    const { data, next_page } = await get("/v1/sessions", {
      limit: PAGE_SIZE,
      page,
      agent_id: query.agent,
    });
    return { rows: data.map(row), next: next_page };
  };
  const start = () => h("a.button.primary", { href: "#/try" }, "Start a chat");
  const none = empty(
    "No sessions yet",
    "Your chats show here, beside the sessions that the workspace's keys start.",
    start(),
  );
  return [
    heading(
      "Sessions",
      query.agent ? "Those of one agent." : "What agents are doing, and have done.",
      start(),
    ),
    await pagedTable(
      "Sessions",
      ["Session", "Agent", "Status", "Tokens", "Last active"],
      load,
      none,
    ),
  ];
}

export async function agentsPage() {
  const names = new Map();
  const nameOf = (id) => {
    if (!names.has(id))
      names.set(
        id,
        get(`/v1/skills/${id}/versions/latest`).then(
          ({ name }) => name,
          () => null,
        ),
      );
    return names.get(id);
  };
  const skill = async ({ skill_id, version }) => {
    const name = await nameOf(skill_id);
    if (!name) return badge("A missing skill", "bad");
    return h(
      "a.badge.plain",
      { href: `#/skills/${skill_id}` },
      name,
      version !== "latest" && " (pinned)",
    );
  };
  const row = async ({ id, name, description, model, version, skills }) => [
    [h("strong", name), h("small.below", description)],
    h("code", model.id),
    h(
      "div.row",
      await Promise.all(skills.slice(0, NAMED_SKILLS).map(skill)),
      skills.length > NAMED_SKILLS && h("small", `${count(skills.length, "skill")} in all`),
      !skills.length && h("small", "None attached"),
    ),
    String(version),
    h("a", { href: `#/sessions?agent=${id}` }, "Sessions"),
  ];
  const load = async (page) => {
    const { data, next_page } = await get("/v1/agents", { limit: PAGE_SIZE, page });
    return { rows: await Promise.all(data.map(row)), next: next_page };
  };
  const example =
    'client.beta.agents.create(\n    name="Analyst",\n    model=MODEL,\n    skills=[{"type": "anthropic", "skill_id": "xlsx"}],\n)';
  const none = empty(
    "No agents yet",
    ["Make one with an SDK, or keep them in files and run ", h("code", "bottega apply"), "."],
    snippet("Python", example),
  );
  return [
    heading("Agents", "A model, a prompt and skills, shared by the workspace."),
    await pagedTable("Agents", ["Agent", "Model", "Skills", "Version", "Activity"], load, none),
  ];
}
