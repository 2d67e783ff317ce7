// This file says what a feature can declare. The menu, the routes, the search and the wording of
// findings all follow from the declarations, which `features/index.ts` lists.
import { type ComponentType, createContext, useContext } from "react";
import type { Finding } from "./api/types";

export interface Feature {
  sections?: Section[];
  tabs?: Tab[];
  findings?: FindingWordings;
  search?: SearchSource;
}

/** A section is the page at `/path`, together with the pages of its items at `/path/id`. */
export interface Section {
  path: string;
  /** A section without a title is left out of the menu and the palette. */
  title?: string;
  List: ComponentType;
  /** This names the list in the strip of a section that has tabs. */
  listTitle?: string;
  Item?: ComponentType<{ id: string }>;
  /** The top bar offers a time range on the list page and its tabs. */
  hasRange?: boolean;
  /** The section is shown even when the Hermes home does not exist. */
  worksWithoutHome?: boolean;
  /** The section is shown without a home if the server has folders of Ink transcripts. */
  showsInk?: boolean;
}

/** A tab is the page at `/section/path`. It draws itself in a `TabbedPage`. */
export interface Tab {
  section: string;
  path: string;
  title: string;
  Page: ComponentType;
}

/** Each kind of finding has a function that puts its facts into words. */
export type FindingWordings = { [Kind in Finding["kind"]]?: (facts: never) => FindingWords };

export interface FindingWords {
  text: string;
  /** These are supporting facts, and errors as their source gave them. Empty ones are left out. */
  details?: (string | null | false)[];
  fix: string;
  /** This words the one row that stands for `n` findings of the kind. */
  group: (n: number) => string;
  /** That row lists the finding by this name, or else by its subject. */
  name?: string;
}

/** A search source adds a feature's items to the Search page and the palette. */
export interface SearchSource {
  title: string;
  /** Sources are shown from the lowest order to the highest. */
  order: number;
  useMatches: (words: string[]) => Matches;
}

export interface Matches {
  matches: Match[];
  total: number;
  /** This link leads to the page that has the rest. */
  href: string;
}

export interface Match {
  text: string;
  href: string;
  profile: string | null;
}

/** The app provides the list of features, because a feature that imported it would make a cycle. */
export const FeaturesContext = createContext<Feature[]>([]);

export function useFeatures(): Feature[] {
  return useContext(FeaturesContext);
}
