import { type ComponentType, useEffect } from "react";
import { Link, useLocation } from "wouter";
import { api } from "./api/client";
import { useApi } from "./api/useApi";
import { ErrorBoundary } from "./components/ErrorBoundary";
import { Page } from "./components/Page";
import { TopBar } from "./components/TopBar";
import icon from "./icon.svg";
import { m } from "./messages";
import { Conversation } from "./pages/Conversation";
import { Conversations } from "./pages/Conversations";
import { Cron } from "./pages/Cron";
import { Costs } from "./pages/costs/Costs";
import { Memory } from "./pages/Memory";
import { NoHome } from "./pages/NoHome";
import { Overview } from "./pages/overview/Overview";
import { Process } from "./pages/Process";
import { Processes } from "./pages/Processes";
import { Projects } from "./pages/Projects";
import { Skill } from "./pages/Skill";
import { Skills } from "./pages/Skills";
import { System } from "./pages/System";
import { useHref } from "./url";

interface Section {
  path: string;
  title: string;
  List: ComponentType;
  Item?: ComponentType<{ id: string }>;
  hasRange?: boolean;
  needsNoHome?: boolean;
}

const SECTIONS: Section[] = [
  { path: "", title: m.overview.title, List: Overview },
  {
    path: "conversations",
    title: m.sessions.title,
    List: Conversations,
    Item: Conversation,
    hasRange: true,
  },
  { path: "costs", title: m.costs.title, List: Costs, hasRange: true },
  { path: "cron", title: m.cron.title, List: Cron },
  { path: "memory", title: m.memory.title, List: Memory },
  { path: "skills", title: m.skills.title, List: Skills, Item: Skill },
  { path: "projects", title: m.projects.title, List: Projects },
  {
    path: "processes",
    title: m.processes.title,
    List: Processes,
    Item: Process,
    needsNoHome: true,
  },
  { path: "system", title: m.system.title, List: System, needsNoHome: true },
];

export function App() {
  const [location] = useLocation();
  const href = useHref();
  const status = useApi(api.status()).data;
  const [, first, ...rest] = location.split("/");
  const section = SECTIONS.find(({ path }) => path === first);
  const id = rest.join("/");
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
        {SECTIONS.map(({ path, title }) => (
          <Link key={path} href={href(`/${path}`)} aria-current={path === first && "page"}>
            {title}
          </Link>
        ))}
      </nav>
      <TopBar status={status} hasRange={Boolean(section?.hasRange && !id)} />
      <ErrorBoundary key={location}>
        {status?.home_exists === false && !section?.needsNoHome ? (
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
