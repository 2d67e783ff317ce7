import { m } from "../../messages";

const UNITS = ["kB", "MB", "GB", "TB"];
const digits = new Intl.NumberFormat(m.locale, { maximumFractionDigits: 1 });

/** In steps of 1,024, as memory is. */
export function size(bytes: number): string {
  const step = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 1), UNITS.length);
  return `${digits.format(bytes / 1024 ** step)} ${UNITS[step - 1]}`;
}
