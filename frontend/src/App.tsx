import { type ComponentType, useEffect } from "react";
import { Link, useLocation } from "wouter";
import { api } from "./api/client";
import { useFollowedCounts } from "./api/findings";
import { useApi } from "./api/useApi";
import { ErrorBoundary } from "./components/ErrorBoundary";
import { lazyPage } from "./components/lazyPage";
import { Page } from "./components/Page";
import { TopBar } from "./components/TopBar";
import icon from "./icon.svg";
import { m } from "./messages";
import { NoHome } from "./pages/NoHome";
import { Overview } from "./pages/overview/Overview";
import { useHref, useProfile } from "./url";

interface Section {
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
const SECTIONS: Section[] = [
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
    List: lazyPage("Cron", () => import("./pages/Cron")),
    Item: lazyPage("Job", () => import("./pages/cron/Job")),
  },
  {
    path: "memory",
    title: m.memory.title,
    List: lazyPage("Memory", () => import("./pages/Memory")),
  },
  {
    path: "skills",
    title: m.skills.title,
    List: lazyPage("Skills", () => import("./pages/Skills")),
    Item: lazyPage("Skill", () => import("./pages/Skill")),
  },
  {
    path: "projects",
    title: m.projects.title,
    List: lazyPage("Projects", () => import("./pages/Projects")),
  },
  {
    path: "processes",
    title: m.processes.title,
    List: lazyPage("Processes", () => import("./pages/Processes")),
    Item: lazyPage("Process", () => import("./pages/Process")),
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

export function App() {
  const [location] = useLocation();
  const href = useHref();
  useFollowedCounts(useProfile());
  const status = useApi(api.status()).data;
  const [, first, ...rest] = location.split("/");
  const section = SECTIONS.find(({ path }) => path === first);
  const id = rest.join("/");
  const needsNoHome = section?.needsNoHome || (section?.showsInk && status?.ink_dirs.length);
  useEffect(() => {
    if (location) window.scrollTo(0, 0);
  }, [location]);

  return (
    <div className="app">
      <nav aria-label={m.shell.pages}>
        <Link className="brand" href={href("/")}>
          <img src={icon} alt="" width={22} height={22} />
          {m.product}
        </Link>
        {SECTIONS.filter(({ title }) => title).map(({ path, title }) => (
          <Link key={path} href={href(`/${path}`)} aria-current={path === first && "page"}>
            {title}
          </Link>
        ))}
      </nav>
      <TopBar status={status} hasRange={Boolean(section?.hasRange && !id)} />
      <ErrorBoundary key={location}>
        {status?.home_exists === false && !needsNoHome ? (
          <NoHome home={status.home} />
        ) : (
          <Content section={section} id={id} />
        )}
      </ErrorBoundary>
    </div>
  );
}

function Content({ section, id }: { section: Section | undefined; id: string }) {
  if (section && !id) return <section.List />;
  // wouter decodes the path but for its reserved characters.
  const decoded = id.replace(/%(2[346BCF]|3[ABDF]|40)/gi, decodeURIComponent);
  return section?.Item ? <section.Item id={decoded} /> : <Page title={m.shell.notFound} />;
}
