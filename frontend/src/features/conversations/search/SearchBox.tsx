import { useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import { useHref, useParams } from "../../../url";
import { MAX_QUERY_CHARS } from "../api";
import { m } from "../messages";

const PAUSE_MS = 200;

/** Enter opens the results, which from then on follow the typing. */
export function SearchBox() {
  const [location, navigate] = useLocation();
  const [params] = useParams();
  const href = useHref();
  const showsResults = location === "/search";
  const asked = showsResults ? (params.q ?? "") : "";
  const [typed, setTyped] = useState<string>();
  const timer = useRef<number>(undefined);
  const search = (q: string) => {
    clearTimeout(timer.current);
    navigate(href("/search", { q }), { replace: showsResults });
    setTyped(undefined);
  };
  useEffect(() => {
    if (!showsResults) clearTimeout(timer.current);
  }, [showsResults]);
  return (
    <search>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          search(typed ?? asked);
        }}
      >
        <input
          type="search"
          aria-label={m.search.everything}
          placeholder={m.search.everything}
          maxLength={MAX_QUERY_CHARS}
          value={typed ?? asked}
          onChange={({ target: { value } }) => {
            setTyped(value);
            clearTimeout(timer.current);
            if (showsResults) timer.current = window.setTimeout(() => search(value), PAUSE_MS);
          }}
        />
      </form>
    </search>
  );
}
