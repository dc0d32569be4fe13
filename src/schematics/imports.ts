import type TS from 'typescript';
import { afterComments, findNodes, type Insertion, ts } from './source-file.js';

/** An export of another file or package. */
export interface Imported {
  name: string;
  from: string;
}

/** What an expression such as `Module`, an alias of it or `common.Module` was imported as. */
export function importOf(expression: TS.Expression): Imported | undefined {
  const isMember = ts.isPropertyAccessExpression(expression);
  const local = (isMember ? expression.expression : expression).getText();
  for (const { from, clause } of valueImports(expression.getSourceFile())) {
    if (!isMember && clause.name?.text === local) return { name: 'default', from };
    const bindings = clause.namedBindings;
    if (!bindings) continue;
    if (ts.isNamespaceImport(bindings)) {
      if (isMember && bindings.name.text === local) return { name: expression.name.text, from };
    } else if (!isMember) {
      const element = bindings.elements.find(({ name }) => name.text === local);
      if (element) return { name: (element.propertyName ?? element.name).text, from };
    }
  }
  return undefined;
}

/** The name by which a file can use an export, and the import to add if it has none yet. */
export function ensureImport(
  file: TS.SourceFile,
  { name, from }: Imported,
): { local: string; insertions: Insertion[] } {
  const existing = valueImports(file)
    .filter((declaration) => declaration.from === from)
    .flatMap(({ clause }) => findNodes(clause, ts.isImportSpecifier))
    .find((it) => !it.isTypeOnly && (it.propertyName ?? it.name).text === name);
  if (existing) return { local: existing.name.text, insertions: [] };

  const taken = new Set(findNodes(file, ts.isIdentifier).map(({ text }) => text));
  let local = name;
  for (let n = 2; taken.has(local); n++) local = `${name}${n}`;

  const last = file.statements.findLast(ts.isImportDeclaration);
  const quote = quoteOf(file);
  const binding = local === name ? name : `${name} as ${local}`;
  const end = last && !last.getText().endsWith(';') ? '' : ';';
  const line = `import { ${binding} } from ${quote}${from}${quote}${end}`;
  const insertion = last
    ? { at: afterComments(file, last.end), text: `\n${line}` }
    : { at: file.getStart(), text: `${line}\n` };
  return { local, insertions: [insertion] };
}

/** The quotation mark that a file's imports use. */
export function quoteOf(file: TS.SourceFile): string {
  return file.statements.find(ts.isImportDeclaration)?.moduleSpecifier.getText()[0] ?? "'";
}

function valueImports(file: TS.SourceFile) {
  return file.statements
    .filter(ts.isImportDeclaration)
    .flatMap(({ importClause: clause, moduleSpecifier }) =>
      clause && !ts.isTypeOnlyImportDeclaration(clause) && ts.isStringLiteral(moduleSpecifier)
        ? [{ from: moduleSpecifier.text, clause }]
        : [],
    );
}
