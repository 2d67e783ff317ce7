import type { Finding } from "../../api/types";
import type { Tone } from "../../components/Badge";
import { listed, nameIn } from "../../format";
import { type Action, actionSentence } from "../actions";
import { useWordFinding } from "../findings";
import type { EventKind, TimelineEvent } from "./api";
import { m } from "./messages";

export interface EventWords {
  /** This is a word or two for a badge or a chart. */
  label: string;
  tone: Tone;
  text: string;
  details: string[];
}

/** Each kind of event has some of these. */
interface Facts {
  finding_kind?: Finding["kind"];
  finding?: Finding["facts"];
  restart?: boolean;
  previous_version?: string;
  keys?: string[];
  values?: Record<string, [string | null, string | null]>;
  count?: number;
  action?: string;
  entry?: string;
  verb?: Action["verb"];
  state?: Action["state"];
}

const words = m.timeline.events;

function settingChanges({ values = {} }: Facts): string[] {
  return Object.entries(values).map(([key, [from, to]]) =>
    words.setting(key, from || words.unset, to || words.unset),
  );
}

function settings(facts: Facts): string {
  const [only] = settingChanges(facts);
  if (!facts.keys) return words.envWritten;
  return only && facts.keys.length === 1 ? only : words.settings(listed(facts.keys));
}

const SENTENCES: Partial<Record<EventKind, (facts: Facts, subject: string) => string | undefined>> =
  {
    gateway_started: ({ restart }) => (restart ? words.restarted : words.started),
    action: ({ verb, state }, name) => verb && state && actionSentence(verb, state, name),
    gateway_stopped: () => words.stopped,
    gateway_crashed: () => words.crashed,
    hermes_upgraded: (facts, version) =>
      words.upgraded(facts.previous_version ?? m.unknown, version),
    config_changed: settings,
    sessions_removed: ({ count = 0 }) => words.removed(count),
    memory_changed: ({ entry }, file) =>
      entry ? words.entry(file, nameIn(words.actions, entry)) : words.fileChanged(file),
    skill_changed: ({ action = "" }, name) => words.skill(name, nameIn(words.actions, action)),
  };

export function useWordEvent(): (event: TimelineEvent) => EventWords {
  const wordFinding = useWordFinding();
  const sentence = ({ kind, subject, message }: TimelineEvent, facts: Facts) => {
    if (!facts.finding_kind) return SENTENCES[kind]?.(facts, subject ?? "") ?? message;
    try {
      const finding = { kind: facts.finding_kind, facts: facts.finding, message };
      return wordFinding(finding as Finding).text;
    } catch {
      // An earlier release may have stored fewer facts than the wording now needs.
      return message;
    }
  };
  return (event) => {
    const { kind, severity } = event;
    const facts: Facts = event.facts;
    const isCleared = kind === "finding_cleared";
    return {
      label: nameIn(m.timeline.labels, kind === "finding_opened" ? (severity ?? kind) : kind),
      tone: isCleared ? "good" : !severity || severity === "info" ? "plain" : severity,
      text: sentence(event, facts),
      details: (facts.keys?.length ?? 0) > 1 ? settingChanges(facts) : [],
    };
  };
}
