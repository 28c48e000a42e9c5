// Building elements and wording values. A string always becomes text, never markup.

const isPresent = (child) => child !== null && child !== undefined && child !== false;

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return parent;
}

/** `h("a.button", { href }, "Text")`, where the attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (isPresent(value)) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Builds what the server made of some Markdown. */
export function prose(parts) {
  const open = [h("div.prose")];
  for (const part of parts) {
    if (part === null) open.pop();
    else if (typeof part === "string") open.at(-1).append(part);
    else {
      const { tag, ...attributes } = part;
      const scrolls = tag === "pre" || tag === "table";
      open.push(open.at(-1).appendChild(h(tag, { ...attributes, tabindex: scrolls && 0 })));
    }
  }
  return open[0];
}

/** One of the server's messages, with a capital and with what it quotes set as code. */
export function sentence(message) {
  const pieces = message
    .replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1))
    .split("`");
  return pieces.map((piece, index) => (index % 2 ? h("code", piece) : piece));
}

export const number = (value) => value.toLocaleString("en");

export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

export function size(bytes) {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} KB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function time(moment) {
  const words = new Date(moment).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return h("time", { datetime: moment, title: moment }, words);
}
