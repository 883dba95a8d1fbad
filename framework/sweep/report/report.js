// The report's sections, drawn from the results that the page holds.

const PAGE_ROWS = 100;
const TITLES = new Map([
  ["code_bytes", "Code bytes"], ["output_bytes", "Output bytes"], ["ir_instructions", "IR instructions"],
  ["run_seconds", "Run time"], ["run_instructions", "Instructions run"],
  ["compile_seconds", "Compile time"],
]);
const DETAILS = /(^|\.)((code|data|unwind|bss|output)_bytes|ir_[a-z]+|run_cpu_seconds)$/;

const element = id => document.getElementById(id);
const own = (object, key) => object && Object.hasOwn(object, key) ? object[key] : undefined;
const results = JSON.parse(element("results").textContent);
const rows = results.rows;
const byNumber = new Map(rows.map(row => [row.variant, row]));
const configAxes = results.axes.filter(axis => !axis.program);
const programAxes = results.axes.filter(axis => axis.program);
const axes = [...programAxes, ...configAxes];
const compares = configAxes.some(axis => axis.values.length > 1);
const metrics = new Set(rows.flatMap(row => Object.keys(row.metrics)));
const statuses = new Set(rows.map(row => row.status));
const stepColours = palette();
const state = {chosen: undefined, name: undefined};

// A text is [id, text] where it first appears, and [id] after that.
const texts = new Map(rows
  .flatMap(row => [row.log, row.report, ...Object.values(row.functions ?? {})])
  .filter(text => text?.length === 2));
const textOf = text => texts.get(text[0]);
const LEFT_OUT = "The report has no room for this text. It is in the JSON results.";

// ---- Words and numbers ------------------------------------------------------------------------

const titleOf = metric => TITLES.get(metric) ?? metric;
const isControl = row => compares && (row.is_control ?? row.variant === row.control);
const describe = (row, list = axes) =>
  list.map(axis => `${axis.name}=${own(row.values, axis.name)}`).join(" ");
const badge = (status, text = status) =>
  html("span", {class: status === "ok" ? "badge ok" : "badge"}, text);
const shellWord = word =>
  /^[\w\-./=+,:@%]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
const intervalOf = (row, metric) =>
  metric === "run_seconds" ? (row.run ?? row).ratio_interval : undefined;

function formatSeconds(seconds) {
  return seconds >= 10 ? `${seconds.toFixed(2)} s` : `${(seconds * 1e3).toFixed(seconds < 0.01 ? 2 : 1)} ms`;
}

// A margin as large as its value is too wide and too lopsided to be written with ±.
function formatMargin(interval, value, format) {
  const margin = (interval[1] - interval[0]) / 2;
  return margin < value ? ` ±${format(margin)}` : " noisy";
}

function formatValue(row, metric) {
  const value = own(row.metrics, metric), interval = row.run?.interval;
  if (value === undefined) return "";
  if (!metric.endsWith("_seconds")) return value.toLocaleString("en");
  if (metric !== "run_seconds" || !interval) return formatSeconds(value);
  return formatSeconds(value) + formatMargin(interval, value, margin => `${(100 * margin / value).toFixed(1)}%`);
}

function ratioNode(row, metric) {
  const ratio = own(row.ratios, metric), interval = intervalOf(row, metric);
  if (ratio === undefined) return "";
  // Only run time has an interval to judge by. Other times are noise, and counts are exact.
  const sure = interval ? interval[0] > 1 || interval[1] < 1
                        : TITLES.has(metric) && !metric.endsWith("_seconds") && ratio.toFixed(3) !== "1.000";
  const margin = interval && interval[1] > interval[0] ? formatMargin(interval, ratio, half => half.toFixed(3)) : "";
  return html("span", {class: !sure ? "quiet" : ratio < 1 ? "better" : "worse"}, ratio.toFixed(3) + margin);
}

function shownMetrics() {
  const usual = [...TITLES.keys()].filter(metric => metrics.has(metric));
  const others = [...metrics].filter(metric => !TITLES.has(metric));
  if (element("all-metrics").checked) return [...usual, ...others];
  return [...usual.filter(metric => metric !== "output_bytes" || !metrics.has("code_bytes")),
          ...others.filter(metric => !DETAILS.test(metric)).slice(0, 4)];
}

