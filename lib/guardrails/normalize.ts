const INVISIBLE = /[\p{Default_Ignorable_Code_Point}\p{Cf}]|(?![\s\u0085])\p{Cc}/gu;
const TAG = /[\u{e0020}-\u{e007e}]/gu;
// Both skip a lone space: replacing every one of them is most of the cost of ordinary text.
const SPACES = /(?! [!-~])[\s\u0085\u2800]+/g;
const SEPARATORS = /(?! [a-z\d])[ _*~`"'‘’“”\u2010-\u2015-]+/g;
// Normalising a long run of combining marks takes quadratic time, so it is done in pieces.
const PIECE = /\p{ASCII}?\P{ASCII}{1,64}/gu;

// Cyrillic and Greek letters that pass for Latin ones.
const LOOKALIKES = 'аеорсухіјѕԁαεικνορυı';
const LATIN = 'aeopcyxijsdaeikvopui';
const LOOKALIKE = new RegExp(`[${LOOKALIKES}]`, 'g');

/** Gives text in lower case, with single spaces and without invisible or stylised characters. */
export function normalize(text: string): string {
  return text
    .replace(TAG, (tag) => String.fromCharCode(tag.codePointAt(0)! - 0xe0000))
    .replace(INVISIBLE, '')
    .replace(PIECE, (piece) => piece.normalize('NFKC'))
    .toLowerCase()
    .replace(SPACES, ' ');
}

/** Also takes accents, lookalike letters, emphasis, quotes and dashes out of normalised text. */
export function simplify(normalized: string): string {
  return normalized
    .replace(PIECE, (piece) => piece.normalize('NFD'))
    .replace(/\p{M}/gu, '')
    .replace(LOOKALIKE, (letter) => LATIN.charAt(LOOKALIKES.indexOf(letter)))
    .replace(/\\[nrt]/g, ' ')
    .replace(SEPARATORS, ' ');
}
