import { expect, test } from "vitest";
import { splitAt, wordsOf } from "./searchWords";

test("punctuation in a query is plain text", () => {
  expect(splitAt("3x12 or 3.12 (C++)", wordsOf(" 3.12  (c++ "))).toEqual([
    "3x12 or ",
    "3.12",
    " ",
    "(C++",
    ")",
  ]);
});