// ---- Tables -----------------------------------------------------------------------------------

// Gives a section a part that `draw` replaces.
function part(id) {
  const holder = html("div");
  element(id).append(holder);
  return (...children) => {
    element(id).hidden = false;
    holder.replaceChildren();
    fill(holder, {}, children);
  };
}

// A table that sorts and pages. A column has a title, a `cell`, and perhaps a `key` and a class.
// `onShown` hears which items are on the page. Gives a function that sets the items and columns.
function pagedTable(id, onShown = () => {}) {
  const draw = part(id);
  let items = [], columns = [], sort, page = 0;
  const collator = new Intl.Collator("en", {numeric: true});

  function sorted() {
    const key = columns.find(column => column.name === sort?.name)?.key;
    if (!key) return items;
    const known = items.filter(item => key(item) !== undefined).sort((a, b) => sort.way *
      (typeof key(a) === "number" ? key(a) - key(b) : collator.compare(key(a), key(b))));
    return known.concat(items.filter(item => key(item) === undefined));
  }

  function heading(column) {
    const way = sort && sort.name === column.name ? sort.way : 0;
    const onclick = () => { sort = {name: column.name, way: way > 0 ? -1 : 1}; page = 0; redraw(); };
    return html("th", {class: column.class, "aria-sort": way !== 0 && (way > 0 ? "ascending" : "descending")},
                column.key ? html("button", {onclick}, column.title) : column.title);
  }

  function line(item) {
    const pick = item.variant && {
      tabindex: 0, "data-variant": item.variant, onclick: () => choose(item, true),
      onkeydown: event => event.key === "Enter" && choose(item, true),
    };
    return html("tr", {class: isControl(item) && "control", ...pick},
                columns.map(column => html("td", {class: column.class, title: column.tip?.(item)},
                                           column.cell(item))));
  }

  function redraw() {
    const first = page * PAGE_ROWS, shown = sorted().slice(first, first + PAGE_ROWS);
    const turn = (by, text, disabled) =>
      html("button", {disabled, onclick: () => { page += by; redraw(); }}, text);
    draw(html("div", {class: "scroll"}, html("table", {},
           html("thead", {}, html("tr", {}, columns.map(heading))), html("tbody", {}, shown.map(line)))),
         items.length > PAGE_ROWS && html("p", {class: "pages"}, turn(-1, "Previous", page === 0),
           ` ${first + 1} to ${first + shown.length} of ${items.length} `,
           turn(1, "Next", first + PAGE_ROWS >= items.length)));
    markChosen();
    onShown(shown);
  }

  return (newItems, newColumns) => {
    items = newItems, columns = newColumns, page = 0;
    redraw();
  };
}

const numberColumn = {name: "#", title: "#", class: "number", key: row => row.variant, cell: row => row.variant};
const statusColumn = {name: "status", title: "Status", key: row => row.status, cell: row => badge(row.status)};
const noteColumn = {
  title: "", class: "quiet",
  cell: row => isControl(row) ? "control" : compares && row.same_as_control ? "same bytes" : "",
};
const axisColumns = list => list.map(axis => {
  const label = row => own(row.values, axis.name);
  return {name: `axis ${axis.name}`, title: axis.name, key: label, cell: label, tip: label};
});
const ratioColumn = (metric, title, more) => ({
  name: `ratio ${metric}`, title, key: row => own(row.ratios, metric),
  cell: row => ratioNode(row, metric), ...more,
});

function variantColumns() {
  return [numberColumn, ...axisColumns(axes), statusColumn, ...shownMetrics().flatMap(metric => [
    {name: `value ${metric}`, title: titleOf(metric), class: "number",
     key: row => own(row.metrics, metric), cell: row => formatValue(row, metric)},
    ...compares ? [ratioColumn(metric, "ratio", {class: "ratio"})] : [],
  ]), noteColumn];
}

function summaryColumns() {
  const ok = row => badge(row.ok === row.programs ? "ok" : "", `${row.ok} of ${row.programs}`);
  return [...axisColumns(configAxes), {name: "ok", title: "Ok", key: row => row.ok, cell: ok},
          ...shownMetrics().map(metric => ratioColumn(metric, titleOf(metric))), noteColumn];
}

// ---- Sections ---------------------------------------------------------------------------------

