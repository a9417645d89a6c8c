// The sections that only a compiled package has.

const CHART = { width: 1200, height: 200, left: 76, top: 10, bottom: 22 };

// One step on the x axis for each layer. `draw(x, y)` is given the two scales.
function layerChart(count, top, labelOf, draw, height = CHART.height) {
  const x = (layer) => CHART.left + ((CHART.width - CHART.left) * layer) / count;
  const y = (value) => CHART.top + (height - CHART.top - CHART.bottom) * (1 - value / (top || 1));
  const grid = [0, 0.25, 0.5, 0.75, 1].map((share) => [
    svg("line", { x1: CHART.left, x2: CHART.width, y1: y(share * top), y2: y(share * top) }),
    svg("text", { x: CHART.left - 8, y: y(share * top) + 4, "text-anchor": "end" }, labelOf(share * top)),
  ]);
  const ticks = [svg("text", { x: CHART.left - 8, y: height - 6, "text-anchor": "end" }, "layer")];
  for (let layer = 0; layer < count; layer += Math.ceil(count / 24)) {
    ticks.push(svg("text", { x: x(layer + 0.5), y: height - 6, "text-anchor": "middle" }, `${layer}`));
  }
  return svg("svg", { class: "chart", viewBox: `0 0 ${CHART.width} ${height}` }, grid, ticks, draw(x, y));
}

function bars(layers, valueOf, labelOf, x, y) {
  return layers.map((layer, index) => {
    const top = y(valueOf(layer));
    const box = { x: x(index + 0.1), width: x(0.8) - x(0), y: top, height: y(0) - top };
    return svg("rect", box, svg("title", {}, `${layer.name}: ${labelOf(layer)}`));
  });
}

// The next number whose quarters are round.
function roundTop(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 8) / 8));
  return 4 * unit * Math.ceil(value / 4 / unit);
}

function streamingCards(report) {
  const { estimated_latency_cycles: latency, estimated_interval_cycles: interval, clock_mhz: clock } = report;
  return [
    card("Latency", counted(latency, "cycle"), `${Number((latency / clock).toPrecision(3))} \u00b5s at ${clock} MHz`),
    card("Interval", counted(interval, "cycle"), `${whole(Math.floor((1e6 * clock) / interval))} samples a second`),
  ];
}

function packageCards(report) {
  const { core, sqnr_db: sqnr } = report;
  const unmeasured = report.calibrated ? "the model's own scales" : "calibrated on noise";
  const accuracy = sqnr === null ? card("Signal to noise", "unknown", unmeasured)
    : card("Signal to noise", sqnr >= 200 ? "exact" : `${decibels(sqnr)} dB`, "on calibration samples");
  if (report.stages) return [...streamingCards(report), accuracy];
  return [
    card("Estimated time", `${Number(report.estimated_milliseconds.toPrecision(3))} ms`,
      `${whole(report.estimated_cycles)} cycles at ${report.clock_mhz} MHz`),
    accuracy,
    card("Core", [core.pixel_lanes, core.input_lanes, core.output_lanes].join("\u00d7"), `${report.precision} multipliers`),
    card("Contiguous memory", byteText(report.dram_bytes), `${byteText(report.image_bytes)} program and weights`),
  ];
}

const layerColumns = [numberColumn("#", (layer) => layer.index), nameColumn("Layer", (layer) => layer.name)];

function cyclesSection(report, layers) {
  const cycles = (layer) => layer.estimated_cycles;
  const most = largest(layers.map(cycles));
  const busy = (layer) => (layer.macs ? layer.macs / (report.multipliers * cycles(layer)) : null);
  return section("Cycles", "Estimated from the tiling. 'onnx2rtl sim' measures them. Shapes have channels last.",
    layerChart(layers.length, roundTop(most), whole, (x, y) => bars(layers, cycles, (layer) => whole(cycles(layer)), x, y)),
    table([
      ...layerColumns,
      textColumn("Kind", (layer) => layer.kind),
      textColumn("Output", (layer) => shapeText(layer.output_shape)),
      numberColumn("MACs", (layer) => layer.macs, blankIfZero),
      numberColumn("Cycles", cycles, (value) => meter(whole(value), value / most)),
      numberColumn("Utilization", busy, percent),
      nameColumn("Tiling", (layer) => layer.tiling),
    ], layers));
}

function stagesSection(report) {
  const stages = report.stages.map((stage, index) => ({ ...stage, index }));
  const used = (key) => (stage) => stage.estimated_resources[key];
  const busy = (steps) => meter(whole(steps), steps / report.estimated_interval_cycles);
  return section("Stages",
    "All stages work at once, so the one with the most steps sets the interval. A stage's area includes the buffers before it.",
    table([
      numberColumn("#", (stage) => stage.index),
      nameColumn("Stage", (stage) => stage.name),
      nameColumn("Folding", (stage) => stage.folding),
      numberColumn("Steps", (stage) => stage.steps, busy),
      numberColumn("Buffered bits", (stage) => stage.buffered_bits, blankIfZero),
      numberColumn("LUTs", used("luts")),
      numberColumn("DSPs", used("dsps"), blankIfZero),
      numberColumn("Block RAMs", used("block_rams"), (blocks) => (blocks ? String(blocks) : "")),
    ], stages));
}

