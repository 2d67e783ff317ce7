import { m } from "../messages";
import { useParams } from "../url";

/** Says what a list holds and links to its other pages. It belongs in a panel's footer. */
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
