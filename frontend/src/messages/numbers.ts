import { locale } from "./language";

export const count = new Intl.NumberFormat(locale).format;
export const tenths = new Intl.NumberFormat(locale, {
  minimumFractionDigits: 1,
  maximumFractionDigits: 1,
}).format;
