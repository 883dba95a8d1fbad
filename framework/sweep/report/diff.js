// A line diff of IR. One new instruction renumbers every value after it, so lines are matched
// without the numbers of values, blocks, attributes and metadata.

const DIFF_CONTEXT = 3;
const DIFF_MAX_CELLS = 25e6;

function withoutNumbers(line) {
  return line.replace(/\s*; preds = .*/, "").replace(/([%#!])\d+/g, "$1").replace(/^\d+:/, ":");
}

// Lines as {kind, text}, by the longest common subsequence. A changed stretch that is too long for
// that is shown as replaced whole.
function diffLines(before, after) {
  const ids = new Map();
  const [a, b] = [before, after].map(lines => lines.map(line => {
    const key = withoutNumbers(line);
    if (!ids.has(key)) ids.set(key, ids.size);
    return ids.get(key);
  }));
  let head = 0, endA = a.length, endB = b.length;
  while (head < endA && head < endB && a[head] === b[head]) head++;
  while (endA > head && endB > head && a[endA - 1] === b[endB - 1]) endA--, endB--;

  const width = endB - head + 1, cells = (endA - head + 1) * width;
  const common = cells <= DIFF_MAX_CELLS ? new Uint16Array(cells) : null;
  const at = (i, j) => (i - head) * width + j - head;
  for (let i = endA - 1; common && i >= head; i--)
    for (let j = endB - 1; j >= head; j--)
      common[at(i, j)] = a[i] === b[j]
        ? common[at(i + 1, j + 1)] + 1
        : Math.max(common[at(i + 1, j)], common[at(i, j + 1)]);

  const same = text => ({kind: "same", text});
  const lines = after.slice(0, head).map(same);
  for (let i = head, j = head; i < endA || j < endB;) {
    if (common && i < endA && j < endB && a[i] === b[j])
      i++, lines.push(same(after[j++]));
    else if (j === endB || (i < endA && (!common || common[at(i + 1, j)] >= common[at(i, j + 1)])))
      lines.push({kind: "removed", text: before[i++]});
    else
      lines.push({kind: "added", text: after[j++]});
  }
  return lines.concat(after.slice(endB).map(same));
}

// Replaces each run of lines that are far from any change with one that counts them.
function foldUnchanged(lines) {
  const folded = [];
  lines.forEach((line, i) => {
    const nearby = lines.slice(Math.max(0, i - DIFF_CONTEXT), i + DIFF_CONTEXT + 1);
    if (nearby.some(other => other.kind !== "same")) folded.push(line);
    else if (folded.at(-1)?.kind === "skipped") folded.at(-1).count++;
    else folded.push({kind: "skipped", count: 1});
  });
  return folded;
}
