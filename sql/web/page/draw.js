// Builds the page's views. Strings only ever become text nodes.

export function element(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children.filter(Boolean));
  return node;
}

export const grouped = (n) => n.toLocaleString("en-US");
export const counted = (n, noun) => `${grouped(n)} ${noun}${n === 1 ? "" : "s"}`;
export const millis = (ms) => (ms < 1000 ? `${ms.toFixed(ms < 10 ? 2 : 0)} ms` : `${(ms / 1000).toFixed(2)} s`);

export function size(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toPrecision(4))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

function bar(className, part, whole) {
  const filled = element("span", className);
  filled.style.width = part > 0 ? `max(2px, ${Math.min(100, (100 * part) / whole)}%)` : "0";
  return element("span", "bar", filled);
}

export function drawRows({ Columns, Rows }) {
  const alignment = Columns.map((c) => (/^(\w*INT|DECIMAL|FLOAT|DOUBLE)\b/.test(c.Type) ? "number" : ""));
  const heading = (c, i) => element("th", alignment[i], c.Name, element("small", "", c.Type));
  const cell = (text, i) => element("td", text === null ? `null ${alignment[i]}` : alignment[i], text ?? "NULL");
  const body = element("tbody", "", ...(Rows ?? []).map((row) => element("tr", "", ...row.map(cell))));
  return element("div", "card rows", element("table", "", element("thead", "", element("tr", "", ...Columns.map(heading))), body));
}

const shades = { "░": "light", "▒": "medium", "█": "solid" };

export function drawTable({ Columns, Picture }) {
  const picture = element("pre", "card picture");
  for (const part of Picture.split(/(░+|▒+|█+)/)) {
    picture.append(part[0] in shades ? element("span", shades[part[0]], part) : part);
  }
  const columns = element("dl", "card columns");
  for (const c of Columns) columns.append(element("dt", "", c.Name), element("dd", "", c.Type));
  return element("div", "table", picture, columns);
}

// drawSkipped shows what each rung of the ladder took from a scan's rows.
function drawSkipped({ Scan, Rows }) {
  const removed = Scan.Removed ?? [];
  const whole = removed.reduce((sum, r) => sum + r.Rows, Rows);
  const rung = (name, className, rows, files) => [
    element("span", "", name),
    bar(className, rows, whole),
    element("span", "number", [files && counted(files, "file"), (rows || !files) && counted(rows, "row")].filter(Boolean).join(", ")),
  ];
  const opened = `Opened ${grouped(Scan.FilesRead)} of ${counted(Scan.FilesTotal, "file")}, decoded ${counted(Scan.RowsDecoded, "row")}.`;
  return element("div", "skipped",
    element("p", "", opened),
    element("p", "detail", removed.length ? "Skipped by" : "Nothing was skipped."),
    ...removed.flatMap((r) => rung(r.Rung, "medium", r.Rows, r.Files)),
    ...rung("kept", "solid", Rows, 0));
}

const headline = /^(join op|equal join conjunct|group by|order by|pushed predicates|predicates|read mode):/;

function drawOperator(o, totalTime) {
  const line = (text) => element("p", "detail", text);
  const details = o.Details ?? [];
  const others = details.filter((text) => !headline.test(text));
  const card = element("div", "card operator",
    element("header", "", element("b", "", o.Title), element("span", "subject", o.Table), element("span", "number", counted(o.Rows, "row"))),
    element("div", "time", bar("light", o.Time, totalTime), millis(o.Time / 1e6)),
    ...details.filter((text) => headline.test(text)).map(line),
    o.Scan && drawSkipped(o),
    others.length && element("details", "", element("summary", "", "Details"), ...others.map(line)));
  return element("li", "", card, o.Inputs && element("ul", "", ...o.Inputs.map((input) => drawOperator(input, totalTime))));
}

const timeOf = (o) => (o.Inputs ?? []).reduce((sum, input) => sum + timeOf(input), o.Time);

export const drawProfile = (root) => element("div", "tree", element("ul", "", drawOperator(root, timeOf(root))));
