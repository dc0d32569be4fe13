const MAX_URI = 2048;
const EXPRESSION = /\{([+?]?)([^{}]*)\}/g;
const NAME = /^[A-Za-z_]\w*$/;

/** The part of RFC 6570 that can be matched without doubt: `{id}`, one `{+path}`, and a last `{?a,b}`. */
export class UriTemplate {
  /** The variables of its path, in order. */
  readonly required: string[] = [];
  /** Those of its query. */
  readonly optional: string[] = [];
  private readonly pattern: RegExp;

  /** Throws a TypeError for a template that it cannot match. */
  constructor(readonly text: string) {
    const path = text.replace(/\{\?([^{}]*)\}$/, (_, names: string) => {
      this.optional.push(...names.split(','));
      return '';
    });
    const literals = path.split(/\{\+?[^{}]*\}/);
    const expressions = [...path.matchAll(EXPRESSION)];
    this.required.push(...expressions.map(([, , name]) => name!));
    const isSound =
      /^[a-z][a-z\d+.-]*:/i.test(text) &&
      this.variables.every((name) => NAME.test(name)) &&
      expressions.every(([, operator]) => operator !== '?') &&
      expressions.filter(([, operator]) => operator === '+').length <= 1 &&
      literals.every((literal) => !/[{}\s]/.test(literal)) &&
      literals.slice(1, -1).every((literal) => literal.includes('/'));
    if (!isSound) {
      throw new TypeError(
        'must be a URI, or a template with {id}, one {+path} and a last {?a,b}, with a / between any two variables.',
      );
    }
    const parts = literals.map((literal, index) => {
      const operator = expressions[index]?.[1];
      const variable = operator === undefined ? '' : operator === '+' ? '([^?#]+)' : '([^/?#]+)';
      return literal.replace(/[.*+?^$()|[\]\\]/g, '\\$&') + variable;
    });
    this.pattern = new RegExp(
      `^${parts.join('')}${this.optional.length > 0 ? '(?:\\?([^#]*))?' : ''}$`,
    );
  }

  get variables(): string[] {
    return [...this.required, ...this.optional];
  }

  /** The values in a URI, or nothing if it does not fit. */
  match(uri: string): Record<string, string> | undefined {
    const found = uri.length <= MAX_URI ? this.pattern.exec(uri) : null;
    if (!found) return undefined;
    const query = [...new URLSearchParams(found[this.required.length + 1])];
    if (query.some(([name]) => !this.optional.includes(name))) return undefined;
    try {
      const path = this.required.map((name, index) => [
        name,
        decodeURIComponent(found[index + 1]!),
      ]);
      return Object.fromEntries([...path, ...query]) as Record<string, string>;
    } catch {
      return undefined;
    }
  }
}
