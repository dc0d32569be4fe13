const ISSUERS: Record<number, RegExp> = {
  14: /^3(?:0[0-5]|[689])/,
  15: /^3[47]/,
  16: /^(?:220[0-4]|222[1-9]|22[3-9]|2[3-6]|27[01]|2720|3[05689]|4|5[0-8]|6)/,
  19: /^(?:35|4|6[0257])/,
};

/** Whether a number has a card network's prefix and length, and passes the Luhn check. */
export function isCardNumber(text: string): boolean {
  const digits = text.replace(/\D/g, '');
  if (!ISSUERS[digits.length]?.test(digits)) return false;
  let sum = 0;
  for (let index = 0; index < digits.length; index++) {
    const term = Number(digits[index]) * ((digits.length - index) % 2 === 0 ? 2 : 1);
    sum += term > 9 ? term - 9 : term;
  }
  return sum % 10 === 0;
}

/** The countries that issue IBANs, by the length of theirs. */
export const IBAN_COUNTRIES: Record<number, string> = {
  15: 'NO',
  16: 'BE',
  18: 'DK FI FK FO GL NL SD',
  19: 'MK SI',
  20: 'AT BA EE KZ LT LU MN XK',
  21: 'CH HR LI LV',
  22: 'BG BH CR DE GB GE IE ME RS VA',
  23: 'AE GI IL IQ OM SO TL',
  24: 'AD CZ ES MD PK RO SA SE SK TN VG',
  25: 'LY PT ST',
  26: 'IS TR',
  27: 'BI DJ FR GR IT MC MR SM',
  28: 'AL AZ BY CY DO GT HN HU LB NI PL SV',
  29: 'BR EG PS QA UA',
  30: 'JO KW MU YE',
  31: 'MT SC',
  32: 'LC',
  33: 'RU',
};

/** Whether an IBAN's check digits are right. */
export function hasIbanChecksum(text: string): boolean {
  const iban = text.replaceAll(' ', '');
  let rest = 0;
  for (const character of iban.slice(4) + iban.slice(0, 4)) {
    const value = parseInt(character, 36);
    rest = (rest * (value > 9 ? 100 : 10) + value) % 97;
  }
  return rest === 1;
}
