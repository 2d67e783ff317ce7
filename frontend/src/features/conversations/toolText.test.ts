import { expect, test } from "vitest";
import { gistOf, readable } from "./toolText";

test("an object is laid out by field, and other text is left as it is", () => {
  expect(readable('{"output": "a\\nb", "exit_code": 0}')).toBe("output:\na\nb\nexit_code: 0");
  for (const text of ['{"cut": "in the mid', "null", "[1]", "{}"]) {
    expect(readable(text)).toBe(text);
  }
});

test("the gist of a call is its values", () => {
  expect(gistOf('{"command": "ls", "timeout": 5}')).toBe("ls · 5");
});
