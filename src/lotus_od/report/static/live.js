// The marks of a live page, which its server keeps. saved.js has the same methods.

const POLL_MILLISECONDS = 2000;

class Marks {
  reranks = true;

  constructor(onChange) {
    // Another tab may mark rows. A failure here shows when the analyst next marks one.
    const poll = async () => {
      if (!document.hidden && (await this.ask("version", {})).version !== this.version) onChange();
    };
    setInterval(() => this.isStopped || poll().catch(() => {}), POLL_MILLISECONDS);
  }

  state(view, keep) {
    return this.change(null, view, keep);
  }

  async change(change, { show, cause, words, limit }, keep) {
    const wanted = change && { rows: change.rows ?? [], cause: change.cause ?? null, was: change.was, now: change.now };
    const state = await this.ask("rows", { change: wanted, view: { show, cause, words, limit }, keep });
    this.version = state.version;
    find("#flagged").textContent = count(state.flagged);
    const { reviews, outliers } = state.recent;
    const were = outliers === 1 ? "was an outlier" : "were outliers";
    const progress = reviews ? `${outliers} of your last ${counted(reviews, "review")} ${were}.` : "";
    return { ...state, progress };
  }

  async ask(path, request) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" } };
    const response = await fetch(path, { ...options, body: JSON.stringify(request) }).catch(() => null);
    this.isStopped = !response || response.status === 404;
    if (this.isStopped) throw new Error("lotus review has stopped. Start it again, and open its new address.");
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
}
