import { m } from "../messages";
import { useParams } from "../url";

/** For a panel's footer: what the list holds, and the way through its pages. */
export function Pager({ total, next }: { total: string; next: string | null }) {
  const [{ cursor }, set] = useParams();
  const turnTo = (page: string | null) => {
    set({ cursor: page });
    window.scrollTo(0, 0);
  };
  return (
    <>
      <span>{total}</span>
      <span className="line">
        {cursor && (
          <button type="button" onClick={() => turnTo(null)}>
            {m.shell.firstPage}
          </button>
        )}
        {next && (
          <button type="button" onClick={() => turnTo(next)}>
            {m.shell.nextPage}
          </button>
        )}
      </span>
    </>
  );
}
