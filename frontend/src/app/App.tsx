import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { StatusContext, statusRequest } from "../api/status";
import { useApi } from "../api/useApi";
import { Page } from "../components/Page";
import type { Section } from "../feature";
import { SECTIONS, TABS } from "../features";
import { ActionsProvider } from "../features/actions";
import { m } from "../messages";
import { ErrorBoundary } from "./ErrorBoundary";
import { type DialogName, Shortcuts } from "./keyboard/Shortcuts";
import { Menu } from "./Menu";
import { NoHome } from "./NoHome";
import { TopBar } from "./TopBar";

export function App() {
  const [location] = useLocation();
  const [dialog, setDialog] = useState<DialogName>();
  const status = useApi(statusRequest).data;
  const [, first, ...rest] = location.split("/");
  const section = SECTIONS.find(({ path }) => path === first);
  const id = rest.join("/");
  const tab = TABS.find((each) => each.section === first && each.path === id);
  const worksWithoutHome =
    section?.worksWithoutHome || (section?.showsInk && status?.ink_dirs.length);
  useEffect(() => {
    if (location) window.scrollTo(0, 0);
  }, [location]);

  return (
    <div className="app">
      <Menu current={first} onKeys={() => setDialog("keys")} />
      <TopBar status={status} hasRange={Boolean(section?.hasRange && (!id || tab))} />
      <ErrorBoundary key={location}>
        {status?.home_exists === false && !worksWithoutHome ? (
          <NoHome home={status.home} />
        ) : (
          <StatusContext value={status}>
            <ActionsProvider>
              {tab ? <tab.Page /> : <Content section={section} id={id} />}
            </ActionsProvider>
          </StatusContext>
        )}
      </ErrorBoundary>
      <Shortcuts dialog={dialog} onDialog={setDialog} />
    </div>
  );
}

function Content({ section, id }: { section: Section | undefined; id: string }) {
  if (section && !id) return <section.List />;
  // wouter decodes the path but for its reserved characters.
  const decoded = id.replace(/%(2[346BCF]|3[ABDF]|40)/gi, decodeURIComponent);
  return section?.Item ? <section.Item id={decoded} /> : <Page title={m.shell.notFound} />;
}
