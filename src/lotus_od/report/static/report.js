// The list of rows, and its link to the map. The user's text is only ever set as text.

const find = (selector, within = document) => within.querySelector(selector);
const data = JSON.parse(find("#data").textContent);
const marks = new Marks(data);
const count = (number) => number.toLocaleString("en-GB");
const view = { sort: null, descending: false, shown: [], current: null };

const SORT_KEYS = {
  rank: (row) => row.rank,
  number: (row) => row.number,
  score: (row) => row.rank,
  reason: (row) => row.reason,
  verdict: (row) => marks.of(row.key) ?? "",
};
const collator = new Intl.Collator("en", { numeric: true });
const compare = (a, b) => (typeof a === "number" ? a - b : collator.compare(a, b));

function element(tag, text, ...children) {
  const made = document.createElement(tag);
  made.append(text, ...children);
  return made;
}

function reasonLines(reason) {
  return reason.split(/(?<=\)); /).map((part) => {
    const [, what, typical] = part.match(/^(.*) (\(typical.*)$/s) ?? [part, part, ""];
    return element("div", ...isolated(`${what} `), element("span", ...isolated(typical)));
  });
}

// Beside a word that reads from right to left, a browser would reorder a number's or date's parts.
function isolated(text) {
  const words = /([\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+(?:[ _][\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+)*)/;
  return text.split(words).map((part, at) => (at % 2 ? element("bdi", part) : part));
}

function build(row, at) {
  const body = (row.body = find("#row").content.firstElementChild.cloneNode(true));
  row.line = find(".row", body);
  row.dot = find(`#map [data-row="${at}"]`);
  row.text = [row.number, row.reason, ...row.cells].join("\n").toLowerCase();
  find(".rank", body).textContent = count(row.rank);
  find(".open", body).textContent = count(row.number);
  find(".open", body).ariaLabel = `Row ${count(row.number)}: all cells`;
  const name = row.cells[data.nameColumn] ?? "";
  if (name !== `${row.number}`) find(".name", body).textContent = find(".name", body).title = name;
  if (row.fileLine) find(".line", body).textContent = `line ${count(row.fileLine)}`;
  find(".score span", body).textContent = row.score;
  find(".score span", body).title = row.flagged ? "Flagged" : "Not flagged";
  find(".reason", body).append(...reasonLines(row.reason));
  find("title", row.dot).textContent = `Row ${count(row.number)}: ${row.reason}`;
  for (const part of [body, row.dot]) part.classList.toggle("flagged", row.flagged);

  row.line.addEventListener("focusin", () => select(row));
  row.line.addEventListener("click", ({ target }) => {
    if (target.matches(".verdict button")) {
      mark(row, marks.of(row.key) === target.value ? null : target.value);
    } else if (target.matches(".open") || getSelection().isCollapsed) {
      toggleCells(row);
    }
  });
  row.dot.addEventListener("click", () => {
    if (!view.shown.includes(row)) {
      [find("#search").value, find("#show").value] = ["", "all"];
      arrange();
    }
    toggleCells(row, true);
    goTo(row);
  });
}

function toggleCells(row, open = find(".cells", row.body).hidden) {
  const pairs = data.columns.map((name, at) => [name, row.cells[at]]);
  if (data.columnsLeftOut) pairs.push(["More columns", `${count(data.columnsLeftOut)} not shown`]);
  find("dl", row.body).replaceChildren(
    ...pairs.map(([name, cell]) => element("div", element("dt", ...isolated(name)), element("dd", ...isolated(cell)))),
  );
  find(".cells", row.body).hidden = !open;
  find(".open", row.body).ariaExpanded = open;
}

// Only the current row's buttons are tab stops, so that Tab can leave the list.
function select(row) {
  view.current = row;
  for (const each of data.rows) {
    each.body.classList.toggle("current", each === row);
    for (const button of each.line.querySelectorAll("button")) button.tabIndex = each === row ? 0 : -1;
  }
  const ring = find("#ring");
  ring.setAttribute("visibility", row ? "visible" : "hidden");
  if (row) for (const axis of ["cx", "cy"]) ring.setAttribute(axis, row.dot.getAttribute(axis));
}

function goTo(row) {
  row.line.focus({ preventScroll: true });
  row.body.scrollIntoView({ block: "nearest" });
}

function step(by) {
  goTo(view.shown[view.shown.indexOf(view.current) + by] ?? view.current);
}

function mark(row, verdict) {
  marks.set(row.key, verdict);
  paint();
}

// Rows keep their places while they are being marked.
function paint() {
  for (const row of data.rows) {
    const verdict = marks.of(row.key);
    row.dot.dataset.verdict = row.body.dataset.verdict = verdict ?? "";
    for (const button of row.line.querySelectorAll(".verdict button")) {
      button.ariaPressed = button.value === verdict;
    }
  }
  const verdicts = [...marks.all().values()];
  const outliers = verdicts.filter((verdict) => verdict === "outlier").length;
  find("#tally").textContent = verdicts.length
    ? `${count(outliers)} outlier, ${count(verdicts.length - outliers)} normal`
    : "No verdicts yet";
  find("#download").disabled = !verdicts.length;
  find("#unsaved").hidden = marks.kept;
}

function arrange() {
  const words = find("#search").value.toLowerCase().split(/\s+/);
  const show = find("#show").value;
  const states = (row) => ["all", row.flagged && "flagged", marks.of(row.key) ?? "unreviewed"];
  const key = SORT_KEYS[view.sort] ?? ((row) => (marks.of(row.key) ? 1 : 0));
  const direction = view.descending ? -1 : 1;
  view.shown = data.rows
    .filter((row) => states(row).includes(show) && words.every((word) => row.text.includes(word)))
    .sort((a, b) => direction * compare(key(a), key(b)) || a.rank - b.rank);
  find("#rows").replaceChildren(find("#rows thead"), ...view.shown.map((row) => row.body));
  find("#scroller").scrollTop = 0;
  for (const row of data.rows) row.dot.classList.toggle("faded", !row.body.isConnected);
  const part = view.shown.length < data.rows.length ? `${view.shown.length} of the ` : "";
  const order = view.sort ? "" : ", unreviewed first";
  find("#shown").textContent = `${part}${data.rows.length} rows listed${order}.`;
  select(view.shown[0]);
}

function sortBy(button) {
  const field = button.dataset.sort;
  view.descending = view.sort === field && !view.descending;
  view.sort = field;
  find("[aria-sort]")?.removeAttribute("aria-sort");
  // Scores fall as ranks rise.
  const falling = view.descending !== (field === "score");
  button.parentElement.ariaSort = falling ? "descending" : "ascending";
  arrange();
  button.focus();
}

function download() {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([marks.csv()], { type: "text/csv" }));
  link.download = "verdicts.csv";
  link.click();
  find("#next").hidden = false;
}

function onKey(event) {
  const { target } = event;
  const typing = target.matches("input, select");
  if (typing || event.ctrlKey || event.metaKey || event.altKey || !view.current) return;
  const judge = (verdict, advance) => () => {
    if (event.repeat) return;
    mark(view.current, verdict);
    step(advance);
  };
  const actions = {
    j: () => step(1),
    k: () => step(-1),
    o: judge("outlier", 1),
    n: judge("normal", 1),
    u: judge(null, 0),
  };
  if (target.closest("#rows")) Object.assign(actions, { arrowdown: actions.j, arrowup: actions.k });
  if (target.matches(".row, body")) actions.enter = () => toggleCells(view.current);
  const action = actions[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

data.rows.forEach(build);
for (const each of document.querySelectorAll("#causes tbody th, #notes li")) {
  each.replaceChildren(...isolated(each.textContent));
}
for (const button of document.querySelectorAll("[data-sort]")) {
  button.addEventListener("click", () => sortBy(button));
}
find("#search").addEventListener("input", arrange);
find("#show").addEventListener("change", arrange);
find("#download").addEventListener("click", download);
addEventListener("keydown", onKey);
addEventListener("storage", () => {
  marks.load();
  paint();
});
paint();
arrange();
