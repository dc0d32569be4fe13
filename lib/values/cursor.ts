/** A position in a list, as the text with which a caller asks for the next page. */
export function toCursor(position: readonly (string | number)[]): string {
  return Buffer.from(position.join(':')).toString('base64url');
}

/** The groups that `form` finds in a cursor's position, whose parts are joined by colons. None if it does not fit. */
export function readCursor(cursor: unknown, form: RegExp): string[] {
  if (typeof cursor !== 'string') return [];
  return form.exec(Buffer.from(cursor, 'base64url').toString())?.slice(1) ?? [];
}
