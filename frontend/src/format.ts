import type { Usage } from "./api/types";
import { m } from "./messages";
import { tenths, count as whole } from "./messages/numbers";

type Maybe<T> = T | null | undefined;

export const DAY_MS = 86_400_000;

const atMostTenths = new Intl.NumberFormat(m.locale, { maximumFractionDigits: 1 });
const compact = new Intl.NumberFormat(m.locale, {
  notation: "compact",
  maximumSignificantDigits: 3,
});
const currency = { style: "currency", currency: "USD" } as const;
const cents = new Intl.NumberFormat(m.locale, currency);
const underACent = new Intl.NumberFormat(m.locale, { ...currency, maximumSignificantDigits: 2 });
const relative = new Intl.RelativeTimeFormat(m.locale, { style: "narrow" });
const dateAndTime = new Intl.DateTimeFormat(m.locale, {
  dateStyle: "medium",
  timeStyle: "medium",
  hourCycle: "h23",
});
const withZone = new Intl.DateTimeFormat(m.locale, {
  dateStyle: "medium",
  timeStyle: "long",
  hourCycle: "h23",
});
const dayAndClock = new Intl.DateTimeFormat(m.locale, {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  hourCycle: "h23",
});
const dayAndMonth = new Intl.DateTimeFormat(m.locale, {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});

/** Unknown reads "unknown", never 0. */
function known<T>(format: (value: T) => string): (value: Maybe<T>) => string {
  return (value) => (value == null ? m.unknown : format(value));
}

export const count = known<number>(whole);
export const tokens = known<number>(compact.format);
export const percent = known<number>((share) => `${Math.floor(share * 100 + 1e-9)}%`);
export const megabytes = known<number>((kb) => `${tenths(kb / 1024)} MB`);
export const dollars = known<number>((usd) => (usd && usd < 0.01 ? underACent : cents).format(usd));
export const signedDollars = (usd: number) => (usd < 0 ? "−" : "+") + dollars(Math.abs(usd));
export const moment = known<string | number>((time) => dateAndTime.format(new Date(time)));
export const zonedMoment = known<string>((time) => withZone.format(new Date(time)));
export const shortMoment = known<string>((time) => dayAndClock.format(new Date(time)));
export const day = (date: string) => dayAndMonth.format(new Date(date));

const SIZE_UNITS = ["kB", "MB", "GB", "TB"];

/** Formats the size of a file or a disk. The units are 1,024 apart, as they are for memory. */
export const size = known<number>((bytes) => {
  const step = Math.min(Math.max(Math.floor(Math.log2(bytes) / 10), 1), SIZE_UNITS.length);
  return `${atMostTenths.format(bytes / 1024 ** step)} ${SIZE_UNITS[step - 1]}`;
});

export function duration(seconds: number): string {
  const s = Math.max(0, Math.round(seconds));
  if (s < 60) return m.units.seconds(s);
  if (s < 3600) return m.units.minutes(Math.floor(s / 60), s % 60);
  if (s < 86_400) return m.units.hours(Math.floor(s / 3600), Math.floor(s / 60) % 60);
  return m.units.days(Math.floor(s / 86_400), Math.floor(s / 3600) % 24);
}

/** This is `duration` with tenths of a second, where those still matter. */
export function fineDuration(seconds: number): string {
  if (seconds >= 10) return duration(seconds);
  const rounded = Math.round(seconds * 10) / 10;
  return seconds > 0 && !rounded ? `<${m.units.seconds(0.1)}` : m.units.seconds(rounded);
}

export function fromNow(time: string | number, now: number): string {
  const seconds = (new Date(time).getTime() - now) / 1000;
  const size = Math.abs(seconds);
  if (size < 5) return m.justNow;
  if (size < 60) return relative.format(Math.trunc(seconds), "second");
  if (size < 3600) return relative.format(Math.trunc(seconds / 60), "minute");
  if (size < 2 * 86_400) return relative.format(Math.trunc(seconds / 3600), "hour");
  return relative.format(Math.trunc(seconds / 86_400), "day");
}

/** A trailing "+" says that some of the usage has no price. Unpriced usage is never $0. */
export function cost(usage: Usage): string {
  const unpriced = usage.unpriced_tokens ?? 0;
  if (usage.cost_usd === 0 && (usage.included_tokens ?? 0) > unpriced) {
    return m.usage.included + (unpriced ? "+" : "");
  }
  if (!usage.cost_usd && unpriced) return m.usage.unpriced;
  return atLeast(usage.cost_usd, isPartlyPriced(usage));
}

export function atLeast(usd: number | null, isPartlyPriced: boolean): string {
  return dollars(usd) + (isPartlyPriced && usd !== null ? "+" : "");
}

export function isPartlyPriced(usage: Usage): boolean {
  return Boolean(usage.cost_usd && (usage.unpriced_tokens || usage.partly_priced_tokens));
}

export function dayIn(time: number, timeZone: string | undefined): string {
  try {
    return new Date(time).toLocaleDateString("sv", { timeZone });
  } catch {
    // This browser does not know the zone, so its own is used.
    return dayIn(time, undefined);
  }
}

export function addDays(date: string, days: number): string {
  return new Date(Date.parse(date) + days * DAY_MS).toISOString().slice(0, 10);
}

/** Translates a word that Hermes chose. A word that has no name here is shown as it is. */
export function nameIn(names: Record<string, string>, word: string): string {
  return Object.hasOwn(names, word) ? (names[word] as string) : word;
}

const MOST_NAMED = 8;
const listFormat = new Intl.ListFormat(m.locale, { style: "narrow" });

/** Lists the first few names, and counts the rest. */
export function listed(names: string[]): string {
  const rest = names.length - MOST_NAMED;
  return listFormat.format(names.slice(0, MOST_NAMED)) + (rest > 0 ? ` ${m.andMore(rest)}` : "");
}

const MOST_TITLE_CHARS = 60;

/** Cuts a title so that it fits inside a sentence. */
export function shortened(title: string): string {
  const chars = [...title];
  return chars.slice(0, MOST_TITLE_CHARS).join("") + (chars.length > MOST_TITLE_CHARS ? "…" : "");
}

/** Joins the parts that are present with a middle dot. */
export function dotted(parts: (string | number | false | null | undefined)[]): string {
  return parts.filter(Boolean).join(" · ");
}
