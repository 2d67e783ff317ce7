// Filters live in the URL, so that Back works and a view can be shared.

import { useContext } from "react";
import { useLocation, useSearchParams } from "wouter";
import { type Query, queryString } from "./api/client";
import type { UrlValue } from "./api/route";
import { StatusContext } from "./api/status";
import { addDays, dayIn } from "./format";
import { useNow } from "./useNow";

const RANGE_DAYS = { today: 1, "7d": 7, "30d": 30, "90d": 90 } as const;
type Range = keyof typeof RANGE_DAYS;

type Item = { id: string | null; profile: string | null | undefined };
type SetParams = (changes: Query, options?: { replace?: boolean }) => void;

export function useParams(): [Record<string, UrlValue | undefined>, SetParams] {
  const [params, setParams] = useSearchParams();
  const set: SetParams = (changes, options) => {
    // A cursor belongs to the query that it came from.
    const next = { ...Object.fromEntries(params), cursor: null, ...changes };
    setParams(new URLSearchParams(queryString(next)), options);
  };
  return [Object.fromEntries(params) as Record<string, UrlValue>, set];
}

export function useProfile(): string | undefined {
  return useParams()[0].profile;
}

/**
 * Makes links that keep the top bar's choices. A link that names a profile of its own narrows only
 * the page that it leads to, and says so with `scope=page`.
 */
export function useHref(): (path: string, query?: Query) => string {
  const [{ profile, range, scope }] = useParams();
  const [location] = useLocation();
  const chosen = scope ? undefined : profile;
  return (path, query) => {
    const next = { profile: path === location ? profile : chosen, range, ...query };
    const isNarrowed = next.profile && next.profile !== chosen;
    return path + queryString({ ...next, scope: isNarrowed ? "page" : null });
  };
}

/** Makes such a link from one that the server gave, which can have a query of its own. */
export function useServerHref(): (link: string) => string {
  const href = useHref();
  return (link) => {
    const [path = "", search] = link.split("?");
    return href(path, Object.fromEntries(new URLSearchParams(search)));
  };
}

/** Returns today's date in Hermes's time zone, which is where the API cuts days. */
export function useToday(): string {
  const zone = useContext(StatusContext)?.timezone;
  return dayIn(useNow(60_000), zone);
}

export function usePeriod(): { since?: string; until?: string } {
  const [{ range, since, until }] = useParams();
  const today = useToday();
  if (since || until) return { since, until };
  const days = RANGE_DAYS[range as Range];
  return days ? { since: addDays(today, 1 - days) } : {};
}

/** Two profiles can use one id, so a link to an item names its owner. */
export function useOwner(): string | undefined {
  const [{ of, profile }] = useParams();
  return of ?? profile;
}

export function itemPath(section: string, id: string): string {
  return `/${section}/${encodeURIComponent(id)}`;
}

/** Makes links to an item's page. Each names the profile that owns the item. */
export function useItemHref(section: string): (item: Item, query?: Query) => string {
  const href = useHref();
  return ({ id, profile }, query) => href(itemPath(section, id ?? ""), { of: profile, ...query });
}
