// Workspaces, users and keys.

import { CONSOLE, get, me, post, remove } from "./api.js";
import { h, time } from "./dom.js";
import {
  ask,
  badge,
  button,
  dialog,
  empty,
  field,
  heading,
  refresh,
  select,
  snippet,
  table,
  tabs,
} from "./widgets.js";

const ROLES = {
  user: "User: uses skills",
  author: "Author: changes them too",
  admin: "Admin: manages everything",
};
const LIFETIMES = {
  7: "7 days",
  30: "30 days",
  90: "90 days",
  365: "A year",
  "": "Until it is revoked",
};

const namesOf = (items) => Object.fromEntries(items.map(({ id, name }) => [id, name]));
const nameField = () =>
  field("Name", h("input", { name: "name", required: true, maxlength: 255, autocomplete: "off" }));
const roleField = (chosen) => field("Role", select({ name: "role" }, ROLES, chosen));
const change = (path, body) => post(`${CONSOLE}/${path}`, body).then(refresh);

function workspaceField(workspaces) {
  const own = workspaces.find(({ name }) => name === me.workspace).id;
  return field("Workspace", select({ name: "workspace" }, namesOf(workspaces), own));
}

function usersTab({ users, workspaces }) {
  const places = namesOf(workspaces);
  const row = ({ id, name, role, workspace_id, disabled_at }) => {
    const link = async () => {
      const { path } = await post(`${CONSOLE}/users/${id}/link`);
      dialog(
        `A link for ${name}`,
        h("p", "It works once, within 15 minutes."),
        snippet("Sign-in link", location.origin + path),
      );
    };
    const update = (body) => change(`users/${id}`, body);
    return [
      [h("strong", name), " ", disabled_at && badge("Disabled", "warn")],
      places[workspace_id],
      role,
      h(
        "div.row",
        !disabled_at && button("Sign-in link", link),
        id !== me.id && [
          button("Change role", () => ask(`The role of ${name}`, "Save", roleField(role), update)),
          button(disabled_at ? "Enable" : "Disable", () => update({ disabled: !disabled_at })),
        ],
      ),
    ];
  };
  const add = () =>
    ask("Add a user", "Add", [nameField(), workspaceField(workspaces), roleField()], (user) =>
      change("users", user),
    );
  return [
    button("Add a user", add, "primary"),
    users.length
      ? table("Users", ["Name", "Workspace", "Role", "Actions"], users.map(row))
      : empty(
          "No users yet",
          "A user has personal skills and private chats. Add one, then send them a sign-in link.",
        ),
  ];
}

function keysTab({ keys, users, workspaces }) {
  const names = namesOf([...users, ...workspaces]);
  const row = ({ id, name, role, purpose, user_id, workspace_id, expires_at, revoked_at }) => {
    const isExpired = expires_at && new Date(expires_at) < Date.now();
    const ending = (revoked_at && "Revoked") || (isExpired && "Expired");
    const revoke = () =>
      ask(
        `Revoke ${name}?`,
        "Revoke",
        h("p", "It stops working at once, and whoever signed in with it is signed out."),
        () => remove(`${CONSOLE}/keys/${id}`).then(refresh),
      );
    return [
      [h("strong", name), " ", purpose === "link" && badge("Catalog link")],
      user_id ? names[user_id] : `Workspace ${names[workspace_id]}`,
      role,
      expires_at ? time(expires_at) : "Never",
      ending ? badge(ending) : button("Revoke", revoke, "danger"),
    ];
  };
  const create = async ({ user_id, days, ...terms }) => {
    const { key } = await post(`${CONSOLE}/keys`, {
      ...terms,
      user_id: user_id || null,
      days: Number(days) || null,
    });
    refresh();
    dialog(
      "Your new key",
      h("p", "Copy it now. Only its hash is stored."),
      snippet("API key", key),
    );
  };
  const people = Object.fromEntries(
    users.map((user) => [user.id, `${user.name}, in ${names[user.workspace_id]}`]),
  );
  const fields = () => [
    nameField(),
    workspaceField(workspaces),
    field("Acts for", select({ name: "user_id" }, { "": "That workspace", ...people })),
    roleField(),
    field("Lasts", select({ name: "days" }, LIFETIMES, "90")),
  ];
  return [
    button("Create a key", () => ask("Create a key", "Create", fields(), create), "primary"),
    table("Keys", ["Name", "Acts for", "Role", "Expires", "State"], keys.map(row)),
  ];
}

function workspacesTab({ workspaces, users }) {
  const row = ({ id, name, created_at }) => [
    h("strong", name),
    h("code", id),
    String(users.filter((user) => user.workspace_id === id).length),
    time(created_at),
  ];
  const add = () =>
    ask("Add a workspace", "Add", nameField(), (body) => change("workspaces", body));
  return [
    button("Add a workspace", add, "primary"),
    table("Workspaces", ["Name", "Identifier", "Users", "Created"], workspaces.map(row)),
  ];
}

const TABS = [
  ["users", "Users", usersTab],
  ["keys", "Keys", keysTab],
  ["workspaces", "Workspaces", workspacesTab],
];

export async function adminPage({ query }) {
  const [shown, , draw] = TABS.find(([id]) => id === query.show) ?? TABS[0];
  const [action, content] = draw(await get(`${CONSOLE}/organization`));
  return [
    heading("Admin", "Who can get in, and what they may do.", action),
    tabs(
      "Admin",
      shown,
      TABS.map(([id, text]) => [id, text, `#/admin?show=${id}`]),
    ),
    content,
  ];
}
