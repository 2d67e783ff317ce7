export { ActionButtons, ActionsProvider } from "./ActionButtons";
export { actionSentence } from "./actionSentence";
export { type Action, gatewayOffers, jobOffers } from "./api";