function drawHeader() {
  document.title = element("title").textContent = results.description || "mtlc sweep";
  const machines = Object.entries(results.machines).map(([name, machine]) => `${name} (${machine.processor})`);
  fill(element("origin"), {}, [
    html("code", {}, results.command.map(shellWord).join(" ")), results.shard && `, shard ${results.shard}`,
    html("br"), `mtlc ${results.mtlc}, LLVM ${results.llvm}, ${results.date}, on ${machines.join(", ")}`]);
  const counts = new Map();
  for (const row of rows) counts.set(row.status, (counts.get(row.status) ?? 0) + 1);
  const control = configAxes.map(axis => `${axis.name}=${axis.control}`).join(" ");
  fill(element("tally"), {}, [[...counts].map(([status, count]) => badge(status, `${count} ${status}`)),
                              compares && ["The control is ", html("code", {}, control), "."]]);
}

function drawProblems() {
  const said = new Set();
  const problems = rows.filter(row => row.status !== "ok" ||
                                      (row.message && !said.has(row.message) && said.add(row.message)));
  if (problems.every(row => row.status === "ok")) element("problems").firstChild.textContent = "Notes";
  if (problems.length)
    pagedTable("problems")(problems, [numberColumn, ...axisColumns(axes), statusColumn,
                                      {title: "", class: "message", cell: row => row.message}]);
}

const drawPlotPart = part("plot");
function drawPlot(list) {
  const first = (...names) => names.find(name => metrics.has(name));
  state.x ??= first("code_bytes", "output_bytes");
  state.y ??= first("run_seconds", "compile_seconds");
  if (!compares || !state.x || !state.y) return;
  const picker = (key, title) => html("label", {}, `${title} `, html("select", {
    id: `plot-${key}`, onchange: event => { state[key] = event.target.value; drawPlot(list); },
  }, [...metrics].map(metric => html("option", {value: metric, selected: metric === state[key]}, titleOf(metric)))));
  const few = configAxes.reduce((count, axis) => count * axis.values.length, 1) <= COLOURS.length;
  const series = few || !programAxes.length ? (few ? configAxes : configAxes.slice(0, 1)) : programAxes;
  const points = list
    .filter(row => row.status === "ok" && own(row.ratios, state.x) !== undefined && own(row.ratios, state.y) !== undefined)
    .map(row => ({
      x: row.ratios[state.x], y: row.ratios[state.y], interval: intervalOf(row, state.y),
      series: describe(row, series), id: row.variant, onclick: () => choose(row, true),
      title: `#${row.variant} ${describe(row)}\n` + [state.x, state.y].map(
        metric => `${titleOf(metric)} ${row.ratios[metric].toFixed(3)}`).join("\n"),
    }));
  drawPlotPart(html("h2", {}, metrics.has("run_seconds") ? "Size against speed" : "Size against compile time"),
    html("p", {class: "quiet"}, "A point for each variant that is ok. Down and to the left is better."),
    html("p", {}, picker("x", "Across"), picker("y", "Up")),
    scatter(points, `${titleOf(state.x)}, ratio to the control`, `${titleOf(state.y)}, ratio to the control`));
  markChosen();
}

const drawTimelinePart = part("timeline");
function drawTimeline(list) {
  drawTimelinePart(lanes(list.filter(row => row.steps?.length).map(row => {
    const steps = row.steps.filter(step => !step.observer);
    return {
      name: `#${row.variant} ${describe(row)}`,
      total: formatSeconds(steps.reduce((sum, step) => sum + step.seconds, 0)),
      parts: steps.map(step => ({
        name: step.id, length: step.seconds, pale: step.cached === step.calls,
        title: `${step.id}: ${formatSeconds(step.seconds)}; ${step.cached} of ${step.calls} calls shared`,
      })),
    };
  }), stepColours));
}

