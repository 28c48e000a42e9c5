// The frame of the console, and which page an address shows.

import { adminPage } from "./admin.js";
import { CONSOLE, get, may, me, post } from "./api.js";
import { auditPage } from "./audit.js";
import { chatPage } from "./chat.js";
import { fill, h } from "./dom.js";
import { reviewPage } from "./review.js";
import { sessionPage } from "./session.js";
import { agentsPage, sessionsPage } from "./sessions.js";
import { redeemLink, signInPage } from "./sign-in.js";
import { skillPage } from "./skill.js";
import { skillsPage } from "./skills.js";
import { uploadPage } from "./upload.js";
import { button, heading, problem, refresh } from "./widgets.js";

const SECTIONS = [
  { path: "skills", name: "Skills", page: skillsPage, item: skillPage },
  { path: "upload", within: "skills", page: uploadPage },
  { path: "try", name: "Try it", page: chatPage },
  { path: "sessions", name: "Sessions", page: sessionsPage, item: sessionPage },
  { path: "agents", name: "Agents", page: agentsPage },
  { path: "review", name: "Review", page: reviewPage, role: "admin" },
  { path: "admin", name: "Admin", page: adminPage, role: "admin" },
  { path: "audit", name: "Audit log", page: auditPage, role: "admin" },
];

const app = document.getElementById("app");
const main = h("main");
let visit = new AbortController();

function switchTheme() {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  dataset.theme = (dataset.theme ?? system) === "dark" ? "light" : "dark";
  localStorage.theme = dataset.theme;
}

async function signOut() {
  await post(`${CONSOLE}/sign-out`);
  location.replace("/");
}

function frame() {
  const links = SECTIONS.filter(({ name, role }) => name && may(role ?? "user")).map(
    ({ path, name }) => h("a", { href: `#/${path}` }, name),
  );
  const who = h("p", h("strong", me.name), h("small", `${me.role} in ${me.workspace}`));
  return [
    button("Skip to the page", () => main.querySelector("h1").focus(), "skip"),
    h(
      "header.sidebar",
      h(
        "a.brand",
        { href: "#/skills" },
        h("img", { src: "/console/icon.svg", alt: "" }),
        "Bottega",
      ),
      h("nav", { "aria-label": "Main" }, links),
      h(
        "div.account",
        who,
        button("Theme", switchTheme, "quiet"),
        button("Sign out", signOut, "quiet"),
      ),
    ),
    main,
  ];
}

async function show(event) {
  if (location.hash.startsWith("#/sign-in/")) return location.reload();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const [address, search] = location.hash.slice(2).split("?");
  const [path, id, tab] = address.split("/");
  const section = SECTIONS.find((known) => known.path === (path || "skills"));
  for (const link of app.querySelectorAll(".sidebar nav a")) {
    link.ariaCurrent = link.hash === `#/${section?.within ?? section?.path}` ? "page" : null;
  }
  main.ariaBusy = "true";
  let content;
  try {
    const page = id ? section?.item : section?.page;
    if (!page || !/^[\w-]*$/.test(id ?? "")) throw new Error("There is no page at this address.");
    content = await page({
      id,
      tab,
      query: Object.fromEntries(new URLSearchParams(search)),
      signal,
    });
  } catch (error) {
    const back = h("a.button", { href: "#/skills" }, "Go to skills");
    content = [
      heading("This page cannot be shown", null, button("Try again", refresh), back),
      problem(error.message),
    ];
  }
  if (signal.aborted) return;
  fill(main, content).ariaBusy = null;
  const title = main.querySelector("h1");
  document.title = `${title.textContent} · Bottega`;
  if (event?.type === "hashchange") {
    for (const open of document.querySelectorAll("dialog")) open.close();
    title.focus({ preventScroll: true });
    scrollTo(0, 0);
    main.querySelector(".sought")?.scrollIntoView({ block: "center" });
  }
}

async function start() {
  if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
  const refusal = await redeemLink();
  try {
    Object.assign(me, await get(`${CONSOLE}/me`));
  } catch (error) {
    addEventListener("hashchange", () => location.reload());
    return fill(app, signInPage(refusal ?? (error.status === 401 ? null : error.message)));
  }
  fill(app, frame());
  addEventListener("hashchange", show);
  addEventListener("refresh", show);
  await show();
  if (refusal) main.prepend(problem(`${refusal} You are still signed in as ${me.name}.`));
}

start();
