// Taking in a zip or a folder, and saying what the checks made of it.

import { CONSOLE, may, me, queryOf, send } from "./api.js";
import { fill, h } from "./dom.js";
import { remarkList } from "./source.js";
import { button, field, heading, panel, problem, select } from "./widgets.js";

// What the command line leaves out of a folder too. It must not leave the browser.
const LEFT_OUT = /(^|\/)(\.env[^/]*|\.git|node_modules|\.?venv)(\/|$)/;

/** The scopes in which whoever is signed in may keep a skill. */
export function ownScopes() {
  return {
    ...(me.is_person && { personal: "Only me" }),
    ...(may("author") && { workspace: `The workspace (${me.workspace})` }),
    ...(may("admin") && { organization: "The whole organization" }),
  };
}

/** Each file under a dropped entry, as its path and itself. A folder that is left out is not read. */
async function walk(entry) {
  const path = entry.fullPath.slice(1);
  if (LEFT_OUT.test(path)) return [[path]];
  if (entry.isFile) return [[path, await new Promise((...settle) => entry.file(...settle))]];
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((...settle) => reader.readEntries(...settle));
    if (!batch.length) return found;
    found.push(...(await Promise.all(batch.map(walk))).flat());
  }
}

function report({ skill_id, name, is_new, refusal, is_blocked, remarks }) {
  if (!refusal) {
    const address = `#/skills/${skill_id}`;
    return panel(
      is_new ? `${name} is ready` : `${name} has a new version`,
      h(
        "div.row",
        h("a.button.primary", { href: `#/try?skill=${skill_id}` }, "Try it"),
        h("a.button", { href: address }, "Open the skill"),
      ),
      remarkList(remarks, ({ file, line }) => `${address}/files${queryOf({ file, line })}`),
    );
  }
  const advice = is_blocked
    ? "It is in the review queue. Mend what is listed, or upload it again once an admin has allowed it."
    : "Mend what is listed, then upload it again.";
  return panel(
    `${name ?? "The skill"} was ${is_blocked ? "blocked" : "refused"}`,
    problem(remarks.some(({ severity }) => severity === "fail") ? advice : refusal),
    remarkList(remarks),
  );
}

export function uploadPage({ signal }) {
  const scopes = ownScopes();
  if (!Object.keys(scopes).length) {
    throw new Error("This key may only use skills. Sign in as a person, or with an author's key.");
  }
  const [scope, outcome] = [select({}, scopes), h("div.stack", { "aria-live": "polite" })];

  async function upload(finding) {
    const [bar, stage] = [h("progress", { "aria-label": "Upload" }), h("p.muted", "Uploading…")];
    fill(outcome, stage, bar);
    try {
      const [body, leftOut] = [new FormData(), new Set()];
      body.append("scope", scope.value);
      for (const [path, file] of await finding) {
        if (LEFT_OUT.test(path)) leftOut.add(path.match(LEFT_OUT)[2]);
        else body.append("files[]", file, path);
      }
      const answer = await send(`${CONSOLE}/skills`, body, (share) => {
        if (share < 1) bar.value = share;
        else {
          bar.removeAttribute("value");
          fill(stage, "Checking and scanning…");
        }
      });
      fill(
        outcome,
        report(answer),
        leftOut.size > 0 && h("p.muted", `Left out: ${[...leftOut].join(", ")}.`),
      );
    } catch (error) {
      fill(outcome, problem(error.message));
    }
  }

  const named = (files) => [...files].map((file) => [file.webkitRelativePath || file.name, file]);
  function chooser(text, attributes) {
    const onchange = () => {
      upload(named(input.files));
      input.value = "";
    };
    const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
    return [input, button(text, () => input.click())];
  }
  const zone = h(
    "div.empty.drop",
    h("h2", "Drop a zip or a folder here"),
    h(
      "p.muted",
      "It needs a SKILL.md with a name and a description. If the name is taken, this becomes its next version.",
    ),
    h(
      "div.row",
      chooser("Choose a zip", { accept: ".zip,.skill" }),
      chooser("Choose a folder", { webkitdirectory: true }),
    ),
  );
  const drag = (event) => {
    event.preventDefault();
    zone.classList.toggle("over", event.type === "dragover");
    if (event.type !== "drop") return;
    const { items, files } = event.dataTransfer;
    const entries = [...items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    upload(
      entries.length ? Promise.all(entries.map(walk)).then((found) => found.flat()) : named(files),
    );
  };
  for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, drag, { signal });
  return [
    heading("Upload a skill", "Each is checked and scanned before any model sees it."),
    h("div.filters", field("Who can use it", scope)),
    zone,
    outcome,
  ];
}
