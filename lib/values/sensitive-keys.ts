/** Sensitive wherever they stand in a key. */
const ANYWHERE = /passw(?:or)?d|passphrase|authori[sz]ation|credential/;
/** Sensitive at the end of a word, which takes in `accesstoken` and leaves out `secretary`. */
const WORD_END =
  /(?:token|secrets?|cookies?|(?:api|private|access|signing|encryption)keys?|(?:^|access|refresh|auth|api|session)tokens|cardnumber)$/;
const LONGEST_ENDING = 16;
/** Too short to be sensitive except as a whole word. */
const WORDS = new Set(['cvv', 'cvc', 'pwd', 'jwt', 'otp', 'ssn']);

const MAX_CACHED = 2000;
const cache = new Map<string, boolean>();

/** A key without its case and separators: `API_KEY` and `apiKey` are both `apikey`. */
export function flatten(key: string): string {
  return key.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, '') || key;
}

/** Whether a key names a secret by default, or holds one of `extra` (flattened) as whole words. */
export function isSensitiveKey(key: string, extra: readonly string[]): boolean {
  let sensitive = cache.get(key);
  if (sensitive === undefined) {
    sensitive = isSensitiveByDefault(key);
    if (cache.size >= MAX_CACHED) cache.clear();
    if (key.length <= 64) cache.set(key, sensitive);
  }
  return sensitive || extra.some((name) => holdsWords(key, name));
}

function isSensitiveByDefault(key: string): boolean {
  const flat = flatten(key);
  if (ANYWHERE.test(flat) || WORDS.has(flat)) return true;
  let tail = '';
  return wordsOf(key).some((word) => {
    tail = (tail + word).slice(-LONGEST_ENDING);
    return WORDS.has(word) || WORD_END.test(tail);
  });
}

function holdsWords(key: string, name: string): boolean {
  const flat = flatten(key);
  if (flat === name) return true;
  if (!name || !flat.includes(name)) return false;
  const words = wordsOf(key);
  return words.some((_, start) => {
    let run = '';
    for (let end = start; end < words.length && run.length < name.length; end++) run += words[end];
    return run === name;
  });
}

function wordsOf(key: string): string[] {
  const words = key.match(/\p{Lu}?[\p{Ll}\p{Lo}]+|\p{Lu}+(?!\p{Ll})|\p{N}+/gu) ?? [];
  return words.map((word) => word.toLowerCase());
}
