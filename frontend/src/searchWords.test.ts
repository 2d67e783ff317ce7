import { expect, test } from "vitest";
import { queryOf, splitAt, wordsOf } from "./searchWords";

test("punctuation in a query is plain text", () => {
  expect(splitAt("3x12 or 3.12 (C++)", wordsOf(" 3.12  (c++ "))).toEqual([
    "3x12 or ",
    "3.12",
    " ",
    "(C++",
    ")",
  ]);
});

test("a phrase is one term, and a short word is marked where it stands alone", () => {
  const words = wordsOf('"Deploy  window" AI "exit":');
  expect(words).toEqual(["deploy window", "ai", '"exit":']);
  expect(wordsOf(queryOf(words))).toEqual(words);
  expect(splitAt("AI said deploy\nwindow", words)).toEqual([
    "",
    "AI",
    " said ",
    "deploy\nwindow",
    "",
  ]);
});
