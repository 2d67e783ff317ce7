export { billApi } from "./api";
export { Savings } from "./Savings";
export { WhatChanged } from "./WhatChanged";
export { describeChange, describeMiss } from "./wording";
