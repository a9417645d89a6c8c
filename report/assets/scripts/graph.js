// The graph coloured by placement: an overview, a view that pans and zooms, and a node's details.

const MOST_DRAWN_NODES = 10000;

// Nodes without a shape were folded away at import, and take no part in the flow of data.
function linkNodes(report) {
  const nodes = report.nodes.map((node, index) => ({ ...node, ...report.graph[index], users: [] }));
  for (const node of nodes) {
    node.sources = [...new Set(node.from)].map((index) => nodes[index]);
    node.sources.forEach((source) => source.users.push(node));
  }
  return nodes;
}

const isDrawn = (node) => node.shape !== undefined;
const clipped = (words, most) => (words.length > most ? `${words.slice(0, most - 1)}\u2026` : words);

function drawNode(node, choose) {
  const attributes = {
    class: `node ${node.placement}`,
    transform: `translate(${node.x} ${node.y})`,
    onclick: () => choose(node),
  };
  node.element = svg("g", attributes,
    svg("title", {}, node.name),
    svg("rect", { x: -NODE.width / 2, width: NODE.width, height: NODE.height, rx: 6 }),
    svg("text", { y: 14 }, clipped(node.op, 16)),
    svg("text", { y: 27, class: "shape" }, clipped(node.shape, 18)));
  return node.element;
}

function describeNode(node, jumpTo) {
  const links = (nodes) => nodes.map((other) => html("a", { onclick: () => jumpTo(other) }, other.name));
  const facts = [
    ["Operator", node.op],
    ["Placement", chip(node.placement)],
    ["Reason", node.reason],
    ["Output", node.shape],
    ["MACs", blankIfZero(node.macs)],
    ["Segment", node.segment < 0 ? "" : `${node.segment}`],
    ["Source", node.location],
    ["From", node.sources.length && links(node.sources)],
    ["To", node.users.length && links(node.users)],
  ].filter(([, value]) => value);
  const entries = facts.map(([title, value]) => [html("dt", {}, title), html("dd", {}, value)]);
  return [html("b", {}, node.name), html("dl", {}, entries)];
}

function dragToPan(viewport) {
  viewport.onpointermove = (event) => {
    if (event.buttons === 1 && event.pointerType === "mouse" && event.target !== viewport) {
      viewport.scrollBy(-event.movementX, -event.movementY);
    }
  };
}

// The whole graph squeezed into a strip, with a frame around the part that is in view.
function makeOverview(nodes, size, viewport, centreOn) {
  const marks = ["folded", "fused", "accelerator", "host", "unsupported"].map((placement) => {
    const dots = nodes.filter((node) => node.placement === placement);
    const d = dots.map((node) => `M${node.x - NODE.width / 4} ${node.y + NODE.height / 2}h${NODE.width / 2}`);
    return svg("path", { class: placement, d: d.join("") });
  });
  const frame = html("i");
  const picture = svg("svg", { viewBox: `0 0 ${size.width} ${size.height}`, preserveAspectRatio: "none" }, marks);
  const strip = html("div", { class: "overview" }, picture, frame);
  strip.onpointerdown = strip.onpointermove = (event) => {
    const box = strip.getBoundingClientRect();
    if (event.buttons !== 1) return;
    centreOn(((event.clientX - box.x) / box.width) * size.width, ((event.clientY - box.y) / box.height) * size.height);
  };
  viewport.onscroll = () => {
    const { scrollLeft, scrollTop, scrollWidth, scrollHeight, clientWidth, clientHeight } = viewport;
    frame.style.cssText =
      `left:${(100 * scrollLeft) / scrollWidth}%; width:${(100 * clientWidth) / scrollWidth}%;` +
      `top:${(100 * scrollTop) / scrollHeight}%; height:${(100 * clientHeight) / scrollHeight}%`;
  };
  return strip;
}

// A search box and a button for each placement. Each use goes to the next node that matches.
function makeFinders(nodes, jumpToNext) {
  const search = html("input", { type: "search", placeholder: "Find a node; Enter for the next", "aria-label": "Find a node" });
  const matches = (node) => `${node.name} ${node.op}`.toLowerCase().includes(search.value.toLowerCase());
  search.onkeydown = (event) => {
    if (event.key === "Enter") jumpToNext(matches);
  };
  const buttons = PLACEMENTS.map((placement) => {
    const isPlaced = (node) => node.placement === placement;
    const count = nodes.filter(isPlaced).length;
    const attributes = { class: `chip ${placement}`, title: "Go to the next", onclick: () => jumpToNext(isPlaced) };
    return count > 0 && html("button", attributes, `${placement} ${whole(count)}`);
  });
  return [search, buttons];
}

// Returns {content, start(), jumpTo(node)}. Call `start` once the content is in the page.
function graphView(allNodes) {
  const nodes = allNodes.filter(isDrawn);
  const size = layOut(nodes);
  const allEdges = nodes.flatMap((node) => node.sources.map((source) => edgePath(source, node)));
  const chosenEdges = svg("path", { class: "edge chosen" });
  const drawing = svg("svg", { viewBox: `0 0 ${size.width} ${size.height}` },
    allEdges.map((d) => svg("path", { class: "edge", d })), chosenEdges,
    nodes.map((node) => drawNode(node, choose)));
  const viewport = html("div", { class: "viewport" }, drawing);
  const details = html("div", { class: "details" });
  let zoom = 1;
  let chosen = null;

  function centreOn(x, y) {
    viewport.scrollTo(x * zoom - viewport.clientWidth / 2, y * zoom - viewport.clientHeight / 2);
    viewport.onscroll();
  }
  function setZoom(wanted) {
    const x = ((viewport.scrollLeft + viewport.clientWidth / 2) / viewport.scrollWidth) * size.width;
    const y = ((viewport.scrollTop + viewport.clientHeight / 2) / viewport.scrollHeight) * size.height;
    zoom = Math.min(2, Math.max(0.03, wanted));
    fill(drawing, { width: size.width * zoom, height: size.height * zoom }, []);
    centreOn(x, y);
  }
  function choose(node) {
    chosen?.element.classList.remove("chosen");
    chosen = node;
    node.element.classList.add("chosen");
    const incoming = node.sources.map((source) => edgePath(source, node));
    chosenEdges.setAttribute("d", [...incoming, ...node.users.map((user) => edgePath(node, user))].join(""));
    details.replaceChildren(...describeNode(node, jumpTo));
  }
  function jumpTo(node) {
    choose(node);
    centreOn(node.x, node.y);
  }
  function jumpToNext(matches) {
    const found = nodes.slice(nodes.indexOf(chosen) + 1).find(matches) ?? nodes.find(matches);
    if (found) jumpTo(found);
    else details.replaceChildren(html("p", {}, "No node in the graph matches."));
  }
  function start() {
    setZoom(Math.min(1, Math.max(0.75, viewport.clientWidth / size.width)));
    jumpTo(nodes.find((node) => node.placement === "unsupported") ?? nodes[0]);
  }

  dragToPan(viewport);
  viewport.onwheel = (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    setZoom(zoom * (event.deltaY < 0 ? 1.15 : 1 / 1.15));
  };
  const tools = html("div", { class: "tools" },
    html("button", { onclick: () => setZoom(zoom / 1.5), title: "Zoom out" }, "\u2212"),
    html("button", { onclick: () => setZoom(zoom * 1.5), title: "Zoom in" }, "+"),
    makeFinders(nodes, jumpToNext));
  const overview = makeOverview(nodes, size, viewport, centreOn);
  return { content: [tools, html("div", { class: "graph" }, overview, viewport, details)], start, jumpTo };
}
