import type { ComponentType } from "react";
import useSWRImmutable from "swr/immutable";

/** Makes a page that is downloaded when first shown. React's `lazy` would delay it by 300 ms. */
export function lazyPage<Module extends object, Name extends keyof Module & string>(
  name: Name,
  load: () => Promise<Module>,
): Module[Name] {
  return ((props: object) => <Downloaded name={name} load={load} props={props} />) as Module[Name];
}

function Downloaded(page: { name: string; load: () => Promise<object>; props: object }) {
  const { data, error } = useSWRImmutable(["page", page.load], page.load);
  if (error) throw error;
  const Loaded = (data as Record<string, ComponentType> | undefined)?.[page.name];
  return Loaded ? <Loaded {...page.props} /> : <main />;
}
