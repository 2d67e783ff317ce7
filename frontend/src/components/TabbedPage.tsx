import type { ComponentProps } from "react";
import { Link, useLocation } from "wouter";
import { useFeatures } from "../feature";
import { useHref, useParams } from "../url";
import { Page } from "./Page";

/** Draws a page under the title of its section and the strip of that section's tabs. */
export function TabbedPage({ children, ...page }: Omit<ComponentProps<typeof Page>, "title">) {
  const [features, href, [location]] = [useFeatures(), useHref(), useLocation()];
  const [{ since, until }] = useParams();
  const [, first, current = ""] = location.split("/");
  const section = features.flatMap((each) => each.sections ?? []).find((s) => s.path === first);
  const tabs = features.flatMap((each) => each.tabs ?? []).filter((tab) => tab.section === first);
  return (
    <Page title={section?.title ?? ""} {...page}>
      <div className="tabs">
        {[{ path: "", title: section?.listTitle }, ...tabs].map(({ path, title }) => (
          <Link
            key={path}
            href={href(`/${first}${path && `/${path}`}`, { since, until })}
            aria-current={path === current && "page"}
          >
            {title}
          </Link>
        ))}
      </div>
      {children}
    </Page>
  );
}
