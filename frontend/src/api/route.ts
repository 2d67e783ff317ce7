// A route is declared by its path alone. The types of its arguments and of its answer come from the
// server's OpenAPI document, so tsc reports a path, a parameter or a field that the server lacks.

import type { PathsWithMethod, SuccessResponseJSON } from "openapi-typescript-helpers";
import type { Refresh } from "./client";
import { type Query, queryString, type Request } from "./client";
import type { paths } from "./schema";

/** This is the most items that the API gives on one page. */
export const MAX_LIMIT = 5000;

/** Any parameter accepts text from the address bar, because the server checks it and says why not. */
export type UrlValue = string & { readonly fromUrl: true };

type Path = PathsWithMethod<paths, "get">;
type Operation<P extends Path> = paths[P]["get"];
type Declared<P extends Path> = NonNullable<Operation<P>["parameters"]["query"]>;

export type QueryOf<P extends Path> = {
  [Name in keyof Declared<P>]: Declared<P>[Name] | UrlValue | null;
};

/** A path takes one argument for each `{placeholder}`, in order. */
type Ids<P> = P extends `${string}}${infer Rest}` ? [string | number, ...Ids<Rest>] : [];

type Route<P extends Path> = (
  ...args: [...Ids<P>, query: QueryOf<P>]
) => Request<SuccessResponseJSON<Operation<P>>>;

/** Returns a function that makes requests to `path`. */
export function route<P extends Path>(refresh: Refresh, path: P): Route<P> {
  return (...args) => request(refresh, path, args.slice(0, -1), args.at(-1) as Query);
}

/** This is `route` for a list that is fetched in one page, unless the query has its own limit. */
export function wholeListRoute<P extends Path>(refresh: Refresh, path: P): Route<P> {
  return (...args) => {
    const query = args.at(-1) as Query;
    return request(refresh, path, args.slice(0, -1), { ...query, limit: query.limit ?? MAX_LIMIT });
  };
}

function request(refresh: Refresh, path: string, ids: unknown[], query: Query): Request<never> {
  const filled = path.replace(/\{\w+\}/g, () => encodeURIComponent(`${ids.shift()}`));
  // The URL has no leading slash, so that it also works when the server is under a sub-path.
  return { ...refresh, url: filled.slice(1) + queryString(query) };
}
