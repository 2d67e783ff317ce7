import { Component, type ReactNode } from "react";
import { Page } from "../components/Page";
import { m } from "../messages";

export class ErrorBoundary extends Component<{ children: ReactNode }, { failed: boolean }> {
  state = { failed: false };

  static getDerivedStateFromError() {
    return { failed: true };
  }

  render() {
    return this.state.failed ? <Page title={m.shell.crashed} /> : this.props.children;
  }
}
