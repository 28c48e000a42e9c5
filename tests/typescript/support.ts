// `tests/test_sdk.py` starts the server and the scripted model, and passes their addresses.

import assert from "node:assert/strict";
import Anthropic, { toFile } from "@anthropic-ai/sdk";

function variable(name: string): string {
  const value = process.env[name];
  assert.ok(value, `${name} is not set`);
  return value;
}

export const client = new Anthropic({
  baseURL: variable("BOTTEGA_URL"),
  apiKey: variable("BOTTEGA_API_KEY"),
  maxRetries: 0,
});

let calls = 0;

export function call(name: string, input: object): object {
  return { type: "tool_use", id: `toolu_${++calls}`, name, input };
}

/** Gives the model its next replies. */
export async function play(...steps: (string | object)[]): Promise<void> {
  await fetch(`${variable("MODEL_URL")}/play`, { method: "POST", body: JSON.stringify(steps) });
}

/** The last request that the model received. */
export async function heard(): Promise<string> {
  const requests = (await (await fetch(`${variable("MODEL_URL")}/requests`)).json()) as object[];
  return JSON.stringify(requests.at(-1));
}

export async function uploadSkill(): Promise<Anthropic.Skill> {
  const manifest = "---\nname: shout\ndescription: Use to shout.\n---\nBODY-OF-SKILL\n";
  const script = '#!/bin/sh\n# SCRIPT-SOURCE\ntr a-z A-Z < "$1" > "$OUTPUT_DIR/loud.txt"\n';
  const files = [
    await toFile(Buffer.from(manifest), "shout/SKILL.md"),
    await toFile(Buffer.from(script), "shout/scripts/shout"),
  ];
  return client.skills.create({ files });
}

export async function uploadFile(): Promise<string> {
  return (await client.files.upload({ file: await toFile(Buffer.from("hello\n"), "quiet.txt") }))
    .id;
}
