// The files that an agent made. None is ever run: a picture is an `img`, and all else is text.

import { CONSOLE, post } from "./api.js";
import { h, prose, size } from "./dom.js";
import { button, dialog } from "./widgets.js";

const MAX_PREVIEW_BYTES = 1_000_000;
const PICTURE = /^image\/(png|jpeg|gif|webp|svg\+xml)/;
const TEXT = /^text\/|^application\/(json|xml|javascript|x-sh|x-yaml|yaml|toml)/;

function entry({ id, filename, mime_type, size_bytes }) {
  const address = `/v1/files/${id}/content`;
  const preview = async () => {
    if (PICTURE.test(mime_type))
      return dialog(filename, h("img.preview", { src: address, alt: filename }));
    const response = await fetch(address);
    if (!response.ok)
      throw new Error(`${filename} is no longer there. Ask the agent to make it again.`);
    const text = await response.text();
    const isMarkdown = filename.endsWith(".md");
    dialog(
      filename,
      isMarkdown
        ? prose(await post(`${CONSOLE}/markdown`, { text }))
        : h("pre", { tabindex: 0 }, text),
    );
  };
  const canPreview =
    PICTURE.test(mime_type) || (TEXT.test(mime_type) && size_bytes <= MAX_PREVIEW_BYTES);
  return h(
    "li.row.spread",
    h(
      "span",
      h("a", { href: address, download: true }, filename),
      h("small.below", size(size_bytes)),
    ),
    canPreview && button("Preview", preview),
  );
}

export function outputList(files) {
  const made = files.filter(({ downloadable }) => downloadable);
  return made.length
    ? h("ul.stack", made.map(entry))
    : h("p.muted", "What the agent makes shows here when its turn ends.");
}
