import { type ReactNode, useEffect, useState } from "react";
import { SetTabTitleContext } from "../../components/Page";
import calmIcon from "../../icon.svg";
import { useProfile } from "../../url";
import { useOpenCounts } from "./api";
import criticalIcon from "./icon-critical.svg";
import warningIcon from "./icon-warning.svg";
import { m } from "./messages";

/** Names the browser's tab after the page inside it, and shows the open findings there too. */
export function BrowserTab({ children }: { children: ReactNode }) {
  const [title, setTitle] = useState<string>();
  const { critical = 0, warning = 0 } = useOpenCounts(useProfile()) ?? {};
  const text =
    title !== undefined && m.needsAttention.tab(critical + warning, `${title} · ${m.product}`);
  const icon = critical ? criticalIcon : warning ? warningIcon : calmIcon;
  useEffect(() => {
    if (text) document.title = text;
  }, [text]);
  useEffect(() => {
    const link = document.querySelector<HTMLLinkElement>("link[rel=icon]");
    if (link && link.href !== icon) link.href = icon;
  }, [icon]);
  return <SetTabTitleContext value={setTitle}>{children}</SetTabTitleContext>;
}
