// Tables that sort, and download as CSV. A column has a title, a value for each row, and perhaps its own cell.
const FORMULA = /^\s*[=+\-@＝＋－＠]/;
const UNCERTAIN = 0.2; // A share whose 95% interval is wider than this is marked.
const MOST_ROWS = 500; // that are drawn; the download has all

function csvOf(columns, rows) {
  const cell = (value) => {
    if (typeof value !== "string") return Number.isFinite(value) ? String(Number(value.toFixed(4))) : "";
    return `"${(FORMULA.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
  };
  const lines = [columns.map((column) => column.title), ...rows.map((row) => columns.map((column) => column.value(row)))];
  return `\ufeff${lines.map((values) => values.map(cell).join(",")).join("\r\n")}\r\n`;
}

function sortedRows(rows, column, descending) {
  const isKnown = (value) => typeof value === "string" || Number.isFinite(value);
  const keyed = rows.map((row) => [column.value(row), row]);
  const order = ([a], [b]) => (typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b);
  const known = keyed.filter(([value]) => isKnown(value)).sort((a, b) => (descending ? order(b, a) : order(a, b)));
  return [...known, ...keyed.filter(([value]) => !isKnown(value))].map(([, row]) => row);
}

function showTable(id, columns, unsorted) {
  const sort = stated(`sort.${id}`);
  const sorter = columns.find((column) => column.title === sort.slice(1));
  const rows = sorter ? sortedRows(unsorted, sorter, sort[0] === "-") : unsorted;
  const heading = (column, place) => {
    const descends = column === sorter ? sort[0] !== "-" : place > 0;
    const resort = () => {
      change({ [`sort.${id}`]: (descends ? "-" : "+") + column.title });
      byId(id).querySelectorAll("th button")[place].focus({ preventScroll: true });
    };
    const ariaSort = column !== sorter ? null : descends ? "ascending" : "descending";
    return element("th", { scope: "col", className: place ? "number" : "", ariaSort }, button(column.title, resort));
  };
  const cell = (column, place, row) =>
    element("td", { className: place ? "number" : "" }, (column.cell ?? column.value)(row));
  const body = rows.slice(0, MOST_ROWS).map((row) => element("tr", {}, columns.map((column, place) => cell(column, place, row))));
  byId(id).hidden = !rows.length;
  byId(id).querySelector(".download").onclick = () => saveFile(`${id}.csv`, [csvOf(columns, rows)], "text/csv");
  byId(id).querySelector("table").replaceChildren(
    element("caption", { className: "quiet" }, rows.length > MOST_ROWS && `The first ${MOST_ROWS} of ${count(rows.length)} rows. The download has all.`),
    element("thead", {}, element("tr", {}, columns.map(heading))),
    element("tbody", {}, body));
}

// `verdict` is null for a call that cannot be judged, which is then left out.
function shareOf(calls, verdict) {
  const known = calls.map(verdict).filter((value) => value != null);
  const hits = known.filter(Boolean).length;
  const width = (2 * 1.96 * Math.sqrt((hits * (known.length - hits)) / known.length + 0.96)) / (known.length + 3.84);
  return { share: hits / known.length, text: (width > UNCERTAIN ? "~" : "") + percent(hits / known.length) };
}

function shareColumn(title, verdict) {
  return { title, value: (row) => shareOf(row.calls, verdict).share, cell: (row) => shareOf(row.calls, verdict).text };
}
