import type { Action } from "./api";
import { m } from "./messages";

export function actionSentence(verb: Action["verb"], state: Action["state"], name: string): string {
  const { task, done } = m.actions.verbs[verb];
  return state === "succeeded" ? done(name) : m.actions.outcomes[state](task(name));
}
