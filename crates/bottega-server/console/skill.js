// One skill: what it says, its files, its versions, and how to use it elsewhere.

import { CONSOLE, get, may, me, post, queryOf, remove } from "./api.js";
import { count, h, number, prose, size, time } from "./dom.js";
import { rulingButtons } from "./review.js";
import {
  annotated,
  capabilityList,
  changes,
  isBarred,
  remarkList,
  shortDigest,
  verdictBadge,
} from "./source.js";
import { ownScopes } from "./upload.js";
import {
  ask,
  badge,
  button,
  empty,
  field,
  heading,
  panel,
  problem,
  refresh,
  SCOPES,
  select,
  shares,
  snippet,
  table,
  tabs,
} from "./widgets.js";

const CHART_DAYS = 30;
const DAY = 86_400_000;

function useChart(usage) {
  const days = Array.from({ length: CHART_DAYS }, (_, index) => {
    const day = new Date(Date.now() - (CHART_DAYS - 1 - index) * DAY).toISOString().slice(0, 10);
    const rows = usage.filter((row) => row.day.startsWith(day));
    const sum = (kind) => rows.reduce((total, row) => total + row[kind], 0);
    return { day, offered: sum("offered"), read: sum("read"), run: sum("run") };
  });
  const total = (kind) => days.reduce((sum, day) => sum + day[kind], 0);
  const most = Math.max(...days.map(({ read, run }) => read + run));
  if (!most && !total("offered")) return h("p.muted", "No agent has used it. Try it in a chat.");
  const bar = (style, amount) =>
    h(`span.${style}`, { style: { height: `${(100 * amount) / (most || 1)}%` } });
  const column = ({ day, read, run }) =>
    h(
      "div",
      { title: `${day}: read ${read}, run ${run}` },
      bar("resources", run),
      bar("instructions", read),
    );
  const entry = (style, name, kind) =>
    h("li", h(`span.swatch.${style}`), h("span", name), h("b", number(total(kind))));
  return [
    h(
      "div.chart",
      { role: "img", "aria-label": `Reads and runs by day, at most ${most}` },
      days.map(column),
    ),
    h("small.row.spread", h("span", days[0].day), h("span", "Today")),
    h(
      "ul.legend",
      entry("instructions", "Read", "read"),
      entry("resources", "Run", "run"),
      entry("unplotted", "Offered", "offered"),
    ),
  ];
}

