// One session, as it happens.

import { CONSOLE, get, getAll, post, remove } from "./api.js";
import { composer } from "./chat.js";
import { count, fill, h } from "./dom.js";
import { outputList } from "./outputs.js";
import { statusBadge } from "./sessions.js";
import { Timeline } from "./timeline.js";
import { ask, badge, button, heading, notify, panel, shares } from "./widgets.js";

const STREAMED = [
  "event_delta",
  "user.message",
  "user.interrupt",
  "user.tool_confirmation",
  "user.custom_tool_result",
  "agent.message",
  "agent.tool_use",
  "agent.custom_tool_use",
  "agent.tool_result",
  "agent.thread_context_compacted",
  "agent.thread_message_sent",
  "agent.thread_message_received",
  "span.model_request_end",
  "session.error",
  "session.status_running",
  "session.status_idle",
  "session.status_rescheduled",
  "session.status_terminated",
];

/** Hands every event to `take` in order, some more than once, however often the connection drops. */
function follow(path, signal, take, onLost) {
  const stream = new EventSource(`${path}/events/stream?event_deltas[]=agent.message`);
  signal.addEventListener("abort", () => stream.close());
  // The stream begins at the present, so what it brings waits for the list of what came before.
  let queue = Promise.resolve();
  const enqueue = (work) => {
    queue = queue.then(work).catch(onLost);
  };
  stream.onopen = () => enqueue(async () => take(await getAll(`${path}/events`)));
  stream.onerror = onLost;
  for (const type of STREAMED) {
    stream.addEventListener(type, ({ data }) => enqueue(() => take([JSON.parse(data)])));
  }
}

/** Runs `work` when called, but never twice at once: calls meanwhile make one more run. */
function coalesced(work) {
  let [running, isDue] = [Promise.resolve(), false];
  return () => {
    if (isDue) return;
    isDue = true;
    running = running
      .then(() => {
        isDue = false;
        return work();
      })
      .catch((error) => notify(error.message, "bad"));
  };
}

export async function sessionPage({ id, signal }) {
  const path = `/v1/sessions/${id}`;
  const { title, agent, status: first } = await get(path);
  const send = (event) => post(`${path}/events`, { events: [event] });
  const timeline = new Timeline(send);
  const [status, context, outputs, inputs] = [
    h("span", { role: "status" }),
    h("div.stack"),
    h("div"),
    h("small"),
  ];
  const working = h("p.muted.working", { hidden: true }, "The agent is at work");
  const interrupt = button("Interrupt", () => send({ type: "user.interrupt" }), "danger");
  const box = composer(
    () => id,
    () => {},
    interrupt,
  );

  let current = first;
  function showStatus() {
    fill(status, statusBadge(current));
    interrupt.hidden = current === "idle";
    working.hidden = current !== "running" && current !== "rescheduling";
    box.hidden = current === "terminated";
  }

  const measure = coalesced(async () => {
    if (signal.aborted) return;
    const [spent, files, { resources }] = await Promise.all([
      get(`${CONSOLE}/sessions/${id}/disclosure`),
      getAll("/v1/files", { scope_id: id }),
      get(path),
    ]);
    timeline.mark(spent.marks);
    fill(
      context,
      shares([
        ["metadata", "Metadata", spent.metadata, "names and descriptions"],
        ["instructions", "Instructions", spent.instructions, "each SKILL.md read"],
        ["resources", "Resources", spent.resources, "files read, scripts' output"],
        ["conversation", "Conversation", spent.conversation, "everything else"],
      ]),
    );
    fill(outputs, outputList(files));
    fill(
      inputs,
      resources.length > 0 &&
        `Given: ${resources.map(({ mount_path }) => mount_path.split("/").at(-1)).join(", ")}`,
    );
  });

  function take(events) {
    const wasAtEnd = innerHeight + scrollY > document.body.scrollHeight - 80;
    for (const event of events) {
      if (event.type === "event_delta") timeline.preview(event);
      else if (timeline.add(event)) {
        const named = event.type
          .match(/^session\.status_(.*)/)?.[1]
          .replace("rescheduled", "rescheduling");
        if (named) current = event.stop_reason?.type === "requires_action" ? "waiting" : named;
        if (named || event.type === "agent.tool_result") measure();
      }
    }
    showStatus();
    if (wasAtEnd && events.length === 1) box.scrollIntoView({ block: "nearest" });
  }

  const destroy = () =>
    ask(
      "Delete this session?",
      "Delete for good",
      h("p", "Its messages and files go with it."),
      async () => {
        await remove(path);
        location.hash = "#/sessions";
      },
    );
  showStatus();
  measure();
  if (!signal.aborted)
    follow(path, signal, take, () => fill(status, badge("Connection lost", "warn")));
  return [
    heading(
      title || "Session",
      `${agent.name} · ${agent.model.id} · ${count(agent.skills.length, "skill")}`,
      status,
      button("Delete", destroy, "danger"),
    ),
    h(
      "div.columns",
      h("div.stack", timeline.element, working, box),
      h(
        "div.stack.pinned",
        panel("Context, in estimated tokens", context),
        panel("Files", outputs, inputs),
      ),
    ),
  ];
}
