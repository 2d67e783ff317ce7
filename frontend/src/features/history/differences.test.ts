import { expect, test } from "vitest";
import { aroundDifference, counterparts } from "./differences";

test("only the words that differ are marked", () => {
  expect(aroundDifference("Tea is at four today", "Tea is at five today")).toEqual([
    "Tea is at ",
    "four",
    " today",
  ]);
  expect(aroundDifference("a a", "a a a")).toEqual(["a a", "", ""]);
});

test("lines pair up only where as many came as went", () => {
  const kinds = ["removed", "added", "kept", "removed", "added", "added"] as const;
  const lines = kinds.map((kind, index) => ({ kind, text: `${index}` }));
  expect(Object.fromEntries(counterparts(lines))).toEqual({ 0: "1", 1: "0" });
});