const drawDetailPart = part("detail");
function drawDetail(row) {
  const block = (title, text) => text && [html("p", {class: "quiet"}, title), html("pre", {}, text)];
  const checked = row.run?.checked, samples = row.run?.seconds;
  drawDetailPart(html("h2", {}, `#${row.variant} ${describe(row)} `, badge(row.status)),
    row.message && html("p", {}, row.message),
    compares && checked?.length > 0 && html("p", {}, `Checked against the control: ${checked.join(", ")}.`),
    samples && html("p", {}, `Timed runs: ${samples.map(formatSeconds).join(", ")}.`),
    block(`To build it alone, in ${results.directory}`, row.command?.map(shellWord).join(" ")),
    block("Diagnostics", row.log && (textOf(row.log) ?? LEFT_OUT)),
    block("Report", row.report && (textOf(row.report) ?? LEFT_OUT)));
}

function diffBody(row, control, name) {
  const sides = [own(control.functions, name), own(row.functions, name)];
  if (sides.some(side => side && textOf(side) === undefined)) return html("p", {}, LEFT_OUT);
  const [before, after] = sides.map(side => side ? textOf(side).trimEnd().split("\n") : []);
  const lines = diffLines(before, after);
  const count = kind => lines.filter(line => line.kind === kind).length;
  const changed = count("same") < lines.length;
  const verdict = !sides[1] ? "This variant has no such function."
    : !sides[0] ? "The control has no such function."
    : changed ? `Lines added: ${count("added")}. Removed: ${count("removed")}. Renumbering does not count.`
    : sides[0][0] === sides[1][0] ? "The same as in the control."
    : "It differs from the control only in the numbers of its values, attributes or metadata.";
  const marks = {same: "  ", added: "+ ", removed: "- "};
  return [html("p", {id: "diff-verdict"}, verdict),
    html("div", {class: "lines"}, (changed ? foldUnchanged(lines) : lines).map(line => html(
      "div", {class: line.kind}, line.count ? `  ... ${line.count} unchanged` : marks[line.kind] + line.text)))];
}

function changedFunctions(row) {
  const ours = row.functions ?? {}, theirs = byNumber.get(row.control)?.functions ?? {};
  return [...new Set([...Object.keys(ours), ...Object.keys(theirs)])].sort()
    .map(name => ({name, changed: own(ours, name)?.[0] !== own(theirs, name)?.[0]}));
}

const drawDiffPart = part("diff");
function drawDiff(row) {
  if (!rows.some(other => Object.keys(other.functions ?? {}).length))
    return drawDiffPart(html("p", {class: "quiet"}, "No function's IR was kept. Name some in the ",
      html("code", {}, "functions"), " of a ", html("code", {}, "measure"),
      " step that sees IR. One that was inlined everywhere has none."));
  const control = byNumber.get(row.control), functions = changedFunctions(row);
  if (!row.functions || !control?.functions || !functions.length)
    return drawDiffPart(html("p", {}, "This variant or its control has none of the chosen functions' IR here."));
  const {name} = functions.find(f => f.name === state.name) ?? functions.find(f => f.changed) ?? functions[0];
  drawDiffPart(html("p", {}, html("label", {}, `In #${row.variant} ${describe(row)}, the function `,
    html("select", {id: "function", onchange: event => { state.name = event.target.value; drawDiff(row); }},
      functions.map(f => html("option", {value: f.name, selected: f.name === name},
                              f.name + (f.changed ? " (changed)" : "")))))),
    diffBody(row, control, name));
}

function markChosen() {
  for (const node of document.querySelectorAll("[data-variant]"))
    node.classList.toggle("chosen", node.dataset.variant === String(state.chosen?.variant));
}

function choose(row, scroll) {
  state.chosen = row;
  drawDetail(row);
  drawDiff(row);
  markChosen();
  if (scroll) element("detail").scrollIntoView({block: "nearest"});
}

const showVariants = pagedTable("variants", drawTimeline), showSummary = pagedTable("summary");
function drawLists() {
  const words = element("filter").value.toLowerCase().split(/\s+/);
  const list = rows.filter(row => {
    const text = `${describe(row)} ${row.status}`.toLowerCase();
    return words.every(word => statuses.has(word) ? row.status === word : text.includes(word));
  });
  if (results.summary.length) showSummary(results.summary, summaryColumns());
  showVariants(list, variantColumns());
  drawPlot(list);
}

drawHeader();
drawProblems();
drawLists();
element("filter").addEventListener("input", drawLists);
element("all-metrics").addEventListener("change", drawLists);
if (rows.length)
  choose(rows.find(row => row.functions && changedFunctions(row).some(f => f.changed)) ?? rows[0], false);
