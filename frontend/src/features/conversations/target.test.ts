import { expect, test } from "vitest";
import type { Message } from "./api";
import { messageTarget } from "./target";

// Its second call has no result, and so names the message itself.
const tool_calls = [{ message_id: 8 }, { message_id: 7 }, { message_id: 9 }];
const reply = (content: string) => ({ id: 7, position: 3, content, tool_calls }) as Message;

test.each([
  ["Looking.", undefined, 3, 7],
  ["", undefined, 4, 8],
  ["Looking.", "1", 3, 7],
  ["Looking.", "2", 5, 9],
  ["Looking.", "nonsense", 3, 7],
])(
  "a link to the reply %j and its call %s leads to where that is drawn",
  (text, call, position, id) => {
    const address = { messageId: "7", callIndex: call, words: [] };
    expect(messageTarget({ items: [reply(text)], compactions: [] }, address)).toMatchObject({
      position,
      id,
    });
  },
);
