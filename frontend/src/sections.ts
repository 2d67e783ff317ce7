import type { ComponentType } from "react";
import { lazyPage } from "./components/lazyPage";
import { m } from "./messages";
import { Overview } from "./pages/overview/Overview";

export interface Section {
  path: string;
  /** Without one it is not in the menu. */
  title?: string;
  List: ComponentType;
  Item?: ComponentType<{ id: string }>;
  hasRange?: boolean;
  needsNoHome?: boolean;
  showsInk?: boolean;
}

// Only the Overview is in the first download.
export const SECTIONS: Section[] = [
  { path: "", title: m.overview.title, List: Overview },
  {
    path: "conversations",
    title: m.sessions.title,
    List: lazyPage("Conversations", () => import("./pages/conversations/Conversations")),
    Item: lazyPage("Conversation", () => import("./pages/conversations/Conversation")),
    hasRange: true,
    showsInk: true,
  },
  {
    path: "costs",
    title: m.costs.title,
    List: lazyPage("Costs", () => import("./pages/costs/Costs")),
    hasRange: true,
  },
  {
    path: "cron",
    title: m.cron.title,
    List: lazyPage("Cron", () => import("./pages/cron/Cron")),
    Item: lazyPage("Job", () => import("./pages/cron/Job")),
  },
  {
    path: "memory",
    title: m.memory.title,
    List: lazyPage("Memory", () => import("./pages/memory/Memory")),
  },
  {
    path: "skills",
    title: m.skills.title,
    List: lazyPage("Skills", () => import("./pages/skills/Skills")),
    Item: lazyPage("Skill", () => import("./pages/skills/Skill")),
  },
  {
    path: "projects",
    title: m.projects.title,
    List: lazyPage("Projects", () => import("./pages/projects/Projects")),
  },
  {
    path: "processes",
    title: m.processes.title,
    List: lazyPage("Processes", () => import("./pages/processes/Processes")),
    Item: lazyPage("Process", () => import("./pages/processes/Process")),
    needsNoHome: true,
  },
  {
    path: "logs",
    title: m.logs.title,
    List: lazyPage("Logs", () => import("./pages/logs/Logs")),
    hasRange: true,
  },
  {
    path: "system",
    title: m.system.title,
    List: lazyPage("System", () => import("./pages/system/System")),
    needsNoHome: true,
  },
  {
    path: "search",
    List: lazyPage("Search", () => import("./pages/search/Search")),
    showsInk: true,
  },
];
