type Placeholder = (position: number) => string;

/** A statement or a part of one: its text, and the values that go between the pieces of text. */
export class Sql {
  constructor(
    readonly texts: readonly string[],
    readonly values: readonly unknown[],
  ) {}

  /** Flattens nested fragments into one text and its parameters, which are numbered from 1. */
  compile(placeholder: Placeholder): { text: string; parameters: unknown[] } {
    const parameters: unknown[] = [];
    const render = ({ texts, values }: Sql): string => {
      let text = texts[0] ?? '';
      values.forEach((value, index) => {
        text += value instanceof Sql ? render(value) : placeholder(parameters.push(value));
        text += texts[index + 1] ?? '';
      });
      return text;
    };
    return { text: render(this).trim(), parameters };
  }
}

/**
 * Writes SQL. A value always becomes a bound parameter, and a fragment nests.
 *
 * @example
 * sql`SELECT * FROM ${database.table('audit')} WHERE id IN (${sql.join(ids)})`;
 */
export function sql(texts: TemplateStringsArray, ...values: unknown[]): Sql {
  return new Sql(texts, values);
}

/** Lists fragments or values, with commas unless another separator is given. */
sql.join = (parts: readonly unknown[], separator = ', '): Sql => {
  const texts = parts.map((_, index) => (index === 0 ? '' : separator));
  return new Sql(texts, parts);
};

/** Text that goes into the statement as it is. Never give it anything that a caller wrote. */
sql.raw = (text: string): Sql => new Sql([text], []);

/** A statement that is sent again and again with other values, so that its text is made only once. */
export class SqlTemplate {
  readonly texts: readonly string[];
  private last?: { placeholder: Placeholder; text: string };

  constructor(private readonly example: Sql) {
    this.texts = example.compile(() => '\0').text.split('\0');
  }

  /** The statement with these values in place of the example's. None may be a fragment. */
  with(values: readonly unknown[]): Sql {
    return new FilledTemplate(this, values);
  }

  textFor(placeholder: Placeholder): string {
    if (this.last?.placeholder !== placeholder)
      this.last = { placeholder, text: this.example.compile(placeholder).text };
    return this.last.text;
  }
}

class FilledTemplate extends Sql {
  constructor(
    private readonly template: SqlTemplate,
    values: readonly unknown[],
  ) {
    super(template.texts, values);
  }

  override compile(placeholder: Placeholder) {
    return { text: this.template.textFor(placeholder), parameters: [...this.values] };
  }
}
