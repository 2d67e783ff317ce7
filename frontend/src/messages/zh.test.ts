import { expect, test } from "vitest";
import { en } from "./en";
import { zh } from "./zh";

/** The types check the rest, but not tables that are open to any key, or ignored arguments. */
function shape(messages: unknown): unknown {
  if (typeof messages === "function") return messages.length;
  if (typeof messages === "string") return "text";
  return Object.fromEntries(Object.entries(messages as object).map(([k, v]) => [k, shape(v)]));
}

test("Chinese has each English message, with the same arguments", () => {
  expect(shape(zh)).toEqual(shape(en));
});
