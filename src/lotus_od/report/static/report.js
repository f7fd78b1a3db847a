// The causes and the list of rows. `Marks` keeps the verdicts, in the browser or on the server.

const PAGE_ROWS = 30;
const marks = new Marks(() => refresh({ keep: listed() }));
const cards = new Map();
const undoable = [];
const page = { shown: [], current: null, cause: null, limit: PAGE_ROWS, causes: [], waiting: 0, queue: Promise.resolve() };

const listed = () => page.shown.map((card) => card.row.number);

function view() {
  const words = find("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  return { show: find("#show").value, cause: page.cause, words, sort: find("#sort")?.value, limit: page.limit };
}

// One request at a time, so that an older answer never replaces a newer.
function inTurn(work, failure = "") {
  page.waiting += 1;
  find("#rows").setAttribute("aria-busy", true);
  page.queue = page.queue
    .then(work)
    .catch((error) => (find("#message").textContent = failure + error.message))
    .finally(() => find("#rows").setAttribute("aria-busy", --page.waiting > 0));
}

function refresh({ keep = [] } = {}) {
  inTurn(async () => {
    render(await marks.state(view(), keep));
    if (!keep.length) select(firstUnreviewed() ?? page.shown[0]);
  });
}

function changeView() {
  page.limit = PAGE_ROWS;
  refresh();
}

// The rows down to the marked one keep their places; a live page ranks those below it again.
function change(wanted, { card = null, advance = false, isUndo = false } = {}) {
  inTurn(async () => {
    const keep = marks.reranks ? listed().slice(0, page.shown.indexOf(card) + 1) : listed();
    const state = await marks.change(wanted, view(), keep);
    render(state);
    const { changed } = state;
    if (changed.length && !isUndo) undoable.push({ rows: changed, was: wanted.now, now: wanted.was, ofCause: wanted.cause });
    find("#undo").disabled = !undoable.length;
    if (!changed.length) {
      find("#message").textContent = wanted.cause
        ? "Each of its rows has a verdict of its own already."
        : "Another tab has changed this mark, so it was left as it is.";
    }
    const at = page.shown.indexOf(card);
    if (at >= 0) goTo((advance && changed.length && page.shown[at + 1]) || card);
    else if (marks.reranks) select(firstUnreviewed() ?? page.shown[0]);
  }, "Your mark was not saved: ");
}

function mark(card, verdict, advance = false) {
  const { number, verdict: was } = card.row;
  if (verdict !== was) change({ rows: [number], was, now: verdict }, { card, advance });
  else if (advance) step(1);
}

// Verdicts on single rows stand, until all of the cause's rows have the same one.
function markCause(at, verdict) {
  const [cause, was] = [data.causes[at].id, sharedVerdict(page.causes[at])];
  const first = undoable.findLast((each) => each.ofCause === cause && each.was === verdict);
  // A second click takes off only what the first put on.
  if (first && page.causes[at].unreviewed === 0) change({ rows: first.rows, was: verdict, now: null });
  else change({ cause, was, now: was === verdict ? null : verdict });
}

function sharedVerdict({ outlier, normal, unreviewed }) {
  if (unreviewed || (outlier && normal)) return null;
  return outlier ? "outlier" : normal ? "normal" : null;
}

function undo() {
  const last = undoable.pop();
  if (last) change(last, { card: page.shown.findLast((card) => last.rows.includes(card.row.number)), isUndo: true });
}

function cardFor(row) {
  if (!cards.has(row.number)) {
    const card = new Card(row, (verdict) => mark(card, card.row.verdict === verdict ? null : verdict));
    card.isCurrent = false;
    card.node.addEventListener("focusin", () => select(card));
    find(".row", card.node).addEventListener("click", ({ target }) => {
      // Left on a verdict's button, the focus would turn Enter into a second click.
      card.node.focus({ preventScroll: true });
      if (target.matches(".open") || (!target.closest(".verdict") && getSelection().isCollapsed)) toggle(card);
    });
    cards.set(row.number, card);
  }
  const card = cards.get(row.number);
  card.update(row);
  return card;
}

function render(state) {
  page.shown = [...new Set([...state.kept, ...state.rows].map(cardFor))];
  const list = find("#rows");
  page.shown.forEach((card, at) => list.children[at] === card.node || list.insertBefore(card.node, list.children[at] ?? null));
  while (list.children.length > page.shown.length) list.lastElementChild.remove();
  if (!page.shown.includes(page.current)) select(page.shown[0]);

  const { outlier, normal } = state.tally;
  find("#tally").textContent = outlier + normal ? `${count(outlier)} outlier, ${count(normal)} normal` : "No verdicts yet";
  find("#progress").textContent = state.progress;
  find("#message").textContent = state.warning ?? "";
  find("#more").hidden = state.rows.length >= state.matching;
  const total = Math.max(state.matching, page.shown.length);
  find("#shown").textContent = `${page.shown.length < total ? `${count(page.shown.length)} of ` : ""}${counted(total, "row")}.`;
  renderCauses(state.causes);
}

function renderCauses(tallies) {
  page.causes = tallies;
  data.causes.forEach((cause, at) => {
    const { outlier, normal, unreviewed, cleared } = tallies[at];
    const within = outlier + normal + unreviewed;
    const parts = [
      counted(cause.rows, "row"),
      within < cause.rows && `${count(within)} listed`,
      outlier && `${count(outlier)} outlier`,
      normal && `${count(normal)} normal`,
      cleared && `${count(cleared)} more no longer flagged`,
    ];
    find("small", cause.node).textContent = parts.filter(Boolean).join(", ");
    find(".choose", cause.node).setAttribute("aria-pressed", cause.id === page.cause);
    showVerdict(cause.node, sharedVerdict(tallies[at]));
  });
  const chosen = data.causes.find((cause) => cause.id === page.cause);
  find("#chosen").hidden = !chosen;
  if (chosen) find("#chosen span").replaceChildren("Only rows where ", ...isolated(chosen.sentence), ".");
}

function chooseCause(id) {
  page.cause = page.cause === id ? null : id;
  changeView();
  const { top } = find("#review").getBoundingClientRect();
  if (top < 0 || top > innerHeight / 2) find("#review").scrollIntoView();
}

const firstUnreviewed = () => page.shown.find((card) => !card.row.verdict);

function select(card) {
  if (page.current) page.current.isCurrent = false;
  page.current = card;
  if (card) card.isCurrent = true;
}

// As much of the row as fits comes into view, and its number and buttons always do.
function goTo(card) {
  select(card);
  card.node.focus({ preventScroll: true });
  const { top, bottom } = card.node.getBoundingClientRect();
  const room = top - find("#toolbar").offsetHeight;
  scrollBy(0, Math.min(room, Math.max(bottom - innerHeight + 8, 0)));
}

function toggle(card) {
  card.toggle();
  goTo(card);
}

function step(by) {
  const at = page.shown.indexOf(page.current) + by;
  goTo(page.shown[at] ?? page.current);
  if (at >= page.shown.length - 1 && !find("#more").hidden && !page.waiting) showMore();
}

function showMore() {
  page.limit += PAGE_ROWS;
  refresh({ keep: listed() });
}

// On a layout without Latin letters, a key counts by its place.
function keyOf({ key, code }) {
  const isForeign = key.length === 1 && !/[ -~]/.test(key) && code.startsWith("Key");
  return (isForeign ? code.slice(3) : key).toLowerCase();
}

function onKey(event) {
  const { target } = event;
  if (target.matches("input") || event.ctrlKey || event.metaKey || event.altKey) return;
  // While a live page waits for its new ranking, the analyst has not yet seen the next row.
  const once = (action) => () => event.repeat || page.waiting || action();
  const actions = { z: once(undo) };
  if (page.current) {
    Object.assign(actions, {
      j: () => step(1),
      k: () => step(-1),
      o: once(() => mark(page.current, "outlier", true)),
      n: once(() => mark(page.current, "normal", true)),
      u: once(() => mark(page.current, null)),
    });
    if (target.closest("#rows") && !target.matches(".cells")) Object.assign(actions, { arrowdown: actions.j, arrowup: actions.k });
    if (!target.matches("a, button, select")) actions.enter = () => toggle(page.current);
  }
  const action = actions[keyOf(event)];
  if (!action) return;
  event.preventDefault();
  action();
}

data.causes.forEach((cause, at) => {
  cause.node = fromTemplate("cause");
  find(".choose", cause.node).append(...isolated(cause.sentence));
  find(".choose", cause.node).addEventListener("click", () => chooseCause(cause.id));
  const onVerdict = (verdict) => {
    find(".choose", cause.node).focus();
    markCause(at, verdict);
  };
  cause.node.append(verdictButtons(`Verdict on all rows where ${cause.sentence}`, onVerdict));
  find("#causes ul").append(cause.node);
});
for (const note of document.querySelectorAll("#notes li, #changes p")) note.replaceChildren(...isolated(note.textContent));
for (const control of document.querySelectorAll(".filters > *")) control.addEventListener("input", changeView);
find("#chosen button").addEventListener("click", () => chooseCause(null));
find("#more").addEventListener("click", showMore);
find("#undo").addEventListener("click", undo);
addEventListener("keydown", onKey);
refresh();
