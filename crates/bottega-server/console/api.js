// Requests to the server, and who makes them.

export const CONSOLE = "/console/api";
const PROOF = "x-bottega-console";
const UNREACHABLE = "The server does not answer. Check that it is running, then try again.";

/** Whoever is signed in. */
export const me = {};

const ROLES = ["user", "author", "admin"];
export const may = (role) => ROLES.indexOf(me.role) >= ROLES.indexOf(role);

function read(status, text) {
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    throw new Error(`The answer had status ${status} and was not Bottega's. Check the proxy.`);
  }
  if (status === 200) return body;
  if (status === 401 && me.id) location.reload();
  throw Object.assign(new Error(body.error.message), { status });
}

async function request(method, path, body) {
  const options = { method, headers: { [PROOF]: "1" }, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => Promise.reject(new Error(UNREACHABLE)));
  return read(response.status, await response.text());
}

export function queryOf(values) {
  const query = new URLSearchParams(Object.entries(values).filter(([, value]) => value));
  return query.size ? `?${query}` : "";
}

export const get = (path, values = {}) => request("GET", path + queryOf(values));
export const post = (path, body = {}) => request("POST", path, body);
export const remove = (path) => request("DELETE", path);

/** Every item of a list that comes in pages. */
export async function getAll(path, values = {}) {
  const items = [];
  let page;
  do {
    const listed = await get(path, { ...values, limit: 1000, page });
    items.push(...listed.data);
    page = listed.next_page;
  } while (page);
  return items;
}

/** Sends a form, and reports the share of it that has gone, which `fetch` cannot. */
export async function send(path, form, onProgress) {
  const transfer = new XMLHttpRequest();
  await new Promise((resolve, reject) => {
    transfer.upload.onprogress = (event) => onProgress(event.loaded / event.total);
    transfer.onload = resolve;
    transfer.onerror = () => reject(new Error(UNREACHABLE));
    transfer.open("POST", path);
    transfer.setRequestHeader(PROOF, "1");
    transfer.send(form);
  });
  return read(transfer.status, transfer.responseText);
}
