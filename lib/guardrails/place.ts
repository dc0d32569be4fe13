/** Where a text lies in a nested value. */
export interface Place {
  readonly parent?: Place;
  /** The key or index that leads here from `parent`. */
  readonly step?: string | number;
  /** The nearest key above. The items of a list share its key. */
  readonly label?: string;
  /** Set when the text is a key of the object here, and not a value. */
  readonly isKey?: boolean;
}

const MAX_STEPS = 12;

/** Names a place for a message, such as `in items[2].note`. */
export function describePlace(place: Place): string {
  const steps: string[] = [];
  let at = place;
  for (; at.parent && steps.length < MAX_STEPS; at = at.parent) steps.unshift(nameStep(at.step));
  const path = (at.parent ? '…' : '') + steps.join('').replace(/^\./, '');
  return `in ${place.isKey ? 'a key of ' : ''}${path || 'the value'}`;
}

// Keys are data too, and messages reach the audit log: only what looks like a field name is shown.
function nameStep(step: Place['step'] = ''): string {
  if (typeof step === 'number') return `[${step}]`;
  return /^[a-z_$][a-z_$-]{0,31}\d{0,2}$/i.test(step) ? `.${step}` : '.*';
}
