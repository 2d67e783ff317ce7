import { useEffect } from "react";
import { useCounts } from "../api/findings";
import calmIcon from "../icon.svg";
import criticalIcon from "../icon-critical.svg";
import warningIcon from "../icon-warning.svg";
import { m } from "../messages";

/** Keeps the open findings in the tab's title and icon. */
export function BrowserTab({ title }: { title: string }) {
  const { critical = 0, warning = 0 } = useCounts() ?? {};
  const text = m.findings.tab(critical + warning, `${title} · ${m.product}`);
  const icon = critical ? criticalIcon : warning ? warningIcon : calmIcon;
  useEffect(() => {
    document.title = text;
  }, [text]);
  useEffect(() => {
    const link = document.querySelector<HTMLLinkElement>("link[rel=icon]");
    if (link && link.href !== icon) link.href = icon;
  }, [icon]);
  return null;
}
