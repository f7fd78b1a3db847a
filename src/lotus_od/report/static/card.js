// One row of the list: its reasons and buttons, and when it is open, its cells and its plot.

class Card {
  constructor(row, onVerdict) {
    this.row = row;
    this.node = fromTemplate("row");
    this.node.dataset.row = row.number;
    this.details = find(".details", this.node);
    const opener = find(".open", this.node);
    opener.textContent = count(row.number);
    opener.setAttribute("aria-label", `Row ${count(row.number)}: cells and evidence`);
    const name = row.cells[data.nameColumn] ?? "";
    if (name !== `${row.number}`) Object.assign(find(".name", this.node), { textContent: name, title: name });
    if (row.fileLine) find(".line", this.node).textContent = `line ${count(row.fileLine)}`;
    find(".reason", this.node).append(...row.reasons.map(reasonLine));
    find(".row", this.node).append(verdictButtons(`Verdict on row ${count(row.number)}`, onVerdict));
  }

  update(row) {
    this.row = row;
    this.node.dataset.verdict = row.verdict ?? "";
    this.node.classList.toggle("flagged", row.flagged);
    const title = row.flagged ? "Its score: flagged" : "Its score: not flagged";
    Object.assign(find(".score", this.node), { textContent: row.score, title });
    const remarks = [
      row.isRaised && "Like rows that you marked as outliers.",
      row.hasCopies && "Exact copies of this row share its mark.",
    ];
    find(".remark", this.node).textContent = remarks.filter(Boolean).join(" ");
    showVerdict(this.node, row.verdict);
  }

  // Only the current row has tab stops, so that Tab can leave the list.
  set isCurrent(current) {
    this.node.classList.toggle("current", current);
    for (const stop of this.node.querySelectorAll("button, .cells")) stop.tabIndex = current ? 0 : -1;
  }

  toggle() {
    if (!this.details.hasChildNodes()) this.details.append(...details(this.row));
    this.details.hidden = !this.details.hidden;
    find(".open", this.node).setAttribute("aria-expanded", !this.details.hidden);
  }
}

function reasonLine(reason) {
  const [, what, typical] = reason.match(/^(.*) (\(typical[^(]*)$/s) ?? [reason, reason, ""];
  return element("div", "", ...isolated(`${what} `), element("span", "", ...isolated(typical)));
}

function cell({ column, value, expected, isOdd }) {
  const parts = [element("dt", "", ...isolated(column)), element("dd", "value", ...isolated(value))];
  if (expected) parts.push(element("dd", "expected", "expected ", ...isolated(expected)));
  return element("div", isOdd ? "odd" : "", ...parts);
}

function details({ cells, oddCells, plot, number }) {
  const odd = new Set(oddCells.filter((each) => each.isOdd).map((each) => each.place));
  const all = data.columns.map((column, at) => cell({ column, value: cells[at], isOdd: odd.has(at) }));
  if (data.columnsLeftOut) all.push(cell({ column: "More columns", value: `${count(data.columnsLeftOut)} not shown` }));
  const everything = element("div", "cells", element("dl", "", ...all));
  everything.tabIndex = 0;
  everything.setAttribute("role", "group");
  everything.setAttribute("aria-label", `All cells of row ${count(number)}`);
  const named = oddCells.length && element("dl", "odd-cells", ...oddCells.map(cell));
  return [named, plot && figure(plot), everything].filter(Boolean);
}
