// Getting in, with a key or a one-time link.

import { CONSOLE, post } from "./api.js";
import { h } from "./dom.js";
import { field, form, problem } from "./widgets.js";

/** Uses the link in the address, if there is one. Gives the reason if it is refused. */
export async function redeemLink() {
  const token = location.hash.match(/^#\/sign-in\/(.*)/)?.[1];
  if (token === undefined) return null;
  history.replaceState(null, "", "/");
  try {
    await post(`${CONSOLE}/sign-in`, { token });
    return null;
  } catch (error) {
    return `Not signed in: ${error.message}. Ask an admin for a new link.`;
  }
}

export function signInPage(refusal) {
  const signIn = async ({ key }) => {
    await post(`${CONSOLE}/sign-in`, { key });
    location.reload();
  };
  const key = {
    name: "key",
    type: "password",
    required: true,
    autofocus: true,
    autocomplete: "off",
  };
  return h(
    "main.sign-in",
    h(
      "div.panel",
      h("img", { src: "/console/icon.svg", alt: "", width: 44 }),
      h("h1", "Sign in to Bottega"),
      refusal && problem(refusal),
      form(
        signIn,
        field("API key", h("input", { ...key, placeholder: "sk-bottega-…" })),
        h("button.button.primary", "Sign in"),
      ),
      h(
        "p.muted",
        "No key? Ask an admin for a one-time link. On the server, ",
        h("code", "bottega admin sign-in"),
        " prints one.",
      ),
    ),
  );
}
