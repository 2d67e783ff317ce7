import type { Schemas } from "../../api/types";
import { SLOW_REST_MS, useApi } from "../../api/useApi";
import { Unknown } from "../../components/figures";
import { Nothing } from "../../components/Loaded";
import { Panel } from "../../components/Panel";
import { type Column, Table } from "../../components/Table";
import { count, megabytes, nameIn } from "../../format";
import { useProfile } from "../../url";
import { memwatchApi } from "./api";
import { m } from "./messages";

type Group = Schemas["TraceGroup"];
type By = "engine" | "version";
type Figure = "cold_floor_kb" | "peak_kb" | "plateau_kb" | "slope_mb_per_hour";

const { compare, engines, roles } = m.processes;

function spread(figure: Figure, label: string, format: (value: number) => string): Column<Group> {
  const cell = ({ [figure]: found }: Group) => {
    if (!found) return <Unknown />;
    const range = compare.range(format(found.lowest), format(found.highest));
    return (
      <>
        {format(found.median)}
        {found.traces > 1 && <span className="sub wide-only">{range}</span>}
      </>
    );
  };
  const sort = (group: Group) => group[figure]?.median ?? null;
  return { id: `group_${figure}`, label, cell, sort, numeric: true };
}

function name({ key, role }: Group, by: By) {
  const known = by === "engine" ? engines[key as keyof typeof engines] : key;
  return (
    <>
      {known ? <span className="name">{known}</span> : <Unknown text={compare.unknownGroup[by]} />}
      <span className="sub">{nameIn(roles, role)}</span>
    </>
  );
}

export function Groups({ by, onOverlay }: { by: By; onOverlay: (ids: string[]) => void }) {
  const page = useApi(memwatchApi.traceGroups({ profile: useProfile(), by }), SLOW_REST_MS).data;
  if (!page) return null;
  const tally = (id: string, label: string, value: (group: Group) => number): Column<Group> => ({
    id,
    label,
    cell: (group) => count(value(group)),
    sort: value,
    numeric: true,
    minor: true,
  });
  const columns: Column<Group>[] = [
    { id: "group", label: compare.group, main: true, cell: (group) => name(group, by) },
    tally("group_traces", m.processes.traces, (group) => group.trace_ids.length),
    tally("group_leaks", compare.leaks, (group) => group.leaks),
    spread("cold_floor_kb", compare.coldFloor, megabytes),
    spread("peak_kb", m.processes.peak, megabytes),
    spread("plateau_kb", compare.plateau, megabytes),
    spread("slope_mb_per_hour", m.processes.slope, m.processes.rate),
  ];
  const newest = page.items.flatMap((group) => group.trace_ids.slice(0, 1));
  const draw = (
    <button type="button" onClick={() => onOverlay(newest)}>
      {compare.draw}
    </button>
  );
  const hasGroups = page.items.length > 0;
  return (
    <Panel title={compare.titles[by]} aside={hasGroups && draw} note={hasGroups && compare.note}>
      {hasGroups ? (
        <div className="groups">
          <Table rows={page.items} columns={columns} rowKey={({ role, key }) => `${role} ${key}`} />
        </div>
      ) : (
        <Nothing page={page}>{compare.empty[by]}</Nothing>
      )}
    </Panel>
  );
}
