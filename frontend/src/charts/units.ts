import { count, megabytes } from "../format";
import type { Unit } from "./TimeChart";

export const KILOBYTES: Unit = {
  size: 1024,
  leastSpan: 8,
  tick: (mb) => `${count(mb)} MB`,
  value: megabytes,
};

export const ROWS: Unit = {
  size: 1,
  leastSpan: 10,
  tick: count,
  value: count,
};
