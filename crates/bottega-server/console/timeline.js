// A session's events as a list that grows.

import { CONSOLE, post } from "./api.js";
import { fill, h, prose } from "./dom.js";
import { badge, button, problem } from "./widgets.js";

const PARTS = {
  instructions: ["instructions", "Read skill"],
  resource: ["resources", "Read a file of"],
  script: ["resources", "Ran a script of"],
};

const textOf = ({ content }) =>
  (content ?? []).map((block) => block.text ?? `[${block.type}]`).join("\n");

export class Timeline {
  element = h("div.timeline", { role: "log", "aria-label": "Timeline" });
  #seen = new Set();
  #calls = new Map();
  #drafts = new Map();
  #send;

  /** `send` takes an event for the session. */
  constructor(send) {
    this.#send = send;
  }

  /** Shows an event, and tells whether it was new. */
  add(event) {
    if (this.#seen.has(event.id)) return false;
    this.#seen.add(event.id);
    const item = this.#show(event);
    if (item) this.element.append(item);
    return true;
  }

  /** Shows a piece of a message that is still being written. */
  preview({ event_id, delta }) {
    if (!this.#seen.has(event_id)) this.#draft(event_id).append(delta.content.text);
  }

  mark(marks) {
    for (const [id, touched] of Object.entries(marks)) {
      const label = ({ skill, part }) =>
        h("span.badge.plain", h(`span.swatch.${PARTS[part][0]}`), `${PARTS[part][1]} ${skill}`);
      if (this.#calls.has(id)) fill(this.#calls.get(id).marks, touched.map(label));
    }
  }

  #draft(id) {
    if (!this.#drafts.has(id)) this.#drafts.set(id, this.element.appendChild(h("div.message")));
    return this.#drafts.get(id);
  }

  #show(event) {
    const call = this.#calls.get(event.tool_use_id ?? event.custom_tool_use_id);
    switch (event.type) {
      case "user.message":
        return h("div.message.own", textOf(event));
      case "agent.message": {
        const message = fill(this.#draft(event.id), textOf(event));
        this.#drafts.delete(event.id);
        // If this fails, the plain text stays.
        post(`${CONSOLE}/markdown`, { text: textOf(event) }).then(
          (parts) => fill(message, prose(parts)),
          () => {},
        );
        return null;
      }
      case "span.model_request_end":
        for (const abandoned of this.#drafts.values()) abandoned.remove();
        this.#drafts.clear();
        return null;
      case "agent.tool_use":
      case "agent.custom_tool_use":
        return this.#open(event);
      case "user.tool_confirmation":
        if (call) fill(call.question);
        if (call && event.result === "deny") call.failure = "Denied";
        return null;
      case "agent.tool_result":
      case "user.custom_tool_result":
        if (!call) return null;
        fill(call.question);
        fill(call.state, event.is_error && badge(call.failure, "bad"));
        call.details.append(h("pre", { tabindex: 0 }, textOf(event) || "No output."));
        return null;
      case "session.error":
        return problem(
          `${event.error.message} ${event.error.retry_status.type === "retrying" ? "(The session goes on.)" : "(Send a message to try again.)"}`,
        );
      case "user.interrupt":
        return h("small", "Interrupted");
      case "agent.thread_context_compacted":
        return h("small", "The conversation so far was summarized, to make room.");
      case "agent.thread_message_sent":
      case "agent.thread_message_received": {
        const title = event.type.endsWith("sent")
          ? "Sent to another agent"
          : "Heard from another agent";
        return h(
          "div.call",
          h("details", h("summary", title), h("pre", { tabindex: 0 }, textOf(event))),
        );
      }
      default:
        return null;
    }
  }

  #open({ id, type, name, input, evaluated_permission }) {
    const asks = evaluated_permission === "ask";
    const [marks, question] = [h("span.row"), h("div.question")];
    const state = h(
      "span",
      badge(type === "agent.tool_use" ? "No result yet" : "Waits for its client"),
    );
    const gist = String(
      input?.command ?? input?.file_path ?? input?.pattern ?? input?.query ?? input?.url ?? "",
    );
    const details = h(
      "details",
      { open: asks },
      h("summary", h("strong", name), h("code", gist), marks, state),
      h("pre", { tabindex: 0 }, JSON.stringify(input, null, 2)),
    );
    const answer = (result) => () =>
      this.#send({ type: "user.tool_confirmation", tool_use_id: id, result });
    if (asks)
      fill(
        question,
        h("span", "May the agent do this?"),
        button("Allow", answer("allow"), "primary"),
        button("Deny", answer("deny")),
      );
    this.#calls.set(id, { marks, question, state, details, failure: "Failed" });
    return h("div.call", details, question);
  }
}
