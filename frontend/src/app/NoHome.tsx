import { Page } from "../components/Page";
import { Panel } from "../components/Panel";
import { m } from "../messages";

export function NoHome({ home }: { home: string }) {
  return (
    <Page title={m.noHome.title}>
      <Panel>
        <div className="markdown">
          <p>
            {m.noHome.looked} <code>{home}</code>. {m.noHome.waiting}
          </p>
          <p>{m.noHome.elsewhere}</p>
          <pre>hermes-watch --home /path/to/.hermes</pre>
          <p>{m.noHome.demo}</p>
          <pre>hermes-watch --demo</pre>
        </div>
      </Panel>
    </Page>
  );
}
