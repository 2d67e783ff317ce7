export const en = {
  actions: {
    verbs: {
      run: {
        button: "Run now",
        question: (name: string) => `Run the job “${name}” now?`,
        effect: "It does its work, spends tokens and delivers its result, as on any other run.",
        task: (name: string) => `run the job “${name}”`,
        done: (name: string) => `The job “${name}” was run on request.`,
      },
      pause: {
        button: "Pause",
        question: (name: string) => `Pause the job “${name}”?`,
        effect: "It will not run again until you resume it. A run that has begun goes on.",
        task: (name: string) => `pause the job “${name}”`,
        done: (name: string) => `The job “${name}” was paused on request.`,
      },
      resume: {
        button: "Resume",
        question: (name: string) => `Resume the job “${name}”?`,
        effect: "It will run on its schedule again.",
        task: (name: string) => `resume the job “${name}”`,
        done: (name: string) => `The job “${name}” was resumed on request.`,
      },
      restart: {
        button: "Restart the gateway",
        question: (_: string) => "Restart the gateway?",
        effect: "Running turns and jobs may be cut off, and messages wait until it is back.",
        task: (_: string) => "restart the gateway",
        done: (_: string) => "The gateway was restarted on request.",
      },
    },
    outcomes: {
      running: (task: string) => `Hermes was asked to ${task}.`,
      failed: (task: string) => `Hermes was asked to ${task}, and that failed.`,
      timed_out: (task: string) =>
        `Hermes was asked to ${task}, and was stopped at the time limit.`,
    },
    states: { running: "Under way", succeeded: "Done", failed: "Failed", timed_out: "Timed out" },
    inProfile: (name: string) => `In the profile ${name}.`,
    goesOn: "It goes on if you close this, and the timeline will say how it ended.",
    becameGateway:
      "No service manager runs this gateway, so it now runs under hermes-watch. " +
      "`hermes gateway install` makes it a service.",
    lost: "No answer came, so it may or may not have run. The timeline will say.",
    cancel: "Cancel",
    close: "Close",
  },
};
