import { api } from "../../api/routes";
import { useApi } from "../../api/useApi";
import { Page } from "../../components/Page";
import { addDays } from "../../format";
import { m } from "../../messages";
import { useProfile, useToday } from "../../url";
import { CronCard, RssCard, SPEND_DAYS, SpendCard } from "./cards";
import { NeedsAttention } from "./NeedsAttention";
import { Now, nowRequest } from "./Now";
import { changeRequests, SinceYesterday } from "./SinceYesterday";

// Sums need not follow each write of a busy agent.
const SUMS_REST_MS = 500;

export function Overview() {
  const profile = useProfile();
  const today = useToday();
  const yesterday = addDays(today, -1);
  const requests = {
    findings: api.findings({ profile }),
    running: nowRequest(profile),
    recent: api.sessions({ profile, since: yesterday, limit: 1 }),
    costs: api.costs({ profile, since: addDays(today, 1 - SPEND_DAYS), split: "model" }),
    cron: api.cron({ profile }),
    traces: api.traces({ profile, live: true }),
    memory: api.memory({ profile }),
    skills: api.skills({ profile }),
    projects: api.projects({ profile }),
    ...changeRequests(profile, yesterday),
  };
  const findings = useApi(requests.findings);
  const recent = useApi(requests.recent, SUMS_REST_MS);
  const costs = useApi(requests.costs, SUMS_REST_MS);
  const cron = useApi(requests.cron);
  const traces = useApi(requests.traces);
  const memory = useApi(requests.memory);
  const skills = useApi(requests.skills);
  const projects = useApi(requests.projects, 10 * SUMS_REST_MS);

  const failed = [recent, costs, memory, skills, projects].find(
    ({ data, error }) => error && !data,
  );

  return (
    <Page title={m.overview.title} requests={Object.values(requests)}>
      <NeedsAttention answer={findings} />
      <Now />
      <div className="columns">
        <SpendCard answer={costs} today={today} />
        <RssCard answer={traces} />
        <CronCard answer={cron} />
        <SinceYesterday
          yesterday={yesterday}
          error={failed?.error}
          sessions={recent.data}
          costs={costs.data}
          memory={memory.data}
          skills={skills.data}
          projects={projects.data}
        />
      </div>
    </Page>
  );
}
