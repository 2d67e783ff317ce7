import type { ComponentType, ReactNode } from "react";
import useSWRImmutable from "swr/immutable";

/** Makes a page that is downloaded when first shown. React's `lazy` would delay it by 300 ms. */
export function lazyPage<Module extends object, Name extends keyof Module & string>(
  name: Name,
  load: () => Promise<Module>,
): Module[Name] {
  return lazyPart(name, load, <main />);
}

/** Does the same for a part of a page. */
export function lazyPart<Module extends object, Name extends keyof Module & string>(
  name: Name,
  load: () => Promise<Module>,
  meanwhile: ReactNode = null,
): Module[Name] {
  const part = { name, load, meanwhile };
  return ((props: object) => <Downloaded {...part} props={props} />) as Module[Name];
}

interface Part {
  name: string;
  load: () => Promise<object>;
  meanwhile: ReactNode;
  props: object;
}

function Downloaded({ name, load, meanwhile, props }: Part) {
  const { data, error } = useSWRImmutable(["download", load], load);
  if (error) throw error;
  const Loaded = (data as Record<string, ComponentType> | undefined)?.[name];
  return Loaded ? <Loaded {...props} /> : meanwhile;
}
