// Builds elements. Strings become text nodes, so a name from a model is never parsed as markup.

const PLACEMENTS = ["accelerator", "fused", "folded", "host", "unsupported"];

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) element.append(child);
  }
  return element;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const largest = (numbers) => numbers.reduce((most, number) => Math.max(most, number), 0);
const whole = (number) => Math.round(number).toLocaleString("en-US");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const blankIfZero = (number) => (number ? whole(number) : "");
const decibels = (value) => (value >= 200 ? "exact" : value.toFixed(1));
const shapeText = (dims) => (dims ? dims.map((size) => size ?? "?").join("x") || "scalar" : "?");
const chip = (placement, label = placement) => html("span", { class: `chip ${placement}` }, label);

// Rounds down, so that 100% means all.
const percent = (share) => (share === 1 ? "100%" : `${(Math.floor(share * 1000) / 10).toFixed(1)}%`);

function byteText(bytes) {
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

function meter(label, share) {
  const bar = html("i", { style: `width:${100 * Math.min(1, share || 0)}%` });
  return [label, html("span", { class: "meter" }, bar)];
}

function section(title, lead, ...content) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  return html("section", { id }, html("h2", {}, title), lead && html("p", {}, lead), content);
}

function card(label, figure, detail) {
  const parts = [html("span", {}, label), html("b", {}, figure), html("span", {}, detail)];
  return html("div", { class: "card" }, parts);
}

// A column is {title, value(row), show(value, row), style}. Sorting and filtering use `value`.
const textColumn = (title, value, show) => ({ title, value, show, style: "" });
const nameColumn = (title, value, show) => ({ title, value, show, style: "wraps" });
const numberColumn = (title, value, show = whole) => ({ title, value, show, style: "number" });

function tableRow(columns, row) {
  const cells = columns.map(({ value, show, style }) => {
    const content = value(row) ?? null;
    return html("td", { class: style }, content !== null && show ? show(content, row) : content);
  });
  return html("tr", {}, cells);
}

function compareValues(a, b) {
  if (typeof a === "string") return a.localeCompare(b ?? "", "en", { numeric: true });
  return (a ?? -Infinity) - (b ?? -Infinity) || 0;
}

// Sorts on a click, filters once it is long, and adds rows as they are scrolled to.
function table(columns, allRows) {
  const BATCH = 300;
  const FILTERED_FROM = 25;
  const rows = [...allRows];
  const body = html("tbody");
  const filter = html("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  const tally = html("span");
  let matching = rows;

  function addBatch() {
    const start = body.childElementCount;
    body.append(...matching.slice(start, start + BATCH).map((row) => tableRow(columns, row)));
  }
  function refresh() {
    const wanted = filter.value.toLowerCase();
    const holds = (row) => (column) => `${column.value(row) ?? ""}`.toLowerCase().includes(wanted);
    matching = rows.filter((row) => columns.some(holds(row)));
    tally.textContent = `${whole(matching.length)} of ${whole(rows.length)}`;
    body.replaceChildren();
    addBatch();
  }
  function sortBy(column, heading) {
    const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    rows.sort((a, b) => sign * compareValues(column.value(a), column.value(b)));
    refresh();
  }

  const headings = columns.map((column) =>
    html("th", { class: column.style, onclick: (event) => sortBy(column, event.target) }, column.title));
  const scroller = html("div", { class: "scroller" },
    html("table", {}, html("thead", {}, html("tr", {}, headings)), body));
  scroller.onscroll = () => {
    if (scroller.scrollTop + 3 * scroller.clientHeight > scroller.scrollHeight) addBatch();
  };
  filter.oninput = refresh;
  refresh();
  return [rows.length >= FILTERED_FROM && html("div", { class: "tools" }, filter, tally), scroller];
}
