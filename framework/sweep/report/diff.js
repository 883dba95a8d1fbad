// A line diff of IR. One new instruction renumbers every value after it, so lines are matched
// without the numbers of values, blocks, attributes and metadata.

const DIFF_CONTEXT = 3;
const DIFF_MAX_CELLS = 25e6;

function withoutNumbers(line) {
  return line.replace(/\s*; preds = .*/, "").replace(/([%#!])\d+/g, "$1").replace(/^\d+:/, ":");
}

// Lines that match but for their numbers may still differ, as when two operands are swapped. The
// matched definitions tell which number became which, and a line that disagrees has changed.
function splitRewired(lines) {
  const defined = line => line.startsWith("define ") ? line.match(/%\d+/g) ?? []
    : (line.match(/^\s*%(\d+) =|^(\d+):/) ?? []).slice(1).filter(Boolean).map(number => `%${number}`);
  const used = line => line.replace(/; preds = .*/, "").match(/%\d+/g) ?? [];
  const became = new Map();
  for (const line of lines.filter(other => other.kind === "same"))
    defined(line.old).forEach((name, i) => became.set(name, defined(line.text)[i]));
  return lines.flatMap(line => {
    const now = used(line.text);
    const rewired = line.kind === "same" &&
      used(line.old).some((name, i) => became.has(name) && became.get(name) !== now[i]);
    return rewired ? [{kind: "removed", text: line.old}, {kind: "added", text: line.text}] : [line];
  });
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

  const same = (i, j) => ({kind: "same", old: before[i], text: after[j]});
  const lines = after.slice(0, head).map((_, i) => same(i, i));
  for (let i = head, j = head; i < endA || j < endB;) {
    if (common && i < endA && j < endB && a[i] === b[j])
      lines.push(same(i++, j++));
    else if (j === endB || (i < endA && (!common || common[at(i + 1, j)] >= common[at(i, j + 1)])))
      lines.push({kind: "removed", text: before[i++]});
    else
      lines.push({kind: "added", text: after[j++]});
  }
  return splitRewired(lines.concat(after.slice(endB).map((_, k) => same(endA + k, endB + k))));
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
