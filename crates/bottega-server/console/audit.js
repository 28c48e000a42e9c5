// The audit log.

import { CONSOLE, get } from "./api.js";
import { fill, h, time } from "./dom.js";
import { empty, field, heading, pagedTable, problem, remember, select } from "./widgets.js";

export async function auditPage({ query, signal }) {
  const { users, keys, workspaces } = await get(`${CONSOLE}/organization`);
  const actors = Object.fromEntries([
    ["operator", "The operator"],
    ...users.map(({ id, name }) => [id, name]),
    ...keys.filter((key) => !key.user_id).map(({ id, name }) => [id, `Key ${name}`]),
  ]);
  const names = new Map([...users, ...keys, ...workspaces].map(({ id, name }) => [id, name]));
  const [results, seenTypes] = [h("div"), h("datalist", { id: "activity-types" })];
  const types = new Set();

  function row({ id, type, created_at, organization_id, workspace_id, actor, ...details }) {
    const who = actor.user_id ?? actor.api_key_id ?? "operator";
    if (!types.has(type)) seenTypes.append(h("option", { value: type }));
    types.add(type);
    const brief = (value) => String(value).replace(/^([0-9a-f]{12})[0-9a-f]{52}$/, "$1…");
    const detail = ([name, value]) => [
      h("dt", name),
      h(
        "dd",
        { title: value },
        names.get(value) ?? brief(typeof value === "object" ? JSON.stringify(value) : value),
      ),
    ];
    return [
      time(created_at),
      h("code", type),
      [
        actors[who] ?? who,
        h("small.below", [names.get(workspace_id), actor.ip_address].filter(Boolean).join(" · ")),
      ],
      h("dl.facts.fine", Object.entries(details).map(detail)),
    ];
  }

  let latest;
  async function load() {
    const wanted = Object.fromEntries(new FormData(filters));
    latest = wanted;
    const page = async (after_id) => {
      const { data, has_more, last_id } = await get("/v1/compliance/activities", {
        "activity_types[]": wanted.type.trim(),
        "actor_ids[]": wanted.actor,
        "created_at.gte": wanted.from && new Date(`${wanted.from}T00:00`).toISOString(),
        "created_at.lte": wanted.until && new Date(`${wanted.until}T23:59:59.999`).toISOString(),
        limit: 50,
        after_id,
      });
      return { rows: data.map(row), next: has_more && last_id };
    };
    const none = empty(
      "No entry matches",
      "Widen the dates, or clear a filter. An event's name must be whole.",
    );
    const shown = await pagedTable("Audit log", ["When", "Event", "Who", "Details"], page, none);
    if (latest !== wanted || signal.aborted) return;
    remember(wanted);
    fill(results, shown);
  }

  const reload = (event) => {
    event.preventDefault();
    load().catch((error) => fill(results, problem(error.message)));
  };
  const filters = h(
    "form.filters",
    { oninput: reload, onsubmit: reload },
    field(
      "Event",
      h("input", {
        name: "type",
        type: "search",
        list: seenTypes.id,
        value: query.type,
        placeholder: "skill_read",
      }),
    ),
    field("Who", select({ name: "actor" }, { "": "Anyone", ...actors }, query.actor)),
    field("From", h("input", { name: "from", type: "date", value: query.from })),
    field("Until", h("input", { name: "until", type: "date", value: query.until })),
    seenTypes,
  );
  await load();
  return [
    heading("Audit log", "Every change, and every time that a skill was offered, read or run."),
    filters,
    results,
  ];
}
