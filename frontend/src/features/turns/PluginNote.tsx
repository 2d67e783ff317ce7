import type { Turn } from "./api";
import { m } from "./messages";

/** Says what the plugin would add, followed by the command that installs it. */
export function PluginNote({ children }: { children: string }) {
  return (
    <span className="plugin-note">
      {children} {m.turns.plugin.install}{" "}
      <code className="branch">hermes-watch plugin install</code>
    </span>
  );
}

/** Without the plugin, a command that waits for approval looks like one that is running. */
export function mayAwaitApproval({ timed_by, waiting_on }: Turn): boolean {
  return timed_by !== "plugin" && waiting_on?.kind === "tool" && waiting_on.name === "terminal";
}

export function ApprovalHint() {
  return <PluginNote>{m.turns.plugin.mayBeApproval}</PluginNote>;
}
