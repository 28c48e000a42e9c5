// The catalog.

import { CONSOLE, get } from "./api.js";
import { count, fill, h, number } from "./dom.js";
import { badge, button, empty, heading, problem, remember, SCOPES, select } from "./widgets.js";

const STATES = { ready: "Ready", warned: "Has warnings", blocked: "Blocked", off: "Turned off" };
const TONES = { warned: "warn", blocked: "bad" };

function card({ skill_id, name, description, scope, state }) {
  return h(
    "li.card",
    h("h2", h("a", { href: `#/skills/${skill_id}` }, name)),
    h("p.muted", description),
    h("div.row", badge(SCOPES[scope]), state !== "ready" && badge(STATES[state], TONES[state])),
  );
}

export async function skillsPage({ query, signal }) {
  const [results, summary] = [h("div.stack"), h("p.muted", { role: "status" })];
  const upload = () => h("a.button.primary", { href: "#/upload" }, "Upload a skill");
  let latest;

  async function load(offset) {
    const wanted = { ...Object.fromEntries(new FormData(filters)), offset };
    latest = wanted;
    // The first search after a start waits for the index.
    const slow = setTimeout(
      () => latest === wanted && fill(summary, h("span.working", "Searching")),
      300,
    );
    const { data, total, page_size } = await get(`${CONSOLE}/skills`, wanted).finally(() =>
      clearTimeout(slow),
    );
    if (latest !== wanted || signal.aborted) return;
    remember(wanted);
    const range = `${number(offset + 1)}–${number(offset + data.length)} of `;
    fill(summary, total > page_size && range, count(total, "skill"));
    const turn = (text, to) =>
      to >= 0 && to < total && button(text, () => load(to).then(() => scrollTo(0, 0)));
    const isFresh =
      !wanted.q &&
      !wanted.scope &&
      !wanted.state &&
      data.every(({ scope }) => scope === "built_in");
    fill(
      results,
      total > 0 && h("ul.cards", data.map(card)),
      total === 0 && empty("No skill matches", "Try other words, or clear the filters."),
      isFresh &&
        empty(
          "Teach your agents something",
          [
            "A skill is a folder with a SKILL.md. ",
            h("code", "bottega new my-skill"),
            " starts one.",
          ],
          upload(),
        ),
      h("div.row", turn("Previous", offset - page_size), turn("Next", offset + page_size)),
    );
  }

  const filters = h(
    "form.filters",
    {
      role: "search",
      oninput: () => load(0).catch((error) => fill(results, problem(error.message))),
      onsubmit: (event) => event.preventDefault(),
    },
    h("input.wide", {
      type: "search",
      name: "q",
      value: query.q,
      placeholder: "Search names, descriptions and instructions",
      "aria-label": "Search skills",
    }),
    select({ name: "scope", "aria-label": "Scope" }, { "": "Every scope", ...SCOPES }, query.scope),
    select({ name: "state", "aria-label": "State" }, { "": "Every state", ...STATES }, query.state),
  );
  await load(Number(query.offset) || 0);
  return [
    heading("Skills", "What your agents know how to do.", upload()),
    filters,
    summary,
    results,
  ];
}
