import { createContext, type ReactNode, useContext, useEffect } from "react";
import { Link } from "wouter";
import { absolute, type Request } from "../api/client";
import { StatusContext } from "../api/status";
import { m } from "../messages";
import { useHref } from "../url";
import { CopyButton } from "./CopyButton";

/** A page reports its title through this context, to the component that names the browser's tab. */
export const SetTabTitleContext = createContext<(title: string) => void>(() => {});

interface Props {
  title: string;
  lead?: ReactNode;
  parent?: { path: string; title: string };
  badges?: ReactNode;
  /** The page is drawn from these requests, and offers them as curl commands. */
  requests?: Request<unknown>[];
  children?: ReactNode;
}

export function Page({ title, lead, parent, badges, requests, children }: Props) {
  const href = useHref();
  const eventTrouble = useContext(StatusContext)?.event_trouble;
  const setTabTitle = useContext(SetTabTitleContext);
  useEffect(() => setTabTitle(title), [setTabTitle, title]);
  return (
    <main>
      <header className="page-head">
        <div>
          {parent && (
            <Link className="crumb" href={href(parent.path)}>
              ‹ {parent.title}
            </Link>
          )}
          <div className="line">
            <h1>{title}</h1>
            {badges}
          </div>
          {lead && <p className="muted">{lead}</p>}
        </div>
        {requests && <Curl requests={requests} />}
      </header>
      {eventTrouble && <p className="notice">{m.shell.eventTrouble[eventTrouble]}</p>}
      {children}
    </main>
  );
}

function Curl({ requests }: { requests: Request<unknown>[] }) {
  const needsToken = useContext(StatusContext)?.needs_token;
  const curl = needsToken ? 'curl -H "Authorization: Bearer $HERMES_WATCH_TOKEN"' : "curl";
  // An id can hold a quote, which must not end the shell's.
  const commands = requests.map(({ url }) => `${curl} '${absolute(url).replaceAll("'", "%27")}'`);
  const text = commands.join("\n");
  return (
    <details className="curl">
      <summary>{m.shell.curl}</summary>
      <div>
        <pre>{text}</pre>
        <CopyButton text={text} />
      </div>
    </details>
  );
}
