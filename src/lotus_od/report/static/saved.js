// The marks of a saved report: kept in the browser for this report alone, and downloaded as a
// verdicts file. live.js has the same methods.

const SORTED = new Intl.Collator("en", { numeric: true });

class Marks {
  reranks = false;

  constructor(onChange) {
    // Any local page may read this storage, so it holds the rows' keys and never their cells.
    this.prefix = `lotus:${data.file}:`;
    this.slot = this.prefix + data.report;
    this.kept = true;
    this.stored = { marks: {}, downloaded: {}, offered: false };
    this.read();
    for (const row of data.rows) row.text = [row.number, ...row.reasons, ...row.cells].join("\n").toLowerCase();
    addEventListener("storage", () => (this.read(), onChange()));
    addEventListener("beforeunload", (event) => !this.kept && this.pending() && event.preventDefault());
    find("#download").addEventListener("click", () => (this.download(), onChange()));
    this.offerEarlierMarks(onChange);
  }

  read() {
    try {
      if (this.kept) this.stored = JSON.parse(localStorage.getItem(this.slot)) ?? this.stored;
    } catch {
      this.kept = false;
    }
  }

  write() {
    try {
      localStorage.setItem(this.slot, JSON.stringify({ ...this.stored, time: Date.now() }));
    } catch {
      this.kept = false;
    }
  }

  of(key, marks = this.stored.marks) {
    return key in marks ? marks[key] : (data.earlier[key] ?? null);
  }

  all() {
    return Object.entries({ ...data.earlier, ...this.stored.marks }).filter(([, verdict]) => verdict);
  }

  pending() {
    const { marks, downloaded } = this.stored;
    return Object.keys(marks).filter((key) => marks[key] !== this.of(key, downloaded)).length;
  }

  async change({ rows, cause, was, now }, view, keep) {
    this.read(); // Another tab may have added marks.
    const named = data.rows.filter((row) => (rows ? rows.includes(row.number) : row.causes.includes(cause)));
    const changed = named.filter((row) => this.of(row.key) === was);
    for (const row of changed) this.stored.marks[row.key] = now;
    this.write();
    return { ...(await this.state(view, keep)), changed: changed.map((row) => row.number) };
  }

  async state({ show, cause, words, sort }, keep) {
    const rows = data.rows.map((row) => ({ ...row, verdict: this.of(row.key) }));
    const matching = rows.filter(
      (row) =>
        ["all", row.flagged && "flagged", row.verdict ?? "unreviewed"].includes(show) &&
        (!cause || row.causes.includes(cause)) &&
        words.every((word) => row.text.includes(word)),
    );
    if (sort) matching.sort((a, b) => SORTED.compare(`${a[sort]}`, `${b[sort]}`));
    const byNumber = new Map(rows.map((row) => [row.number, row]));
    const pending = this.pending();
    find("#download").disabled = !this.all().length && !pending;
    return {
      kept: keep.map((number) => byNumber.get(number)),
      rows: matching,
      matching: matching.length,
      tally: tallied(this.all().map(([, verdict]) => verdict)),
      causes: data.causes.map(({ id }) => tallied(rows.filter((row) => row.causes.includes(id)).map((row) => row.verdict))),
      progress: pending ? `${counted(pending, "change")} not yet downloaded.` : "",
      warning: this.kept ? "" : "This browser does not keep your marks. Download them before you leave the page.",
    };
  }

  // A new report replaces the old one's file, so what was never downloaded there would be lost.
  offerEarlierMarks(onChange) {
    const slots = this.kept && !this.stored.offered ? Object.keys(localStorage) : [];
    const listed = new Set(data.rows.map((row) => row.key));
    const left = slots
      .filter((slot) => slot.startsWith(this.prefix) && slot !== this.slot)
      .map((slot) => JSON.parse(localStorage.getItem(slot)))
      .sort((a, b) => a.time - b.time)
      .slice(-1)
      .flatMap(({ marks, downloaded }) => Object.entries(marks).filter(([key]) => marks[key] !== downloaded[key]))
      .filter(([key, verdict]) => listed.has(key) && verdict !== this.of(key));
    const offer = find("#offer");
    offer.hidden = !left.length;
    find("span", offer).textContent = `An earlier report of this file has ${counted(left.length, "mark")} that you did not download.`;
    offer.addEventListener("click", ({ target }) => {
      if (!target.value) return;
      this.read();
      if (target.value === "take") Object.assign(this.stored.marks, Object.fromEntries(left));
      this.stored.offered = offer.hidden = true;
      this.write();
      onChange();
    });
  }

  download() {
    this.read();
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([this.csv()], { type: "text/csv" }));
    link.download = "verdicts.csv";
    link.click();
    this.stored.downloaded = { ...this.stored.marks };
    this.write();
    find("#next").hidden = false;
  }

  csv() {
    const { columns, keyColumn, rows } = data;
    const listed = new Map(rows.map((row) => [row.key, row]));
    const verdicts = this.all();
    const keyed = verdicts.some(([key]) => !listed.get(key)?.whole);
    const line = (cells, key, verdict) =>
      [...cells, ...(keyed ? [key] : []), verdict].map(csvCell).join(",") + "\r\n";
    const lines = verdicts.map(([key, verdict]) => {
      const row = listed.get(key);
      return line(row?.cells ?? columns.map(() => ""), row?.whole ? "" : key, verdict);
    });
    // Without the byte-order mark, Excel takes UTF-8 for the local code page.
    return "\ufeff" + line(columns, keyColumn, "verdict") + lines.join("");
  }
}

function tallied(verdicts) {
  const having = (verdict) => verdicts.filter((each) => each === verdict).length;
  return { outlier: having("outlier"), normal: having("normal"), unreviewed: having(null) };
}

function csvCell(text) {
  const formula = /^([\t\r]|\s*[-+=@])/.test(text) && !/^[-+][\d.,]+(e[-+]?\d+)?$/i.test(text);
  const inert = formula ? `'${text}` : text;
  return /[",;|\t\r\n]|^ /.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