function overview({ skill, version, inside, link }) {
  const { cost, remarks } = inside;
  const instructions = prose(inside.instructions);
  for (const reference of instructions.querySelectorAll("[data-path]")) {
    const file = reference.dataset.path.replace(/^\.\/|#.*/g, "");
    if (!inside.files.some(({ path }) => path === file)) continue;
    reference.replaceWith(h("a", { href: link("files", { file }) }, [...reference.childNodes]));
  }
  const levels = [
    ["metadata", "Metadata", cost.metadata, "in every request"],
    ["instructions", "Instructions", cost.instructions, "once it is chosen"],
    ["resources", "Resources", cost.resources, "if every file were read"],
  ];
  return h(
    "div.columns",
    h(
      "div.stack",
      remarks.length > 0 &&
        panel(
          count(remarks.length, "remark"),
          remarkList(remarks, ({ file, line }) => link("files", { file, line })),
        ),
      h("article.panel", instructions),
    ),
    h(
      "div.stack",
      panel("Estimated tokens", shares(levels)),
      panel(`Use in ${CHART_DAYS} days`, useChart(skill.usage)),
      version.scan && panel("What it can do", capabilityList(version.scan.capabilities)),
    ),
  );
}

async function files({ inside, path, query, link }) {
  const chosen = inside.files.find((file) => file.path === query.file)?.path ?? "SKILL.md";
  const { text } = await get(`${path}/file`, { path: chosen });
  const remarksOn = (file) => inside.remarks.filter((remark) => remark.file === file);
  const entry = (file) =>
    h(
      "a",
      { href: link("files", { file: file.path }), "aria-current": file.path === chosen && "page" },
      h("span", file.path),
      remarksOn(file.path).length
        ? badge(count(remarksOn(file.path).length, "remark"), "warn")
        : h("small", size(file.size)),
    );
  return h(
    "div.browser",
    h("nav.file-list", { "aria-label": "Files" }, inside.files.map(entry)),
    annotated(chosen, text, remarksOn(chosen), Number(query.line)),
  );
}

async function versions({ skill, version, path, link }) {
  const earlier = skill.versions[skill.versions.indexOf(version) + 1];
  const row = ({ id, digest, created_at, scan, gained }, index) => [
    [
      h("a", { href: link("versions", { version: id }) }, h("code", shortDigest(digest))),
      " ",
      index === 0 && badge("Latest"),
      " ",
      id === version.id && badge("Shown"),
    ],
    time(created_at),
    scan && verdictBadge(scan),
    gained.join("; ") || "None",
    may("admin") && scan && rulingButtons(scan),
  ];
  const changed =
    earlier &&
    (await get(`${path}/since/${earlier.id}`).then(
      (all) => all.map(changes),
      (error) => problem(error.message),
    ));
  return [
    table(
      "Versions",
      ["Digest", "Uploaded", "Scan", "New capabilities", ...(may("admin") ? ["Review"] : [])],
      skill.versions.map(row),
    ),
    earlier
      ? panel(
          "Changes from the version before",
          changed.length === 0 ? h("p.muted", "The files are the same.") : changed,
        )
      : empty(
          "This is the first version",
          "Upload a skill of the same name to add one, and its changes show here.",
        ),
  ];
}

function install({ skill: { skill_id, name, scope } }) {
  const reference = `{"type": "${scope === "built_in" ? "anthropic" : "custom"}", "skill_id": "${skill_id}", "version": "latest"}`;
  const tool = '{"type": "code_execution_20250825", "name": "code_execution"}';
  const request = (assign) =>
    [
      ["model", "MODEL"],
      ["max_tokens", "4096"],
      ["container", `{"skills": [${reference}]}`],
      ["tools", `[${tool}]`],
      ["messages", `[{"role": "user", "content": "Use the ${name} skill."}]`],
    ]
      .map(([key, value]) => `    ${key}${assign}${value},\n`)
      .join("");
  const { origin } = location;
  return [
    h(
      "p.muted",
      "Each of these needs an API key in ",
      h("code", "BOTTEGA_API_KEY"),
      scope === "personal" ? ", and it must be your own." : ".",
    ),
    snippet(
      "Install it for a coding agent",
      `BOTTEGA_URL=${origin} bottega add server --skill ${name} --agent claude-code`,
    ),
    snippet(
      "Serve the whole catalog over MCP",
      `claude mcp add --transport http bottega ${origin}/mcp --header "x-api-key: $BOTTEGA_API_KEY"`,
    ),
    snippet(
      "Python",
      `import os\nimport anthropic\n\nclient = anthropic.Anthropic(base_url="${origin}", api_key=os.environ["BOTTEGA_API_KEY"])\nMODEL = client.models.list().data[0].id\nmessage = client.beta.messages.create(\n${request("=")})`,
    ),
    snippet(
      "TypeScript",
      `import Anthropic from "@anthropic-ai/sdk";\n\nconst client = new Anthropic({ baseURL: "${origin}", apiKey: process.env.BOTTEGA_API_KEY });\nconst MODEL = (await client.models.list()).data[0].id;\nconst message = await client.beta.messages.create({\n${request(": ")}});`,
    ),
  ];
}

function actions(skill, version, isUsable) {
  const { skill_id, name, scope, enabled } = skill;
  const adjust = (change) => post(`/bottega/v1/skills/${skill_id}`, change).then(refresh);
  const others = Object.fromEntries(
    Object.entries(ownScopes()).filter(([id]) => id !== scope && id !== "personal"),
  );
  const isOwn = scope in ownScopes();
  const move = () =>
    ask(`Move ${name}`, "Move", field("Who can use it", select({ name: "scope" }, others)), adjust);
  const destroy = () =>
    ask(
      `Delete ${name}?`,
      "Delete for good",
      h("p", "Every version goes, and agents that name it cannot start sessions."),
      async () => {
        await remove(`/v1/skills/${skill_id}`);
        location.hash = "#/skills";
      },
    );
  return [
    isUsable && enabled && h("a.button.primary", { href: `#/try?skill=${skill_id}` }, "Try it"),
    (isUsable || may("admin")) &&
      h(
        "a.button",
        { href: `/v1/skills/${skill_id}/versions/${version.id}/content`, download: true },
        "Download",
      ),
    me.is_person && button(enabled ? "Turn off" : "Turn on", () => adjust({ enabled: !enabled })),
    isOwn && Object.keys(others).length > 0 && button("Move", move),
    isOwn && button("Delete", destroy, "danger"),
  ];
}

const TABS = {
  overview: ["Overview", overview],
  files: ["Files", files],
  versions: ["Versions", versions],
  install: ["Install", install],
};

export async function skillPage({ id, tab = "overview", query }) {
  const skill = await get(`/bottega/v1/skills/${id}`);
  const version = skill.versions.find((known) => known.id === query.version) ?? skill.versions[0];
  if (!version) throw new Error("This skill has no versions. Add one through the API.");
  if (!Object.hasOwn(TABS, tab)) throw new Error("There is no page at this address.");
  const isUsable = !version.scan || !isBarred(version.scan);
  const path = `${CONSOLE}/skills/${id}/${version.id}`;
  const inside = isUsable || may("admin") ? await get(path) : null;
  const link = (to, values) =>
    `#/skills/${id}/${to}${queryOf({ version: query.version, ...values })}`;
  const reason = version.scan?.reason ?? "it fails the scan";
  return [
    heading(skill.name, inside?.description, actions(skill, version, isUsable)),
    h(
      "div.row",
      badge(SCOPES[skill.scope]),
      version.scan && verdictBadge(version.scan),
      !skill.enabled && badge("Turned off for you", "warn"),
      version !== skill.versions[0] && badge("An earlier version", "warn"),
      h("small", "Uploaded ", time(version.created_at)),
    ),
    !isUsable && problem(`Nobody can use this version until an admin allows it. Reason: ${reason}`),
    tabs(
      "Skill",
      tab,
      Object.entries(TABS).map(([to, [text]]) => [to, text, link(to)]),
    ),
    (inside || tab === "versions") &&
      (await TABS[tab][1]({ skill, version, inside, path, query, link })),
  ];
}
