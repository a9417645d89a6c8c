// Lays a graph out in rows, from the top down. A value that skips rows keeps a narrow lane in each
// of them, so that edges never pass behind nodes.

const NODE = { width: 112, height: 34, pitch: 56, gap: 12, lane: 9, margin: 24 };

// Each node goes just below its lowest source, and one without sources just above its first user.
function assignRows(nodes) {
  const waiting = new Map(nodes.map((node) => [node, node.sources.length]));
  const ordered = nodes.filter((node) => node.sources.length === 0);
  for (const node of nodes) node.row = 0;
  for (const node of ordered) {
    for (const user of node.users) {
      user.row = Math.max(user.row, node.row + 1);
      waiting.set(user, waiting.get(user) - 1);
      if (waiting.get(user) === 0) ordered.push(user);
    }
  }
  for (const node of ordered) {
    if (node.sources.length === 0 && node.users.length > 0) {
      node.row = node.users.reduce((row, user) => Math.min(row, user.row), Infinity) - 1;
    }
  }
}

// A slot is a node's place in its own row, or its lane in a later one.
function makeSlots(nodes) {
  const rows = Array.from({ length: 1 + largest(nodes.map((node) => node.row)) }, () => []);
  for (const node of nodes) {
    const last = Math.max(node.row, largest(node.users.map((user) => user.row)) - 1);
    node.slots = [];
    for (let row = node.row; row <= last; row++) {
      const width = row === node.row ? NODE.width + NODE.gap : NODE.lane;
      const slot = { x: 0, width, above: node.slots.slice(-1), below: [] };
      node.slots.push(slot);
      rows[row].push(slot);
    }
  }
  for (const node of nodes) {
    node.sources = node.sources.filter((source) => source.row < node.row);
    node.slots[0].above = node.sources.map((source) => source.slots[node.row - source.row - 1]);
  }
  for (const slot of rows.flat()) slot.above.forEach((upper) => upper.below.push(slot));
  return rows;
}

// Moves slots as near to their neighbours as they can be without overlapping. Slots that collide
// merge into a run, which settles at the mean of their wishes. Weighting every mean by width keeps a
// long chain from drifting sideways.
function settleRow(slots, side) {
  for (const slot of slots) {
    const weight = sum(slot[side].map(({ width }) => width));
    slot.wish = weight ? sum(slot[side].map(({ x, width }) => x * width)) / weight : slot.x;
  }
  slots.sort((a, b) => a.wish - b.wish || a.x - b.x);
  const runs = [];
  let used = 0;
  for (const slot of slots) {
    slot.offset = used + slot.width / 2;
    used += slot.width;
    const run = { count: 1, weight: slot.width, shift: slot.wish - slot.offset };
    while (runs.length && runs.at(-1).shift > run.shift) {
      const left = runs.pop();
      run.shift = (run.shift * run.weight + left.shift * left.weight) / (run.weight + left.weight);
      run.weight += left.weight;
      run.count += left.count;
    }
    runs.push(run);
  }
  let next = 0;
  for (const { count, shift } of runs) {
    for (const slot of slots.slice(next, (next += count))) slot.x = slot.offset + shift;
  }
}

// Gives each node `x` and `y` (the middle of its top) and `slots`. Returns the drawing's size.
function layOut(nodes) {
  const SWEEPS = 2;
  assignRows(nodes);
  const rows = makeSlots(nodes);
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    rows.forEach((slots) => settleRow(slots, "above"));
    [...rows].reverse().forEach((slots) => settleRow(slots, "below"));
  }
  rows.forEach((slots) => settleRow(slots, "above"));
  const all = rows.flat();
  const left = all.reduce((least, slot) => Math.min(least, slot.x - slot.width / 2), Infinity);
  rows.forEach((slots, row) => {
    for (const slot of slots) {
      slot.x = Math.round(slot.x - left + NODE.margin);
      slot.y = NODE.margin + row * NODE.pitch;
    }
  });
  for (const node of nodes) Object.assign(node, { x: node.slots[0].x, y: node.slots[0].y });
  return {
    width: largest(all.map((slot) => slot.x + slot.width / 2)) + NODE.margin,
    height: (rows.length - 1) * NODE.pitch + NODE.height + 2 * NODE.margin,
  };
}

function edgePath(source, user) {
  const stops = [...source.slots.slice(1, user.row - source.row), user];
  const bend = (NODE.pitch - NODE.height) / 2;
  let x = source.x;
  let path = `M${x} ${source.y + NODE.height}`;
  for (const stop of stops) {
    if (stop.x !== x) {
      path += `V${stop.y - 2 * bend}C${x} ${stop.y - bend} ${stop.x} ${stop.y - bend} ${stop.x} ${stop.y}`;
    }
    x = stop.x;
  }
  return `${path}V${user.y}`;
}
