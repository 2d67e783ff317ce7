import { useApi } from "../../api/useApi";
import { Page } from "../../components/Page";
import { addDays } from "../../format";
import { useProfile, useToday } from "../../url";
import { Now, nowRequests } from "../conversations";
import { costsApi, SPEND_DAYS, SpendCard } from "../costs";
import { CronCard, cronApi } from "../cron";
import { findingsApi, NeedsAttention } from "../findings";
import { Machines, machinesApi } from "../machines";
import { memoryApi } from "../memory";
import { memwatchApi, RssCard } from "../memwatch";
import { projectsApi } from "../projects";
import { sessionsApi } from "../sessions";
import { skillsApi } from "../skills";
import { m } from "./messages";
import { changeRequests, SinceYesterday } from "./SinceYesterday";

// Sums need not follow each write of a busy agent.
const SUMS_REST_MS = 1000;

export function Overview() {
  const profile = useProfile();
  const today = useToday();
  const yesterday = addDays(today, -1);
  const requests = {
    findings: findingsApi.list({ profile }),
    ...nowRequests(profile),
    machines: machinesApi.list({}),
    recent: sessionsApi.list({ profile, since: yesterday, limit: 1 }),
    costs: costsApi.list({ profile, since: addDays(today, 1 - SPEND_DAYS), split: "model" }),
    cron: cronApi.jobs({ profile }),
    traces: memwatchApi.traces({ profile, live: true }),
    memory: memoryApi.list({ profile }),
    skills: skillsApi.list({ profile }),
    projects: projectsApi.list({ profile }),
    ...changeRequests(profile, yesterday),
  };
  const findings = useApi(requests.findings);
  const machinePage = useApi(requests.machines).data;
  // A profile is of this machine alone.
  const machines = profile ? [] : machinePage?.items;
  const hasMachines = Boolean(machines?.length);
  const recent = useApi(requests.recent, SUMS_REST_MS);
  const costs = useApi(requests.costs, SUMS_REST_MS);
  const cron = useApi(requests.cron);
  const traces = useApi(requests.traces);
  const memory = useApi(requests.memory);
  const skills = useApi(requests.skills);
  const projects = useApi(requests.projects, 5 * SUMS_REST_MS);

  const failed = [recent, costs, memory, skills, projects].find(
    ({ data, error }) => error && !data,
  );

  return (
    <Page title={m.overview.title} requests={Object.values(requests)}>
      <NeedsAttention answer={findings} machines={machines} />
      <Now hasOtherMachines={hasMachines} />
      {hasMachines && <Machines />}
      <div className="columns">
        <SpendCard answer={costs} today={today} />
        <RssCard answer={traces} />
        <CronCard answer={cron} />
        <SinceYesterday
          yesterday={yesterday}
          openIds={findings.data?.items.map(({ id }) => id) ?? []}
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
