import { Link } from "wouter";
import { Select } from "../components/controls";
import { SECTIONS } from "../features";
import icon from "../icon.svg";
import { m } from "../messages";
import { chooseLanguage, LANGUAGES, language } from "../messages/language";
import { useHref } from "../url";

export function Menu({ current, onKeys }: { current: string | undefined; onKeys: () => void }) {
  const href = useHref();
  return (
    <>
      <nav aria-label={m.shell.pages}>
        <button type="button" className="skip" onClick={focusContent}>
          {m.keys.skip}
        </button>
        <Link className="brand" href={href("/")} aria-label={m.product}>
          <img src={icon} alt="" width={22} height={22} />
          <span>{m.product}</span>
        </Link>
        {SECTIONS.filter(({ title }) => title).map(({ path, title }) => (
          <Link key={path} href={href(`/${path}`)} aria-current={path === current && "page"}>
            {title}
          </Link>
        ))}
      </nav>
      <footer>
        <a href="docs">{m.shell.apiReference}</a>
        <button type="button" onClick={onKeys}>
          {m.keys.title} <kbd>?</kbd>
        </button>
        <Select
          label={m.shell.language}
          value={language}
          options={LANGUAGES}
          onChange={chooseLanguage}
        />
        {m.shell.translation && <small>{m.shell.translation}</small>}
      </footer>
    </>
  );
}

function focusContent(): void {
  const heading = document.querySelector("h1");
  heading?.setAttribute("tabindex", "-1");
  heading?.focus();
}
