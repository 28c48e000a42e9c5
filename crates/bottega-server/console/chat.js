// Starting a chat, and the box in which each message is written.

import { CONSOLE, get, me, post, send } from "./api.js";
import { fill, h } from "./dom.js";
import { button, field, form, heading, panel, problem, SCOPES } from "./widgets.js";

const TITLE_CHARACTERS = 80;

/** `findSession` gives the session to send to, and `onSent` is told of it afterwards. */
export function composer(findSession, onSent, ...extras) {
  const [files, chips] = [new Map(), h("div.row")];
  const bar = h("progress", { hidden: true, "aria-label": "Upload" });
  const showFiles = () => {
    const detach = (name) => () => {
      files.delete(name);
      showFiles();
    };
    const chip = (name) =>
      h(
        "button.badge.plain",
        { type: "button", "aria-label": `Remove ${name}`, onclick: detach(name) },
        `${name} ×`,
      );
    fill(chips, [...files.keys()].map(chip));
  };
  const attach = () => {
    for (const file of picker.files) files.set(file.name, file);
    picker.value = "";
    showFiles();
  };
  const picker = h("input", { type: "file", multiple: true, hidden: true, onchange: attach });
  const onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    element.requestSubmit();
  };
  const box = h("textarea", {
    name: "text",
    rows: 3,
    required: true,
    "aria-label": "Message",
    placeholder: "Describe the task. Enter sends; Shift and Enter starts a line.",
    onkeydown,
  });

  async function submit({ text }) {
    const id = await findSession(text);
    for (const [name, file] of files) {
      const body = new FormData();
      body.append("file", file);
      bar.hidden = false;
      const stored = await send("/v1/files", body, (share) =>
        bar.setAttribute("value", share),
      ).finally(() => bar.setAttribute("hidden", ""));
      await post(`/v1/sessions/${id}/resources`, {
        type: "file",
        file_id: stored.id,
        mount_path: `/${name}`,
      });
      files.delete(name);
      showFiles();
    }
    await post(`/v1/sessions/${id}/events`, {
      events: [{ type: "user.message", content: [{ type: "text", text }] }],
    });
    box.value = "";
    onSent(id);
  }

  const controls = h(
    "div.row.spread",
    h(
      "div.row",
      picker,
      button("Attach files", () => picker.click()),
      chips,
    ),
    h("div.row", extras, h("button.button.primary", "Send")),
  );
  const element = form(submit, box, bar, controls);
  element.classList.add("composer");
  return element;
}

/** Fills `chosen`, which maps identifiers to skills, as the person ticks them. */
async function skillPicker(chosen) {
  const list = h("div.choices");
  const choice = (skill) => {
    const onchange = ({ target }) =>
      target.checked ? chosen.set(skill.skill_id, skill) : chosen.delete(skill.skill_id);
    return h(
      "label.check",
      h("input", { type: "checkbox", checked: chosen.has(skill.skill_id), onchange }),
      h("span", skill.name),
      h("small", SCOPES[skill.scope]),
    );
  };
  async function load(q) {
    const { data } = await get(`${CONSOLE}/skills`, { q });
    if (q !== search.value) return;
    const offered = data.filter(
      ({ skill_id, state }) => !chosen.has(skill_id) && state !== "off" && state !== "blocked",
    );
    fill(
      list,
      [...chosen.values(), ...offered].map(choice),
      !offered.length && h("p.muted", "No other skill matches."),
    );
  }
  const oninput = () => load(search.value).catch((error) => fill(list, problem(error.message)));
  const search = h("input", {
    type: "search",
    placeholder: "Find a skill",
    "aria-label": "Find a skill",
    oninput,
  });
  await load("");
  return panel(
    "Skills",
    h("small", "Tick none, and the agent chooses among those that you have on, up to 500."),
    search,
    list,
  );
}

export async function chatPage({ query }) {
  const chosen = new Map();
  if (query.skill)
    chosen.set(query.skill, await get(`/bottega/v1/skills/${encodeURIComponent(query.skill)}`));
  const [{ data: models }, picker] = await Promise.all([
    get("/v1/models", { limit: 1000 }),
    skillPicker(chosen),
  ]);
  const names = models.map(({ id }) => id);
  const usual = names.includes(localStorage.model)
    ? localStorage.model
    : (names[0] ?? localStorage.model);
  const [model, asks] = [
    h("input", { list: "models", value: usual }),
    h("input", { type: "checkbox" }),
  ];

  // A message that fails to send is tried again in the same session, which has its files.
  let created;
  const create = async (text) => {
    if (!model.value.trim())
      throw new Error("The model service lists no model. Type the name of one under Model.");
    localStorage.model = model.value;
    const title = [...text.trim().split("\n")[0]].slice(0, TITLE_CHARACTERS).join("");
    created ??= await post(`${CONSOLE}/chats`, {
      model: model.value,
      skills: [...chosen.keys()],
      asks: asks.checked,
      title: title || null,
    });
    return created.id;
  };
  return [
    heading("Try it", "Give an agent a task, and watch which skills it reaches for."),
    h(
      "div.columns",
      h(
        "div.stack",
        composer(create, (id) => location.assign(`#/sessions/${id}`)),
        !me.is_person &&
          h(
            "p.callout.warn",
            "You signed in with a workspace's key, so everyone in the workspace can read this chat.",
          ),
        panel(
          "Settings",
          field("Model", model),
          h(
            "datalist",
            { id: "models" },
            names.map((value) => h("option", { value })),
          ),
          h("label.check", asks, h("span", "Ask me before each tool call")),
        ),
      ),
      picker,
    ),
  ];
}
