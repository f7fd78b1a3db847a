// Draws the plots that plots.py describes.

const PLOT = { size: 300, width: 340, height: 150, top: 16, bottom: 130, right: 330, letter: 6 };

function shape(tag, attributes, text = "") {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(isolatedText(text));
  return made;
}

// A label that is centred on `x`, as far as the edges allow.
function label(text, x, y, className = "") {
  const half = (text.length * PLOT.letter) / 2;
  const middle = Math.max(half, Math.min(x, PLOT.width - half));
  return shape("text", { x: middle, y, "text-anchor": "middle", class: className }, text);
}

function levelBars(levels) {
  const most = Math.max(...levels.map(([, rows]) => rows));
  return levels.flatMap(([name, rows], at) => {
    const y = 4 + 22 * at;
    const width = Math.max(2, (150 * rows) / most);
    const own = at === levels.length - 1;
    const short = name.length > 21 ? `${name.slice(0, 20)}…` : name;
    return [
      shape("text", { x: 128, y: y + 12, "text-anchor": "end", class: own ? "mark" : "" }, short),
      shape("rect", { x: 134, y, width, height: 16, rx: 2, class: own ? "flagged" : "ordinary" }),
      shape("text", { x: 139 + width, y: y + 12 }, count(rows)),
    ];
  });
}

function valuesOnAxes({ points, counts, joined, mark, across, up = [] }) {
  const left = 10 + Math.min(140, PLOT.letter * Math.max(0, ...up.map(([, text]) => text.length)));
  const x = (place) => left + 6 + ((PLOT.right - left - 6) * place) / PLOT.size;
  const y = (place) => PLOT.bottom - 6 - ((PLOT.bottom - 6 - PLOT.top) * place) / PLOT.size;
  const frame = `M${left} ${points ? PLOT.top : PLOT.bottom}V${PLOT.bottom}H${PLOT.right}`;
  const ticks = across.map(([place]) => `M${x(place)} ${PLOT.bottom}v4`).join("");
  const parts = [shape("path", { class: "axis", d: frame + ticks })];
  if (points) {
    const places = points.map(([a, b]) => `${x(a)} ${y(b)}`);
    if (joined) parts.push(shape("path", { class: "track", d: `M${places.join("L")}` }));
    parts.push(shape("path", { class: "dots", d: places.map((place) => `M${place}h0.1`).join("") }));
  }
  const most = Math.max(1, ...(counts ?? []));
  counts?.forEach((rows, at) => {
    const height = (PLOT.bottom - PLOT.top - 14) * Math.sqrt(rows / most);
    const start = x((at * PLOT.size) / counts.length);
    parts.push(shape("rect", { class: "ordinary", x: start, y: PLOT.bottom - height, width: 7, height }));
  });
  const [a, b, value] = mark;
  return [
    ...parts,
    ...across.map(([place, text]) => label(text, x(place), PLOT.height - 5)),
    ...up.map(([place, text]) => shape("text", { x: left - 4, y: y(place) + 4, "text-anchor": "end" }, text)),
    shape("circle", { class: "mark", cx: x(a), cy: y(b), r: 4.5 }),
    label(value, x(a), y(b) - 9, "mark"),
  ];
}

function figure(plot) {
  const height = plot.levels ? 4 + 22 * plot.levels.length : PLOT.height;
  const svg = shape("svg", { viewBox: `0 0 ${PLOT.width} ${height}`, role: "img", "aria-label": plot.caption });
  svg.append(...(plot.levels ? levelBars(plot.levels) : valuesOnAxes(plot)));
  return element("figure", "", element("figcaption", "", ...isolated(plot.caption)), svg);
}
