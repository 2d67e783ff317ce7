export const en = {
  findings: {
    approval_waiting: {
      text: (name: string) => `A command in the conversation “${name}” waits for your approval.`,
      expires: (time: string) => `Hermes refuses it at ${time}.`,
      inTerminal: "Answer in its terminal.",
      inChat: "Send /approve or /deny in its chat.",
      group: (n: number) => `${n} commands wait for your approval.`,
    },
  },
};
