import { expect, test, vi } from "vitest";
import { ofFeature } from "./chinese";
import { en } from "./en";
import { zh } from "./zh";

vi.mock("./language", () => ({ language: "zh", locale: "zh-CN" }));

const english = import.meta.glob("../features/*/messages/en.ts", { eager: true, import: "en" });
const shown = import.meta.glob("../features/*/messages/index.ts", { eager: true, import: "m" });
const folders = Object.keys(english).map((path) => path.split("/")[2]);

/** The types check the rest, but not tables that are open to any key, or ignored arguments. */
function shape(messages: unknown): unknown {
  if (typeof messages === "function") return messages.length;
  if (typeof messages === "string") return "text";
  return Object.fromEntries(Object.entries(messages as object).map(([k, v]) => [k, shape(v)]));
}

test("Chinese has each shared message, with the same arguments", () => {
  expect(shape(zh)).toEqual(shape(en));
});

test.each(folders)("Chinese has each message of %s, with the same arguments", (folder) => {
  expect(shape(ofFeature(folder))).toEqual(shape(english[`../features/${folder}/messages/en.ts`]));
});

test.each(folders)("%s shows its Chinese, and hides no shared message", (folder) => {
  const m = shown[`../features/${folder}/messages/index.ts`];
  expect(m).toMatchObject(ofFeature(folder));
  expect(m).toMatchObject(zh);
});
