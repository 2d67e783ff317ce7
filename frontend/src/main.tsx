import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { SWRConfig } from "swr";
import { Router } from "wouter";
import { forgetOldAnswers } from "./api/forgetOldAnswers";
import { connect } from "./api/live";
import { App } from "./app/App";
import { FeaturesContext } from "./feature";
import { FEATURES } from "./features";
import { BrowserTab } from "./features/findings";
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
        <FeaturesContext value={FEATURES}>
          <BrowserTab>
            <App />
          </BrowserTab>
        </FeaturesContext>
      </SWRConfig>
    </Router>
  </StrictMode>,
);
