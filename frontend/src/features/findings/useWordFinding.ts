import type { Finding } from "../../api/types";
import type { FindingWords } from "../../feature";
import { useFeatures } from "../../feature";
import { m } from "./messages";

export function useWordFinding(): (finding: Finding) => FindingWords {
  const features = useFeatures();
  return ({ kind, facts, message, detail, fix }) => {
    const word = features.find(({ findings }) => findings?.[kind])?.findings?.[kind];
    if (word) return word(facts as never);
    // A tab can stay open while the server is upgraded, and meet a kind that is new to it.
    return {
      text: message,
      details: [detail],
      fix,
      group: (n) => `${message} ${m.andMore(n - 1)}`,
    };
  };
}
