import { plural } from "./plural";

export const search = {
  title: "Search",
  everything: "Search everything",
  hint: "Type in the top bar to search messages, titles, memory, skills, jobs and projects.",
  elsewhere: "Titles, memory and more",
  total: (n: number, isExact: boolean) =>
    (isExact ? "" : "At least ") + plural(n, "match", "matches"),
  none: "No message holds all of these words.",
  noneYet: "None of the latest messages matches. The next page looks further back.",
};
