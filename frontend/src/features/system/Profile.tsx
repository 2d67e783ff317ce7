import type { ReactNode } from "react";
import type { Schemas } from "../../api/types";
import { Badge, type Tone } from "../../components/Badge";
import { Ago, Facts, Unknown } from "../../components/figures";
import { Panel } from "../../components/Panel";
import { nameIn, size } from "../../format";
import { ActionButtons, gatewayOffers } from "../actions";
import { m } from "./messages";

// Platforms name their own states, so any other is plain.
const TONES: Record<string, Tone> = {
  running: "good",
  connected: "good",
  ok: "good",
  enabled: "good",
  retrying: "warning",
  disconnected: "warning",
  cooling_down: "warning",
  broken: "warning",
  unresponsive: "critical",
  down: "critical",
  fatal: "critical",
  dead: "critical",
};

export function Profile(props: { system: Schemas["ProfileSystem"]; isOneOfMany: boolean }) {
  const { gateway, database, fallbacks, ...system } = props.system;
  const configured = (rows: ReactNode[]) =>
    rows.length || system.config_known ? orNone(rows) : <Unknown />;
  return (
    <Panel
      title={
        <>
          {system.profile}
          <small>{m.profile}</small>
        </>
      }
      aside={props.isOneOfMany && system.active && <Badge>{m.system.active}</Badge>}
    >
      <Facts
        facts={{
          [m.system.gateway]: (
            <>
              <Gateway gateway={gateway} />
              <ActionButtons offers={gatewayOffers(gateway)} />
            </>
          ),
          [m.system.platforms]: gateway.platforms.length ? gateway.platforms.map(platform) : null,
          [m.system.model]: system.config_known ? <Route route={system} /> : <Unknown />,
          [m.system.fallbacks]: fallbacks.length
            ? fallbacks.map((route) => (
                <Route key={`${route.provider}/${route.model}`} route={route} />
              ))
            : null,
          [m.system.providers]: configured(system.providers.map(provider)),
          [m.system.mcpServers]: configured(system.mcp_servers.map(mcpServer)),
          [m.system.plugins]: orNone(system.plugins.map(plugin)),
          [m.system.database]: database ? <Database database={database} /> : orNone([]),
          [m.system.folder]: <code>{system.path}</code>,
        }}
      />
    </Panel>
  );
}

function orNone(rows: ReactNode[]): ReactNode {
  return rows.length ? rows : <Unknown text={m.none} />;
}

interface PartProps {
  name?: string;
  state: string;
  label: string;
  title?: string | null;
  /** Empty parts are left out. */
  notes?: ReactNode[];
  trouble?: string | null | false;
}

function Part({ name, state, label, title, notes = [], trouble }: PartProps) {
  return (
    <div className="part" title={title ?? undefined}>
      <span className="line">
        {name}
        <Badge tone={TONES[state]}>{label}</Badge>
        <Notes notes={notes} />
      </span>
      {trouble && <span className="sub">{trouble}</span>}
    </div>
  );
}

function Notes({ notes }: { notes: ReactNode[] }) {
  const given = Object.entries(notes).filter(([, note]) => note);
  return (
    <span className="sub notes">
      {given.map(([place, note]) => (
        <span key={place}>{note}</span>
      ))}
    </span>
  );
}

function when(label: string, time: string | null): ReactNode {
  return (
    time && (
      <>
        {label} <Ago time={time} />
      </>
    )
  );
}

function Gateway({ gateway }: { gateway: Schemas["Gateway"] }) {
  const { state, evidence, pid, hermes_version: version, served_by } = gateway;
  const isStale = state === "down" && gateway.reported_state === "running";
  return (
    <Part
      state={state}
      label={m.system.gatewayStates[state]}
      notes={[
        evidence && m.system.evidence[evidence],
        served_by && m.system.servedBy(served_by),
        gateway.started_at && pid && m.system.pid(pid),
        version && m.system.hermesVersion(version),
        when(m.system.started, gateway.started_at),
        when(m.system.lastAlive, gateway.last_alive_at),
      ]}
      trouble={
        state === "unknown"
          ? m.system.unseen
          : gateway.exit_reason || (isStale && m.system.stillClaims)
      }
    />
  );
}

function Route({ route: { model, provider } }: { route: Schemas["Fallback"] }) {
  return (
    <div>
      {model ?? <Unknown text={m.system.notSet} />}{" "}
      {provider && <span className="muted">{m.system.via(provider)}</span>}
    </div>
  );
}

function platform({ name, state, error_message, error_code }: Schemas["Platform"]) {
  const error = state !== "connected" && (error_message ?? error_code);
  const label = nameIn(m.system.platformStates, state);
  return <Part key={name} name={name} state={state} label={label} trouble={error} />;
}

function provider(each: Schemas["Provider"]) {
  const { name, state, credentials, usable_credentials: usable, last_error_code: code } = each;
  return (
    <Part
      key={name}
      name={name}
      state={state}
      label={m.system.providerStates[state]}
      title={state === "unknown" ? m.system.noCredential : null}
      notes={[
        each.auth_types.map((type) => m.system.authTypes[type]).join(", "),
        credentials && credentials > 1 && m.system.usable(usable ?? 0, credentials),
        code && when(m.system.httpStatus(code), each.last_error_at),
        when(m.system.back, each.cooling_down_until),
      ]}
    />
  );
}

function mcpServer({ name, enabled, processes, transport }: Schemas["McpServer"]) {
  const whenEnabled = processes === null ? "enabled" : "idle";
  const state = processes ? "running" : enabled ? whenEnabled : "disabled";
  return (
    <Part
      key={name}
      name={name}
      state={state}
      label={m.system.mcpStates[state]}
      notes={[transport]}
    />
  );
}

function plugin({ id, name, state, version, description }: Schemas["Plugin"]) {
  const label = m.system.pluginStates[state];
  return (
    <Part key={id} name={name} state={state} label={label} title={description} notes={[version]} />
  );
}

function Database({ database }: { database: Schemas["DatabaseSize"] }) {
  const { size_bytes, wal_bytes, session_count: sessions, disk_free_bytes: free } = database;
  return (
    <span className="line">
      {size(size_bytes)}
      <Notes
        notes={[
          wal_bytes && m.system.wal(size(wal_bytes)),
          sessions !== null && m.system.sessions(sessions),
          free !== null && m.system.free(size(free)),
        ]}
      />
    </span>
  );
}
