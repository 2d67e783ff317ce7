import { expect, test } from "vitest";
import { stretchAround } from "./stretch";

test("a small scroll fetches nothing, and nearing an edge moves the stretch", () => {
  const held = stretchAround(500, 510);
  expect(held).toEqual({ offset: 460, limit: 90 });
  expect(stretchAround(480, 490, held)).toBe(held);
  expect(stretchAround(470, 480, held).offset).toBe(430);
  expect(stretchAround(530, 540, held).offset).toBe(490);
});

test("the start is no edge", () => {
  const held = stretchAround(10, 20);
  expect(stretchAround(0, 10, held)).toBe(held);
});
