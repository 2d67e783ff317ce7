// This is the wording that all features share. Each feature keeps its own in a folder like this one.
// Sentences that come from the server, such as problems, are shown as they arrive.
import { en } from "./en";
import { language, locale } from "./language";

const chinese = language === "zh" ? await import("./chinese") : undefined;

export const m = { ...(chinese?.shared ?? en), locale };

/** Returns the shared wording and that of the feature in `folder`, in the reader's language. */
export function featureMessages<Own extends object>(folder: string, english: Own): typeof m & Own {
  return { ...m, ...((chinese?.ofFeature(folder) as Own | undefined) ?? english) };
}