function errorSection(layers) {
  const figures = layers.flatMap((layer) => [layer.sqnr_db, layer.own_sqnr_db]);
  const top = roundTop(largest(figures.filter((value) => value < 200)) || 100);
  const shown = (value) => Math.max(0, Math.min(top, value));
  const draw = (x, y) => [
    bars(layers, (layer) => shown(layer.own_sqnr_db), (layer) => decibels(layer.own_sqnr_db), x, y),
    svg("polyline", { points: layers.map((layer, index) => `${x(index + 0.5)},${y(shown(layer.sqnr_db))}`).join(" ") }),
  ];
  return section("Error",
    "Signal to noise on calibration samples; higher is better. Bars show each layer on its own, and the " +
      "line includes the error of the layers before it. 'onnx2rtl eval' measures it on other samples.",
    layerChart(layers.length, top, (value) => `${whole(value)} dB`, draw),
    table([
      ...layerColumns,
      numberColumn("Weight bits", (layer) => layer.weight_bits),
      numberColumn("On its own, dB", (layer) => layer.own_sqnr_db, decibels),
      numberColumn("Accumulated, dB", (layer) => layer.sqnr_db, decibels),
      numberColumn("Clipped", (layer) => layer.clipped_share, (share) => (share ? `${(100 * share).toPrecision(2)}%` : "")),
      textColumn("Main cause", (layer) => (layer.own_sqnr_db < 200 ? layer.error_cause : "")),
    ], layers));
}

function scalesSection(report) {
  const limit = 2 ** (report.core.activation_bits - 1);
  const real = (buffer, integer) => Number((buffer.scale * (integer - buffer.zero_point)).toPrecision(4));
  return section("Scales", "real = scale \u00d7 (integer \u2212 zero point)",
    table([
      nameColumn("Tensor", (buffer) => buffer.name),
      numberColumn("Scale", (buffer) => buffer.scale, (scale) => scale.toExponential(3)),
      numberColumn("Zero point", (buffer) => buffer.zero_point),
      numberColumn("Lowest", (buffer) => real(buffer, -limit), String),
      numberColumn("Highest", (buffer) => real(buffer, limit - 1), String),
    ], report.buffers));
}

function memorySection(report) {
  const unit = report.work_bytes < 2 ** 20 ? 2 ** 10 : 2 ** 18;
  const live = report.buffers.filter((buffer) => buffer.area === "work" && buffer.first_layer !== null);
  const draw = (x, y) => live.map((buffer) => {
    const top = y(buffer.offset_bytes + buffer.bytes);
    const box = {
      class: "block",
      x: x(buffer.first_layer),
      width: x(buffer.last_layer + 1) - x(buffer.first_layer),
      y: top,
      height: Math.max(1.5, y(buffer.offset_bytes) - top),
    };
    return svg("rect", box, svg("title", {}, `${buffer.name}: ${byteText(buffer.bytes)}`));
  });
  return section("Memory",
    `The image (program, weights and constants) takes ${byteText(report.image_bytes)}. Activations share a work ` +
      `area of ${byteText(report.work_bytes)}: each block is a tensor, at its address, for the layers that need it.`,
    layerChart(report.layers.length, unit * roundTop(report.work_bytes / unit), byteText, draw, 280),
    table([
      nameColumn("Tensor", (buffer) => buffer.name),
      textColumn("Area", (buffer) => buffer.area),
      numberColumn("Offset", (buffer) => buffer.offset_bytes, (offset) => `0x${offset.toString(16)}`),
      numberColumn("Size", (buffer) => buffer.bytes, byteText),
      numberColumn("First layer", (buffer) => buffer.first_layer),
      numberColumn("Last layer", (buffer) => buffer.last_layer),
    ], report.buffers));
}

function coreSection(report) {
  const labels = { luts: "LUTs", flip_flops: "Flip-flops", dsps: "DSPs", block_rams: "Block RAMs" };
  const used = (key) => report.estimated_resources[key];
  const available = (key) => report.device_resources[key];
  const { units, ...sizes } = report.core;
  const parameters = Object.entries(sizes).map(([name, value]) => `${name} ${value}`);
  return section("Core", "Resources are estimates. 'onnx2rtl synth' measures them.",
    table([
      textColumn("Resource", (key) => labels[key] ?? key),
      numberColumn("Estimated", used, (amount) => amount.toLocaleString("en-US")),
      numberColumn("On the device", available),
      numberColumn("Share", (key) => (available(key) ? used(key) / available(key) : null), (share) => meter(percent(share), share)),
    ], Object.keys(report.estimated_resources)),
    html("p", { style: "margin:10px 0 0" },
      `${whole(report.onchip_bits)} bits of RAM. `,
      report.stages ? "streams.json says how the ports' values are packed and scaled."
        : `Optional units: ${units.join(", ") || "none"}. Parameters: ${parameters.join(", ")}.`));
}

function portsSection(report) {
  const ports = [
    ...report.inputs.map((port) => ({ ...port, role: "input" })),
    ...report.outputs.map((port, index) => ({ ...port, role: `output ${index}` })),
    ...report.states.map((state) => ({ ...state, role: `state, on the ${state.kept_on}` })),
  ];
  return section("Inputs and outputs", "", table([
    textColumn("", (port) => port.role),
    nameColumn("Name", (port) => port.name),
    textColumn("Type", (port) => port.type),
    textColumn("Shape", (port) => shapeText(port.shape)),
    numberColumn("Signal to noise, dB", (port) => port.sqnr_db, decibels),
  ], ports));
}

function packageSections(report) {
  const layers = report.layers.map((layer, index) => ({ ...layer, index }));
  const byLayer = () => [
    report.stages ? stagesSection(report) : cyclesSection(report, layers),
    report.sqnr_db !== null && errorSection(layers),
    scalesSection(report),
    !report.stages && memorySection(report),
  ];
  return [...(layers.length ? byLayer() : []), coreSection(report)];
}
