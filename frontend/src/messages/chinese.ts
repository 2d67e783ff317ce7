// All the Chinese wording is gathered here into one download, which English readers never fetch.
export { zh as shared } from "./zh";

const files = import.meta.glob<object>("../features/*/messages/zh.ts", {
  eager: true,
  import: "zh",
});

export function ofFeature(folder: string): object | undefined {
  return files[`../features/${folder}/messages/zh.ts`];
}
