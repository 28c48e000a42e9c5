// The parts that pages share.

import { queryOf } from "./api.js";
import { fill, h, number, sentence } from "./dom.js";

export const SCOPES = {
  personal: "Personal",
  workspace: "Workspace",
  organization: "Organization",
  built_in: "Built in",
};

/** Draws the page again from what the server has now. */
export const refresh = () => dispatchEvent(new Event("refresh"));

/** Keeps a page's filters in its address, without drawing it again. */
export function remember(values) {
  history.replaceState(null, "", (location.hash.split("?")[0] || "#/skills") + queryOf(values));
}

export function notify(text, tone = "good") {
  const notice = h(`div.notice.${tone}`, tone === "good" ? text : sentence(text));
  fill(document.getElementById("notices"), notice);
  setTimeout(() => notice.remove(), tone === "good" ? 4000 : 12000);
}

export const problem = (text) => h("p.callout.bad", { role: "alert" }, sentence(text));
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

export function heading(title, lead, ...actions) {
  return h(
    "header.page-head",
    h("div", h("h1", { tabindex: -1 }, title), lead && h("p.muted", lead)),
    h("div.row", actions),
  );
}

export const panel = (title, ...children) => h("section.panel", h("h2", title), children);

export function empty(title, advice, ...actions) {
  return h("div.empty", h("h2", title), h("p.muted", advice), actions);
}

export function tabs(label, current, links) {
  const tab = ([id, text, href]) =>
    h("a", { href, "aria-current": id === current && "page" }, text);
  return h("nav.tabs", { "aria-label": label }, links.map(tab));
}

/** A button that shows that it is at work, and reports a failure. */
export function button(text, work, style = "plain") {
  const onclick = async () => {
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    try {
      await work();
    } catch (error) {
      notify(error.message, "bad");
    }
    element.ariaBusy = null;
  };
  const element = h(`button.button.${style}`, { type: "button", onclick }, text);
  return element;
}

/** A form that hands its values to `submit`, and shows a failure in place. */
export function form(submit, ...children) {
  const failure = h("div.outcome");
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    element.ariaBusy = "true";
    fill(failure);
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      fill(failure, problem(error.message));
    }
    element.ariaBusy = null;
  };
  const element = h("form.stack", { onsubmit }, children, failure);
  return element;
}

export function field(label, control) {
  control.id = `field-${Math.random().toString(36).slice(2)}`;
  return h("div.field", h("label", { for: control.id }, label), control);
}

export function select(attributes, options, chosen) {
  const option = ([value, text]) => h("option", { value, selected: value === chosen }, text);
  return h("select", attributes, Object.entries(options).map(option));
}

export function dialog(title, ...children) {
  const close = button("Close", () => element.close(), "quiet");
  const element = h(
    "dialog",
    { "aria-label": title, onclose: () => element.remove() },
    h("header.row.spread", h("h2", title), close),
    children,
  );
  document.body.append(element);
  element.showModal();
  element.querySelector("input:not([hidden]), select")?.focus();
  return element;
}

/** Asks for some values, or only for consent, before `submit` changes something. */
export function ask(title, action, children, submit) {
  const finish = async (values) => {
    await submit(values);
    element.close();
  };
  const element = dialog(title, form(finish, children, h("button.button.primary", action)));
}

export function snippet(title, text) {
  const code = h("pre", { tabindex: 0 }, text);
  const copy = async () => {
    getSelection().selectAllChildren(code);
    // A page without TLS has no clipboard object.
    if (navigator.clipboard) await navigator.clipboard.writeText(text);
    else document.execCommand("copy");
    notify("Copied");
  };
  return h(
    "div.snippet",
    h("div.row.spread", h("strong", title), button("Copy", copy, "quiet")),
    code,
  );
}

/** Each cell carries its heading, which a narrow screen shows beside it. */
const rowUnder = (headings) => (cells) =>
  h(
    "tr",
    headings.map((text, index) => h("td", { "data-heading": text }, h("div", cells[index]))),
  );

export function table(label, headings, rows) {
  const head = h(
    "tr",
    headings.map((text) => h("th", { scope: "col" }, text)),
  );
  return h(
    "div.table",
    { tabindex: 0, role: "region", "aria-label": label },
    h("table", h("thead", head), h("tbody", rows.map(rowUnder(headings)))),
  );
}

/** A table that grows by the page. `load` takes a cursor, and gives rows and the next cursor. */
export async function pagedTable(label, headings, load, whenEmpty) {
  let { rows, next } = await load();
  if (!rows.length) return whenEmpty;
  const shown = table(label, headings, rows);
  const more = button("Show more", async () => {
    ({ rows, next } = await load(next));
    shown.querySelector("tbody").append(...rows.map(rowUnder(headings)));
    more.hidden = !next;
  });
  more.hidden = !next;
  return h("div.stack", shown, more);
}

/** One bar split into shares. Each part is a style, a name, an amount and a note. */
export function shares(parts) {
  const piece = ([style, , amount]) =>
    amount > 0 && h(`span.${style}`, { style: { flexGrow: amount } });
  const entry = ([style, name, amount, note]) =>
    h(
      "li",
      h(`span.swatch.${style}`),
      h("span", name, note && h("small", note)),
      h("b", number(amount)),
    );
  return [
    h("div.shares", { "aria-hidden": "true" }, parts.map(piece)),
    h("ul.legend", parts.map(entry)),
  ];
}
