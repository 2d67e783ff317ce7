import type { ReactNode } from "react";
import { useParams } from "../url";
import { type SortValue, sortRows } from "./sortRows";

export interface Column<Row> {
  id: string;
  label: string;
  cell: (row: Row) => ReactNode;
  /** This gives the value to sort by, or is "server" if the API sorts by the column's id. */
  sort?: ((row: Row) => SortValue) | "server";
  /** The column is aligned right, and sorts from the largest. */
  numeric?: boolean;
  /** The column takes the spare width, and wraps. */
  main?: boolean;
  /** The column is left out on a narrow screen. */
  minor?: boolean;
}

interface Props<Row> {
  rows: Row[];
  columns: Column<Row>[];
  rowKey: (row: Row, index: number) => string;
  /** The rows arrive sorted by this column, from the largest. */
  sortedBy?: string;
  total?: Row;
  limit?: number;
}

export function Table<Row>({ rows, columns, rowKey, sortedBy, total, limit }: Props<Row>) {
  const [{ sort = sortedBy, order = "desc" }, set] = useParams();
  const value = columns.find(({ id }) => id === sort)?.sort;
  const sorted = typeof value === "function" ? sortRows(rows, value, order === "desc") : rows;
  const cells = (row: Row) =>
    columns.map((column) => (
      <td key={column.id} className={classes(column)}>
        {column.cell(row)}
      </td>
    ));
  const toggle = ({ id, numeric }: Column<Row>) => {
    const descending = id === sort ? order === "asc" : numeric;
    set({ sort: id, order: descending ? "desc" : "asc" });
  };
  const direction = order === "asc" ? "ascending" : "descending";
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map((column) => (
              <th
                key={column.id}
                className={classes(column)}
                aria-sort={column.sort && column.id === sort ? direction : undefined}
              >
                {column.sort ? (
                  <button type="button" onClick={() => toggle(column)}>
                    {column.label}
                  </button>
                ) : (
                  column.label
                )}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {sorted.slice(0, limit).map((row, index) => (
            <tr key={rowKey(row, index)}>{cells(row)}</tr>
          ))}
        </tbody>
        {total && (
          <tfoot>
            <tr>{cells(total)}</tr>
          </tfoot>
        )}
      </table>
    </div>
  );
}

function classes<Row>({ numeric, main, minor }: Column<Row>): string {
  return [numeric && "numeric", main && "main", minor && "wide-only"].filter(Boolean).join(" ");
}
