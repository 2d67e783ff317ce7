import { useEffect, useState } from "react";
import { useLocation } from "wouter";
import { useFollowedCounts } from "./api/findings";
import { api } from "./api/routes";
import { StatusContext } from "./api/status";
import { useApi } from "./api/useApi";
import { ErrorBoundary } from "./components/ErrorBoundary";
import { Menu } from "./components/Menu";
import { Page } from "./components/Page";
import { TopBar } from "./components/TopBar";
import { type DialogName, Shortcuts } from "./keyboard/Shortcuts";
import { m } from "./messages";
import { NoHome } from "./pages/NoHome";
import { SECTIONS, type Section } from "./sections";
import { useProfile } from "./url";

export function App() {
  const [location] = useLocation();
  const [dialog, setDialog] = useState<DialogName>();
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
      <Menu current={first} onKeys={() => setDialog("keys")} />
      <TopBar status={status} hasRange={Boolean(section?.hasRange && !id)} />
      <ErrorBoundary key={location}>
        {status?.home_exists === false && !needsNoHome ? (
          <NoHome home={status.home} />
        ) : (
          <StatusContext value={status}>
            <Content section={section} id={id} />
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
