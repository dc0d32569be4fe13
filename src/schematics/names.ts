/** What can be generated. */
export type Kind = 'tool' | 'workflow';

/** The spellings of one generated tool or workflow, such as `sendInvoice`. */
export interface Names {
  /** `send-invoice` */
  folder: string;
  /** `send-invoice.tool` */
  file: string;
  /** `SendInvoiceTool` */
  provider: string;
  /** `SendInvoiceToolDto` */
  dto: string;
  /** `send_invoice` */
  declared: string;
  /** What clients call: `send_invoice`, or `wf_send_invoice` for a workflow. */
  tool: string;
}

const LONGEST_TOOL_NAME = 64;

/** Spells a name in each way, or refuses one that makes no class or tool name. */
export function namesOf(kind: Kind, name: string): Names {
  if (!/^[a-z][\w .-]*$/i.test(name)) {
    throw new Error(
      `"${name}" cannot name a ${kind}. Begin with a letter, and use a to z, digits, - and _.`,
    );
  }
  const words = name
    .replace(/([a-z\d])([A-Z])/g, '$1-$2')
    .toLowerCase()
    .split(/[_ .-]+/)
    .filter(Boolean);
  const declared = words.join('_');
  const tool = kind === 'workflow' ? `wf_${declared}` : declared;
  if (tool.length > LONGEST_TOOL_NAME) {
    throw new Error(`The tool name ${tool} is longer than ${LONGEST_TOOL_NAME} characters.`);
  }
  const folder = words.join('-');
  const provider = [...words, kind].map(capitalised).join('');
  return { folder, file: `${folder}.${kind}`, provider, dto: `${provider}Dto`, declared, tool };
}

function capitalised(word: string): string {
  return word.charAt(0).toUpperCase() + word.slice(1);
}
