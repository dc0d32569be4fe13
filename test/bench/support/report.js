import { availableParallelism, cpus, totalmem } from 'node:os';

/** Whether a row's ratio reaches what it must, and its aim. A row without a `must` only informs. */
export function judge({ ratio, must, aim }) {
  if (!must) return '';
  const reaches = (bound) => (must[0] === '<=' ? ratio <= bound : ratio >= bound);
  if (!reaches(must[1])) return 'short';
  return aim !== undefined && reaches(aim) ? 'aim met' : 'met';
}

/** The rows as a Markdown table. */
export function table(rows) {
  const lines = [['Measure', 'Ratio', 'Must', 'Aim', 'Verdict', 'Medians'], ...rows.map(cells)];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((line) => line[column].length)));
  const rule = widths.map((width) => '-'.repeat(width));
  return lines
    .toSpliced(1, 0, rule)
    .map((line) => `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}

/** What the figures were measured on. */
export function hardware() {
  return {
    cpu: cpus()[0]?.model.trim() ?? 'unknown CPU',
    cores: `${availableParallelism()} cores`,
    memory: `${Math.round(totalmem() / 2 ** 30)} GiB`,
    platform: `${process.platform} ${process.arch}`,
    node: `Node ${process.versions.node}`,
  };
}

function cells({ measure, ratio, must, aim, verdict, medians = {}, unit = '' }) {
  const figures = Object.entries(medians).map(([name, value]) => `${name} ${rounded(value)}`);
  return [
    measure,
    ratio.toFixed(2),
    must?.join(' ') ?? '',
    String(aim ?? ''),
    verdict,
    `${figures.join(', ')} ${unit}`,
  ];
}

function rounded(value) {
  return value >= 100 ? Math.round(value) : Number(value.toPrecision(3));
}
