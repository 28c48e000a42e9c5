// The queue of versions that the scanner blocked or warned of.

import { get, post } from "./api.js";
import { h, time } from "./dom.js";
import { capabilityList, remarkList, shortDigest, verdictBadge } from "./source.js";
import { ask, button, empty, field, heading, notify, refresh, tabs } from "./widgets.js";

const PAGE_SIZE = 25;

export function rulingButtons({ digest, name, verdict, ruling }) {
  // A ruling can come before the upload that would give the name.
  const subject = name || shortDigest(digest);
  const offer = (action, wanted, effect, style) => {
    const rule = async ({ reason }) => {
      await post(`/bottega/v1/scans/${digest}`, { ruling: wanted, reason });
      notify(`${subject} is ${wanted}`);
      refresh();
    };
    const reason = () =>
      field("Reason", h("input", { name: "reason", required: true, maxlength: 1000 }));
    return button(
      action,
      () => ask(`${action} ${subject}?`, action, [h("p", effect), reason()], rule),
      style,
    );
  };
  return h(
    "div.row",
    ruling !== "allowed" &&
      (ruling || verdict !== "pass") &&
      offer(
        "Allow",
        "allowed",
        "These exact files may then be uploaded and used in every workspace.",
      ),
    ruling !== "revoked" &&
      offer(
        "Revoke",
        "revoked",
        "These exact files stop working at once, in every workspace.",
        "danger",
      ),
  );
}

function entry(scan) {
  return h(
    "section.panel",
    h(
      "div.row.spread",
      h("div.row", h("h2", scan.name || "A version not yet seen"), verdictBadge(scan)),
      rulingButtons(scan),
    ),
    h("small", time(scan.created_at), " · ", h("code", scan.digest)),
    scan.reason && h("p", h("strong", "Reason: "), scan.reason),
    scan.findings.length > 0 && remarkList(scan.findings),
    capabilityList(scan.capabilities),
  );
}

export async function reviewPage({ query }) {
  const { data } = await get("/bottega/v1/scans");
  const groups = {
    waiting: data
      .filter(({ ruling }) => !ruling)
      .sort((a, b) => (b.verdict === "fail") - (a.verdict === "fail")),
    decided: data.filter(({ ruling }) => ruling),
  };
  const shown = query.show === "decided" ? "decided" : "waiting";
  const rest = [...groups[shown]];
  const list = h("div.stack", rest.splice(0, PAGE_SIZE).map(entry));
  const more = button("Show more", () => {
    list.append(...rest.splice(0, PAGE_SIZE).map(entry));
    more.hidden = !rest.length;
  });
  return [
    heading(
      "Review",
      "A blocked version cannot be used until you allow it. One with warnings can, until you revoke it.",
    ),
    tabs("Review", shown, [
      ["waiting", `Waiting (${groups.waiting.length})`, "#/review"],
      ["decided", `Decided (${groups.decided.length})`, "#/review?show=decided"],
    ]),
    groups[shown].length
      ? list
      : empty(
          "Nothing here",
          "Every upload is scanned. Whatever fails or warns waits here for your decision.",
        ),
    rest.length > 0 && more,
  ];
}
