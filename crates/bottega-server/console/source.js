// A skill's text: remarks on it, its files with the remarks on their lines, and its changes.

import { h, sentence } from "./dom.js";
import { badge } from "./widgets.js";

const toneOf = (severity) => (severity === "fail" ? "bad" : "warn");

function words({ severity, category, reason, remedy }) {
  const label = badge(severity === "fail" ? "Error" : "Warning", toneOf(severity));
  return [
    label,
    " ",
    sentence(`${reason}. `),
    remedy && sentence(`${remedy}. `),
    h("small", category),
  ];
}

const codeLine = (number, text, style = "plain") =>
  h(`div.line.${style}`, h("span.number", String(number)), h("code", text));

/** Each remark with the line that it concerns. `addressOf` leads to that line in its file. */
export function remarkList(remarks, addressOf) {
  const item = (remark) => {
    const place = remark.line ? `${remark.file}, line ${remark.line}` : remark.file;
    return h(
      "li.source",
      h("div.file-name", addressOf ? h("a", { href: addressOf(remark) }, place) : place),
      remark.evidence && codeLine(remark.line || "", remark.evidence),
      h(`p.remark.${toneOf(remark.severity)}`, words(remark)),
    );
  };
  return h("ul.stack", remarks.map(item));
}

export function annotated(path, text, remarks, sought) {
  const on = (line) =>
    remarks
      .filter((remark) => (remark.line ?? 0) === line)
      .map((remark) => h(`p.remark.${toneOf(remark.severity)}`, words(remark)));
  const lines = text?.replace(/\n$/, "").split("\n");
  const shown = h("div.source", h("div.file-name", path), on(0));
  lines?.forEach((line, index) => {
    shown.append(
      codeLine(index + 1, line, index + 1 === sought ? "sought" : "plain"),
      ...on(index + 1),
    );
  });
  if (!lines)
    shown.append(
      h("p.remark", "This file is binary or too long to show. Download the skill to open it."),
    );
  return shown;
}

export function changes({ path, change, diff }) {
  const styles = { "+": "added", "-": "removed", "@": "hunk" };
  const shown = h("div.source", h("div.file-name", path, " ", badge(change)));
  if (diff === null) shown.append(h("p.remark", "This file is binary or too long to compare."));
  for (const line of diff ? diff.replace(/\n$/, "").split("\n") : []) {
    const isHunk = line[0] === "@";
    shown.append(codeLine(isHunk ? "" : line[0], isHunk ? line : line.slice(1), styles[line[0]]));
  }
  return shown;
}

export function capabilityList({ runs_code, hosts, secrets, paths }) {
  const named = { Runs: runs_code, Contacts: hosts, "Reads secrets": secrets, Touches: paths };
  const held = Object.entries(named).filter(([, values]) => values.length);
  if (!held.length) return h("p.muted", "The scan found no scripts, hosts or secrets.");
  return h(
    "dl.facts",
    held.map(([name, values]) => [h("dt", name), h("dd", values.join(", "))]),
  );
}

export const shortDigest = (digest) => digest.slice(0, 12);

export const isBarred = ({ ruling, verdict }) =>
  ruling ? ruling === "revoked" : verdict === "fail";

export function verdictBadge({ ruling, verdict }) {
  const known = {
    allowed: ["Allowed", "good"],
    revoked: ["Revoked", "bad"],
    fail: ["Blocked", "bad"],
    warn: ["Has warnings", "warn"],
    pass: ["Passed the scan", "good"],
  };
  return badge(...known[ruling ?? verdict]);
}
