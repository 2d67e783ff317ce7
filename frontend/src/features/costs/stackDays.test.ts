import { expect, test } from "vitest";
import type { Schemas } from "../../api/types";
import { stackDays, sumSince } from "./stackDays";

function day(key: string, costs: Record<string, number | null>) {
  const parts = Object.entries(costs).map(([key, cost_usd]) => ({ key, cost_usd }));
  return { key, parts } as Schemas["CostRow"];
}

test("quiet days keep their place, and an unpriced model stays unpriced", () => {
  const rows = [day("2026-01-31", { local: null, large: 1 }), day("2026-02-02", { large: 2 })];
  const { days, layers } = stackDays(rows, "2026-01-31", "2026-02-02");
  expect(days).toEqual(["2026-01-31", "2026-02-01", "2026-02-02"]);
  expect(layers.map(({ key, total }) => [key, total.cost_usd])).toEqual([
    ["large", 3],
    ["local", null],
  ]);
});

test("a sum since a day leaves out earlier and undated usage", () => {
  const costs = { "2026-01-04": 1, "2026-01-05": 2, "2026-01-06": 4, unknown: 8 };
  const rows = Object.entries(costs).map(([key, cost_usd]) => ({ key, cost_usd }));
  expect(sumSince(rows as Schemas["CostRow"][], "2026-01-05")?.cost_usd).toBe(6);
});

test("the cheapest of many models are folded together, and nothing is lost", () => {
  const rows = [day("2026-01-05", { a: 1, b: 2, c: 3, d: 4, e: 5, f: 6, g: 7 })];
  const { layers } = stackDays(rows, "2026-01-05", "2026-01-05");
  expect(layers.map(({ key }) => key)).toEqual(["g", "f", "e", "d", "c", null]);
  expect(layers.at(-1)?.total.cost_usd).toBe(3);
});
