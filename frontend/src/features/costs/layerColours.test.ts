import { expect, test } from "vitest";
import { layerColours } from "./layerColours";

test("a model keeps its colour on drilling in, and no two in a chart share one", () => {
  expect(layerColours("model", ["a", "b", "c"])).toEqual([0, 1, 2]);
  expect(layerColours("model", ["c"])).toEqual([2]);
  expect(layerColours("model", ["d", "e", "f", "g"])).toEqual([3, 4, 5, 0]);
  expect(layerColours("model", ["a", "g", "b"])).toEqual([0, 2, 1]);
  expect(layerColours("source", ["c"])).toEqual([0]);
});
