import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { SWRConfig } from "swr";
import { Router } from "wouter";
import { App } from "./App";
import { forgetOldAnswers } from "./api/forgetting";
import { connect } from "./api/live";
import { m } from "./messages";
import "./styles/base.css";
import "./styles/shell.css";
import "./styles/components.css";
import "./styles/content.css";
import "./styles/keyboard.css";

document.documentElement.lang = m.locale;
connect();
createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <Router base={new URL(document.baseURI).pathname.replace(/\/$/, "")}>
      <SWRConfig value={{ use: [forgetOldAnswers] }}>
        <App />
      </SWRConfig>
    </Router>
  </StrictMode>,
);
