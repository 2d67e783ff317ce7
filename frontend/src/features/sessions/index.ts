export { sessionsApi } from "./api";
