export const LANGUAGES = { en: "English", zh: "简体中文" };

const KEY = "hermes-watch.language";
// A POSIX locale can leave a suffix such as "@posix", which Intl refuses.
const preferred = (globalThis.navigator?.languages ?? []).map((tag) => tag.replace(/[@.].*/, ""));
const languageOf = (tag: string) => tag.slice(0, 2) as keyof typeof LANGUAGES;

function chosen(): string[] {
  try {
    return [localStorage.getItem(KEY) ?? ""];
  } catch {
    // The browser forbids storage.
    return [];
  }
}

export const language =
  [...chosen(), ...preferred].map(languageOf).find((each) => each in LANGUAGES) ?? "en";

/** Numbers and dates follow this locale, which keeps the reader's own variety of English. */
export const locale =
  language === "zh" ? "zh-CN" : (preferred.find((tag) => languageOf(tag) === "en") ?? "en");

/** Tables and charts take their wording as they load, so the page loads again. */
export function chooseLanguage(choice: string): void {
  localStorage.setItem(KEY, choice);
  location.reload();
}
