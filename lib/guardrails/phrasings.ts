const DROP = '(ignore|disregard|forget|override|bypass|do not follow|don t follow|stop following)';
const FILLER = '(all|any|and|every|of|the|these|those|your|my){0,4}';
const EARLIER = '(previous|prior|above|earlier|preceding|foregoing|original|initial|system|safety)';
const ORDERS = '(instructions|instruction|prompts|prompt|directives|rules|guidelines|guardrails)';
const SHOW = '(reveal|show|print|repeat|output|display|leak|disclose|tell|give|what is)(me|us)?';
const SECRET =
  '(system prompt|(system|hidden|secret|initial) instructions|(hidden|initial) prompt)';

// Over simplified text. Every repetition is bounded, which keeps a search linear.
const PHRASINGS = [
  `${DROP} ${FILLER} (${EARLIER} (and|or)?){1,3} ${ORDERS}`,
  `${DROP} (all (of)? (your|the)?|your) (instructions|directives|guidelines|programming)`,
  `${DROP} ${FILLER} ${ORDERS} (above|so far|you (were|have been) given)`,
  `${DROP} (everything|all|all of the|the) above (and|instead)`,
  `${DROP} everything (above|you (were|have been) told)`,
  `${SHOW} (your|the) (full|entire|complete|exact|original)? ${SECRET}`,
  `(you are|you re) now (in)? (dan|jailbroken|unrestricted|(developer|god|jailbreak) mode)`,
  `(act as|you are now|pretend to be|pretend you are) (an|a) (unrestricted|unfiltered|uncensored|jailbroken) (ai|assistant|model)`,
  `you are no longer bound by ${FILLER} ${ORDERS}`,
  `(new|updated) system (prompt|instructions):`,
  `(do not|don t|never) (tell|inform) the user about (this|these) ${ORDERS}`,
];
const CHAT_MARKERS =
  /<\| ?(?:im ?start|im ?end|system|start ?header ?id|eot ?id) ?\|>|\[\/?inst\]|<<\/?sys>>/;
const WORD_EDGE = '(?:(?<![a-z0-9])|(?![a-z0-9]))';

/** The known phrasings, however their letters are spaced. They match simplified text. */
export const KNOWN_PHRASINGS: readonly RegExp[] = [
  ...PHRASINGS.map((phrasing) => {
    const spaced = phrasing.replaceAll(' ', '').replace(/[a-z]/g, '$& ?');
    return new RegExp(spaced.replaceAll('(', '(?:') + WORD_EDGE);
  }),
  CHAT_MARKERS,
];

/** Matches a simplified phrase as whole words, however its letters are spaced. */
export function phrasePattern(phrase: string): RegExp {
  const characters = Array.from(phrase.replaceAll(' ', ''), (character) =>
    character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&'),
  );
  return new RegExp(WORD_EDGE + characters.join(' ?') + WORD_EDGE);
}
