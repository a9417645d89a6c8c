// The page: one model's placement, with a package's figures or a matrix of several models.

const placedCount = (report, placement) => sum(report.operators.map((row) => row[placement]));
const acceleratedShare = (report) => (report.macs && report.macs_known ? report.accelerated_macs / report.macs : null);

function placementCards(report) {
  const unsupported = placedCount(report, "unsupported");
  const host = `${whole(placedCount(report, "host"))} on the host`;
  const crossing = `${byteText(report.crossing_bytes)} cross`;
  return [
    card("MACs on the accelerator", !report.macs_known ? "unknown" : report.macs ? percent(acceleratedShare(report)) : "none",
      `of ${report.macs_known ? "" : "at least "}${whole(report.macs)}, in ${counted(report.accelerator_segments, "segment")}`),
    card("Nodes", whole(report.nodes.length), unsupported ? `${whole(unsupported)} unsupported, ${host}` : host),
    card("Host operations", whole(report.host_operations), report.host_dominates
      ? `${crossing}; probably slower than the core` : crossing),
  ];
}

function operatorsSection(report) {
  const split = (row) => html("div", { class: "split" },
    PLACEMENTS.map((placement) => row[placement] > 0 && html("i", { class: placement, style: `flex:${row[placement]}` })));
  const heading = (placement) => placement[0].toUpperCase() + placement.slice(1);
  const worstFirst = (a, b) => b.unsupported - a.unsupported || b.macs - a.macs || b.host - a.host;
  return section("Operators", "", table([
    textColumn("Operator", (row) => row.op),
    textColumn("", (row) => row.host / row.nodes, (_, row) => split(row)),
    numberColumn("Nodes", (row) => row.nodes),
    ...PLACEMENTS.map((placement) => numberColumn(heading(placement), (row) => row[placement], blankIfZero)),
    numberColumn("MACs", (row) => row.macs, blankIfZero),
  ], [...report.operators].sort(worstFirst)));
}

function segmentsSection(report) {
  return section("Segments", "Each runs from one start of the core.", table([
    numberColumn("#", (segment) => report.segments.indexOf(segment)),
    nameColumn("First node", (segment) => segment.first_node),
    nameColumn("Last node", (segment) => segment.last_node),
    numberColumn("Nodes", (segment) => segment.nodes),
    numberColumn("Layers", (segment) => segment.layers),
    numberColumn("MACs", (segment) => segment.macs),
    numberColumn("Rows a chunk", (segment) => segment.chunk_rows, blankIfZero),
  ], report.segments));
}

function nodesSection(nodes, graph) {
  function showInGraph(node) {
    document.getElementById("graph").scrollIntoView();
    graph.jumpTo(node);
  }
  const link = (name, node) => (graph && isDrawn(node) ? html("a", { onclick: () => showInGraph(node) }, name) : name);
  return section("Nodes", "", table([
    nameColumn("Node", (node) => node.name, link),
    textColumn("Operator", (node) => node.op),
    textColumn("Placement", (node) => node.placement, (placement) => chip(placement)),
    nameColumn("Reason", (node) => node.reason),
  ], nodes));
}

function showModel(report, container) {
  const nodes = linkNodes(report);
  const drawn = nodes.filter(isDrawn).length;
  const graph = drawn > 0 && drawn <= MOST_DRAWN_NODES ? graphView(nodes) : null;
  const isPackage = report.layers !== undefined;
  let lead = "Fused nodes are done within another node's layer. Folded nodes have no run-time work of their own";
  lead += drawn < nodes.length ? `; ${whole(nodes.length - drawn)} of them, such as constants, are not drawn.` : ".";
  if (!graph && drawn) lead = `A graph of more than ${whole(MOST_DRAWN_NODES)} nodes is not drawn.`;
  const unsupported = placedCount(report, "unsupported");
  const warnings = unsupported ? [`${counted(unsupported, "node")} cannot be compiled.`] : report.warnings ?? [];
  const sections = [
    isPackage && portsSection(report),
    section("Graph", lead, graph?.content),
    operatorsSection(report),
    report.segments.length > 0 && segmentsSection(report),
    ...(isPackage ? packageSections(report) : []),
    nodesSection(nodes, graph),
  ].filter(Boolean);
  container.replaceChildren();
  fill(container, {}, [
    html("h1", {}, report.path ?? report.name),
    html("p", {}, isPackage ? `${report.model}, compiled for ${report.target} by ${report.compiler}` : `Coverage on ${report.target}`),
    html("nav", {}, sections.map((part) => html("a", { href: `#${part.id}` }, part.firstChild.textContent))),
    warnings.map((warning) => html("p", { class: "warning" }, warning)),
    report.repair_summary && html("p", {}, `Repaired for accuracy, ${report.repair_summary}.`),
    html("div", { class: "cards" }, placementCards(report), isPackage && packageCards(report)),
    sections,
  ]);
  graph?.start();
}

function matrixCell(tally) {
  const worst = ["unsupported", "host"].find((placement) => tally[placement]);
  if (!worst) return whole(tally.nodes);
  return chip(worst, tally[worst] === tally.nodes ? whole(tally.nodes) : `${tally[worst]} of ${tally.nodes}`);
}

function matrixSections({ models, operators }, open) {
  const ifLoaded = (value) => (model) => (model.loaded ? value(model) : null);
  const link = (path, model) => (model.loaded ? html("a", { onclick: () => open(model) }, path) : `${path} (not loaded)`);
  const modelColumns = models.map((model, index) => {
    const tally = (row) => model.operators?.find(({ op }) => op === row.op);
    return numberColumn(`#${index + 1}`, (row) => tally(row)?.nodes, (_, row) => matrixCell(tally(row)));
  });
  return [
    html("h1", {}, `Coverage of ${counted(models.length, "model")}`),
    section("Models", "Choose one to see its graph below.", table([
      numberColumn("#", (model) => models.indexOf(model) + 1),
      nameColumn("Model", (model) => model.path, link),
      numberColumn("Nodes", ifLoaded((model) => model.nodes.length)),
      numberColumn("Host", ifLoaded((model) => placedCount(model, "host"))),
      numberColumn("Unsupported", ifLoaded((model) => placedCount(model, "unsupported"))),
      numberColumn("Segments", (model) => model.accelerator_segments),
      numberColumn("MACs accelerated", ifLoaded(acceleratedShare), (share) => meter(percent(share), share)),
    ], models)),
    section("Operators by model",
      ["Cells count nodes, and mark those that are ", chip("unsupported"), " or on the ", chip("host"), "."],
      table([
        textColumn("Operator", (row) => row.op),
        numberColumn("Unsupported in", (row) => row.unsupported_models, blankIfZero),
        numberColumn("Host in", (row) => row.host_models, blankIfZero),
        ...modelColumns,
      ], operators)),
  ];
}

function showPage(data) {
  const several = data.models.length > 1;
  const container = html("main", several ? { style: "padding-top:28px" } : {});
  function open(model) {
    showModel(model, container);
    container.scrollIntoView();
  }
  const first = data.models.find((model) => model.nodes);
  document.title = `${several ? "Coverage" : first.name ?? first.model} \u2013 onnx2rtl`;
  fill(document.body, {}, [several && matrixSections(data, open), container]);
  if (first) showModel(first, container);
}
