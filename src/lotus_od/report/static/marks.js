// The analyst's marks: kept in the browser, and saved as a verdicts file.

class Marks {
  constructor(data) {
    this.data = data;
    this.earlier = new Map(
      Object.entries(data.earlier).flatMap(([verdict, keys]) => keys.map((key) => [key, verdict])),
    );
    // Any local page may read this storage, so it holds the rows' keys and never their cells.
    this.slot = `lotus:${data.table}`;
    this.kept = true;
    this.stored = {};
    this.load();
  }

  load() {
    try {
      if (this.kept) this.stored = JSON.parse(localStorage.getItem(this.slot)) ?? {};
    } catch {
      this.kept = false;
    }
  }

  // A mark yields to a verdicts file that has changed its mind on the row since.
  of(key) {
    const earlier = this.earlier.get(key) ?? null;
    const mark = this.stored[key];
    return mark && (earlier === null || earlier === mark.over) ? mark.verdict : earlier;
  }

  set(key, verdict) {
    this.load(); // Another tab may have added marks.
    this.stored[key] = { verdict, over: this.earlier.get(key) ?? null };
    try {
      localStorage.setItem(this.slot, JSON.stringify(this.stored));
    } catch {
      this.kept = false;
    }
  }

  // Every verdict by its row's key, also for rows that an earlier run listed and this does not.
  all() {
    const known = new Set([...this.earlier.keys(), ...this.data.rows.map((row) => row.key)]);
    const stored = Object.keys(this.stored);
    // If none of the marked rows is here, another table has taken the file's name.
    const keys = stored.some((key) => known.has(key)) ? [...known, ...stored] : [...known];
    return new Map(keys.map((key) => [key, this.of(key)]).filter(([, verdict]) => verdict));
  }

  csv() {
    const { columns, keyColumn, rows } = this.data;
    const listed = new Map(rows.map((row) => [row.key, row]));
    const verdicts = [...this.all()];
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

function csvCell(text) {
  const formula = /^([\t\r]|\s*[-+=@])/.test(text) && !/^[-+][\d.,]+(e[-+]?\d+)?$/i.test(text);
  const inert = formula ? `'${text}` : text;
  return /[",;|\t\r\n]|^ /.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

