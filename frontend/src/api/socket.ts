import { absolute } from "./client";

const RETRY_MS = [250, 500, 1000, 2000, 3000];
const TICK_MS = 2000;
// A hidden tab's timers can be a minute late with no sleep.
const SLEPT_MS = { shown: 10_000, hidden: 90_000 };

interface Handlers<Message> {
  onMessage: (message: Message) => void;
  onOpen?: () => void;
  onLost?: () => void;
}

/** Keeps a WebSocket open until the returned function is called. */
export function keepOpen<Message>(path: string, handlers: Handlers<Message>): () => void {
  let socket: WebSocket | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  let failures = 0;
  let tickedAt = Date.now();
  const drop = () => {
    clearTimeout(retry);
    if (socket) socket.onopen = socket.onmessage = socket.onclose = null;
    socket?.close();
  };
  const open = () => {
    drop();
    socket = new WebSocket(absolute(path).replace(/^http/, "ws"));
    socket.onopen = () => {
      failures = 0;
      handlers.onOpen?.();
    };
    socket.onmessage = (event) => handlers.onMessage(JSON.parse(event.data));
    socket.onclose = () => {
      handlers.onLost?.();
      retry = setTimeout(open, RETRY_MS[failures++] ?? RETRY_MS.at(-1));
    };
  };
  // After a sleep the server has given the socket up, and the browser may never learn of it.
  const clock = setInterval(() => {
    if (Date.now() - tickedAt > SLEPT_MS[document.hidden ? "hidden" : "shown"]) open();
    tickedAt = Date.now();
  }, TICK_MS);
  open();
  return () => {
    clearInterval(clock);
    drop();
  };
}
