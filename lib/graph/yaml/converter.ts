import type * as Yaml from 'yaml';
import type { JsonValue } from '../../values/json.js';
import { isWhole } from '../expressions/segments.js';
import { GRAPH_LIMITS } from '../graph.js';
import type { YamlFault } from './yaml-fault.js';

/** The most that a file may hold, both as written and with its aliases filled in. */
export const MAX_CHARACTERS = 1024 * 1024;

/** A value with its line, and those of its parts. */
export interface Located {
  value: JsonValue;
  line: number;
  /** About how many characters it has with its aliases filled in. */
  size: number;
  children?: Map<string, Located>;
}

/**
 * Turns parsed YAML into JSON. An alias shares its anchor's value and only adds up its size, so
 * that aliases of aliases are refused without being expanded. The library's own conversion keeps
 * no lines, and its count of aliases refuses an honest anchor that is used a hundred times.
 */
export class Converter {
  readonly faults: YamlFault[] = [];
  private readonly anchors = new Map<string, Located>();
  private total = 0;

  constructor(
    private readonly yaml: typeof Yaml,
    private readonly lineAt: (offset: number) => number,
  ) {}

  convert(node: unknown, depth = 0): Located {
    if (!this.yaml.isNode(node) || this.total > MAX_CHARACTERS) return nothing(1);
    const line = this.lineAt(node.range?.[0] ?? 0);
    if (this.yaml.isAlias(node)) return this.alias(node.source, line);
    if (node.anchor) this.anchors.delete(node.anchor);
    const located = this.content(node, line, depth);
    if (node.anchor) this.anchors.set(node.anchor, located);
    return located;
  }

  private content(node: Yaml.Node, line: number, depth: number): Located {
    if (this.yaml.isScalar(node)) return this.scalar(node, line);
    if (depth >= GRAPH_LIMITS.depth) {
      return this.fault(line, `This is nested over ${GRAPH_LIMITS.depth} deep.`, 'Flatten it.');
    }
    if (this.yaml.isMap(node)) return this.mapping(node, line, depth);
    const items = (node as Yaml.YAMLSeq).items.map((item) => this.convert(item, depth + 1));
    const children = new Map(items.map((item, index) => [String(index), item]));
    return { value: items.map(({ value }) => value), line, children, size: sizeOf(children) };
  }

  private alias(name: string, line: number): Located {
    const anchor = this.anchors.get(name);
    if (!anchor) {
      const fix = `Put &${name} on a value that ends before it, or quote text that starts with *.`;
      return this.fault(line, `The alias *${name} has no anchor above it.`, fix);
    }
    this.total += anchor.size;
    if (this.total <= MAX_CHARACTERS) return { ...anchor, line };
    const message = `The aliases up to here expand to over ${MAX_CHARACTERS} characters.`;
    return this.fault(line, message, 'Use fewer aliases of aliases.');
  }

  private scalar({ value, type, source = '' }: Yaml.Scalar, line: number): Located {
    if (typeof value === 'number' && isMisread(value, source)) {
      const fix = `Write "${source}" if it is text, or else a plain number that JSON can hold.`;
      return this.fault(line, `${source} would be read as the number ${value}.`, fix);
    }
    const isBlock = typeof value === 'string' && type?.startsWith('BLOCK_');
    return {
      value: isBlock ? blockText(value) : (value as JsonValue),
      line,
      size: source.length + 1,
    };
  }

  private mapping(node: Yaml.YAMLMap, line: number, depth: number): Located {
    const own = new Map<string, Located>();
    const merged: Located[] = [];
    for (const pair of node.items) {
      const key = this.convert(pair.key, depth + 1);
      const entry = { ...this.convert(pair.value, depth + 1), line: key.line };
      const name = typeof key.value === 'string' ? key.value : '';
      if (this.total > MAX_CHARACTERS) return nothing(line);
      if (name === '<<' && (pair.key as Yaml.Scalar).type === 'PLAIN') merged.push(entry);
      else this.put(own, name, entry);
    }
    const inherited = merged.flatMap((entry) => this.sourcesOf(entry));
    for (const [name, entry] of inherited.flatMap((source) => [...source])) {
      if (!own.has(name)) own.set(name, entry);
    }
    const value = Object.fromEntries([...own].map(([name, entry]) => [name, entry.value]));
    return { value, line, children: own, size: sizeOf(own) };
  }

  private put(entries: Map<string, Located>, name: string, entry: Located): void {
    const first = entries.get(name);
    if (!first) return void entries.set(name, entry);
    const message = `The key '${name}' is a duplicate of the one on line ${first.line}.`;
    this.fault(entry.line, message, 'Remove or rename one of them.');
  }

  /** The entries of each mapping that a merge key names. */
  private sourcesOf(entry: Located): Map<string, Located>[] {
    const sources = Array.isArray(entry.value) ? [...entry.children!.values()] : [entry];
    if (sources.every(({ value, children }) => children && !Array.isArray(value))) {
      return sources.map(({ children }) => children!);
    }
    this.fault(entry.line, 'Only mappings can be merged with <<.', "Name a mapping's anchor.");
    return [];
  }

  private fault(line: number, message: string, fix: string): Located {
    this.faults.push({ line, message, fix });
    return nothing(line);
  }
}

// A postcode would lose its leading zero, and a long id its last digits.
function isMisread(value: number, source: string): boolean {
  if (!Number.isFinite(value) || /^[-+]?0\d+$/.test(source)) return true;
  return /^[-+]?\d+$/.test(source) && !Number.isSafeInteger(value);
}

// The line break that ends a `|` or `>` block would turn the value of a lone expression into text.
function blockText(text: string): string {
  const trimmed = text.trimEnd();
  return isWhole(trimmed) ? trimmed : text;
}

function sizeOf(children: Map<string, Located>): number {
  return [...children].reduce((sum, [key, { size }]) => sum + key.length + size, 2);
}

function nothing(line: number): Located {
  return { value: null, line, size: 1 };
}
