import { counted, drawProfile, drawRows, drawTable, element, grouped, millis, size } from "./draw.js";

const $ = (id) => document.getElementById(id);

// The password is kept only here, so the browser has nothing to add to another origin's requests.
let authorization = "";
let running = null;
let suggestion = "";

async function call(action, request, signal) {
  const body = JSON.stringify({ Database: $("database").value, ...request });
  const response = await fetch(`api/${action}`, { method: "POST", headers: { authorization }, body, signal });
  if (!response.ok) throw new Error((await response.text()).trim());
  return response.json();
}

// show replaces the output with what draw makes of a reply, and cancels the call before it.
async function show(action, request, draw) {
  running?.abort();
  const own = (running = new AbortController());
  const present = (status, ...nodes) => {
    if (running !== own) return;
    $("status").textContent = status;
    $("output").replaceChildren(...nodes.filter(Boolean));
  };
  $("cancel").hidden = false;
  present("Running…");
  try {
    present(...draw(await call(action, request, own.signal)));
  } catch (error) {
    if (own.signal.aborted) present("Cancelled. A write may have committed before that.");
    else present("", element("pre", "card error", error.message));
  }
  if (running === own) $("cancel").hidden = true;
}

function counters(first, stats) {
  const files = stats.files_total && `${grouped(stats.files_read)} of ${counted(stats.files_total, "file")} opened`;
  const spilled = stats.spilled_bytes && `${size(stats.spilled_bytes)} spilled`;
  return [first, millis(stats.elapsed_ms), files, `${size(stats.bytes_read)} read`, spilled].filter(Boolean).join(" · ");
}

function statement() {
  const { value, selectionStart, selectionEnd } = $("sql");
  return { SQL: value.slice(selectionStart, selectionEnd) || value };
}

function run() {
  show("query", statement(), (answer) => {
    const notices = (answer.Notices ?? []).map((text) => element("p", "card notice", text));
    if (answer.Columns.length === 0) {
      const affected = answer.Stats.rows_affected;
      call("tables").then(list, () => {});
      return [counters(affected === undefined ? "Done" : `${counted(affected, "row")} affected`, answer.Stats), ...notices];
    }
    const rows = counted(answer.Rows?.length ?? 0, "row");
    return [counters(answer.More ? `The first ${rows}` : rows, answer.Stats), ...notices, drawRows(answer)];
  });
}

function profile() {
  show("profile", statement(), ({ Root, Stats }) => [counters(counted(Root.Rows, "row"), Stats), drawProfile(Root)]);
}

function inspect(button, name) {
  for (const other of $("tables").querySelectorAll("button")) other.classList.toggle("chosen", other === button);
  if ($("sql").value === suggestion || !$("sql").value) {
    $("sql").value = suggestion = `SELECT * FROM \`${name.replaceAll("`", "``")}\` LIMIT 100`;
  }
  show("inspect", { Table: name }, (table) => ["", drawTable(table)]);
}

function list(listing) {
  $("database").replaceChildren(...(listing.Databases ?? []).map((name) => new Option(name, name, false, name === listing.Database)));
  $("tables").replaceChildren();
  for (const { Name, IsView } of listing.Relations ?? []) {
    const button = element("button", "", Name, IsView && element("small", "", "view"));
    button.onclick = () => inspect(button, Name);
    $("tables").append(element("li", "", button));
  }
  $("who").textContent = `${$("user").value} on ${listing.Catalog}${listing.ReadOnly ? ", read-only" : ""}`;
}

$("login").onsubmit = async (event) => {
  event.preventDefault();
  authorization = `Basic ${btoa(String.fromCharCode(...new TextEncoder().encode(`${$("user").value}:${$("password").value}`)))}`;
  try {
    list(await call("tables"));
    $("login").hidden = true;
    $("desk").hidden = false;
    $("sql").focus();
  } catch (error) {
    $("refusal").textContent = error.message;
  }
};

$("database").onchange = () => show("tables", {}, (listing) => (list(listing), [""]));
$("run").onclick = run;
$("profile").onclick = profile;
$("cancel").onclick = () => running.abort();
$("sql").onkeydown = (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  (event.shiftKey ? profile : run)();
};
