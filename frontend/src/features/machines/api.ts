import type { Refresh } from "../../api/client";
import { route } from "../../api/route";

const refresh: Refresh = { topic: "machines" };
// The server asks the machines more often while it is being asked. The sum has our own spend too.
const whileShown: Refresh = { topic: "machines", otherTopics: ["costs"], everyMs: 5000 };

export const machinesApi = {
  list: route(refresh, "/api/machines"),
  shown: route(whileShown, "/api/machines"),
};
