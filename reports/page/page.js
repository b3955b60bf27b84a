// Sorting, filtering and the choice of a baseline. The page is complete without them.
"use strict";

const SCALES = { s: 1, ms: 1e-3, us: 1e-6, ns: 1e-9, ps: 1e-12, kB: 1e3, MB: 1e6, GB: 1e9, TB: 1e12 };
const ROWS_WORTH_A_FILTER = 8;
const WIDEST_SPAN = 20; // As TL_WIDEST_SPAN.
const collator = new Intl.Collator(undefined, { numeric: true });

// A row, with the remarks that follow it.
function groupsOf(table) {
  const groups = [];
  for (const row of table.tBodies[0].rows) {
    if (row.classList.contains("follows") && groups.length) groups.at(-1).push(row);
    else groups.push([row]);
  }
  return groups;
}

function textOf(cell) {
  return (cell?.querySelector("summary") ?? cell)?.textContent.trim() ?? "";
}

function numberIn(text) {
  const found = /^[<[]?([-+]?\d+(?:\.\d+)?(?:e[-+]?\d+)?)(?:(x|%)| ([mnpu]?s|[kMGT]B)\b|(?=[ ,]|$))/.exec(text);
  if (!found) return NaN;
  const size = found[2] === "x" && / (slower|faster|higher|lower)$/.test(text) ? 100 * found[1] - 100 : found[1];
  return size * (SCALES[found[3]] ?? 1) * (/ (faster|lower)$/.test(text) ? -1 : 1);
}

// Numbers come before words, and empty cells last, whichever way the sort goes.
function sortBy(table, heading) {
  const sign = heading.ariaSort === "ascending" ? -1 : 1;
  for (const other of heading.parentNode.cells) other.ariaSort = null;
  heading.ariaSort = sign > 0 ? "ascending" : "descending";
  const keyed = groupsOf(table).map((rows) => {
    const text = textOf(rows[0].cells[heading.cellIndex]), number = numberIn(text);
    return { rows, text, number, kind: !text ? 2 : isNaN(number) ? 1 : 0 };
  });
  keyed.sort((a, b) => a.kind - b.kind || sign * (a.kind ? collator.compare(a.text, b.text) : a.number - b.number));
  for (const { rows } of keyed) table.tBodies[0].append(...rows);
  table.classList.add("rearranged");
}

function filterBy(table, query) {
  const words = query.toLowerCase().split(/\s+/);
  for (const rows of groupsOf(table)) {
    const text = [...rows[0].cells].map(textOf).join(" ").toLowerCase();
    for (const row of rows) row.hidden = !words.every((word) => text.includes(word));
  }
  table.classList.add("rearranged");
}

function equip(table) {
  for (const heading of table.tHead.rows[0].cells) {
    if (!heading.textContent) continue;
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.onclick = () => sortBy(table, heading);
  }
  if (table.tBodies[0].rows.length < ROWS_WORTH_A_FILTER) return;
  const input = Object.assign(document.createElement("input"), { type: "search", placeholder: "Filter", ariaLabel: "Filter the rows" });
  input.oninput = () => filterBy(table, input.value);
  table.parentNode.before(input);
}

// These three do as tl_format_number, tl_ratio and tl_ratio_mean_value.
function spell(value) {
  if (value < 0.001 || value >= 99999.5) return value.toExponential(1);
  let decimals = 0;
  while (value * 10 ** decimals < 99.95) decimals++;
  return value.toFixed(decimals);
}

function ratioOf([top, topLow, topHigh], [bottom, bottomLow, bottomHigh]) {
  const reach = (a, b) => Math.exp(Math.hypot(Math.log(a), Math.log(b))), ratio = top / bottom;
  return [ratio, ratio / reach(top / topLow, bottomHigh / bottom), ratio * reach(topHigh / top, bottom / bottomLow)];
}

function meanOf(ratios) {
  return [0, 1, 2].map((i) => Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio[i]), 0) / ratios.length));
}

function show(cell, [ratio, low, high]) {
  const figure = cell.querySelector(".ratio");
  figure.textContent = isNaN(ratio) ? "" : `${spell(ratio)}x`;
  figure.className = `ratio${low > 1 ? " good" : high < 1 ? " bad" : ""}`;
  const bounds = high > WIDEST_SPAN * low ? "too few rounds" : `[${spell(low)}, ${spell(high)}]`;
  cell.querySelector(".bounds").textContent = low < high ? bounds : "";
}

function rebase(table, baseline) {
  const secondsIn = (cell) => cell.dataset.seconds?.split(" ").map(Number);
  for (const mean of table.querySelectorAll(".mean td")) {
    const ratios = [];
    for (const row of table.tBodies[0].rows) {
      const cell = row.cells[mean.cellIndex], own = secondsIn(cell), base = secondsIn(row.cells[baseline]);
      if (own && base) ratios.push(mean.cellIndex === baseline ? [1, 1, 1] : ratioOf(base, own));
      if (own) show(cell, base ? ratios.at(-1) : []);
    }
    show(mean, meanOf(ratios));
    mean.querySelector(".count").textContent = `${ratios.length} case${ratios.length === 1 ? "" : "s"}`;
  }
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  for (let at = target; at; at = at.parentElement) if (at.localName === "details") at.open = true;
  target?.scrollIntoView();
}

document.querySelectorAll("table").forEach(equip);
for (const matrix of document.querySelectorAll(".matrix")) {
  const choice = matrix.querySelector("select");
  choice.disabled = false;
  choice.onchange = () => rebase(matrix.querySelector("table"), choice.selectedIndex + 1);
}
addEventListener("hashchange", reveal);
reveal();
