import { formatReference, graphSchema } from '../../../lib/graph/format/index.js';
import { CALL_KINDS, FLOW_KINDS } from '../../../lib/graph/graph.js';
import { conforms } from '../../../lib/schema/index.js';

const kinds = [...CALL_KINDS, { key: 'agent', noun: 'agent', description: 'Runs an agent' }];
const schema = graphSchema();
const fits = (value, against = schema) => conforms(against, value).length === 0;
const routes = { ok: '__end__' };
const withStep = (a) => ({ name: 'a', description: 'A', start: 'a', steps: { a } });

describe('the schema for editors', () => {
  it('takes tools alone, but not half a workflow', () => {
    const parameters = [{ name: 'id', type: 'integer', required: true }];
    const tools = { find: { description: 'Finds', service: 'Orders', method: 'find', parameters } };
    expect(fits({ tools })).toBe(true);
    expect(fits({ tools, name: 'a' })).toBe(false);
    expect(fits({ tools: { find: { description: 'Finds' } } })).toBe(false);
  });

  it('holds a step to the keys of its kind', () => {
    expect(fits(withStep({ use: 'x', retry: { attempts: 2 }, routes }))).toBe(true);
    expect(fits(withStep({ workflow: 'x', retry: { attempts: 2 }, routes }))).toBe(false);
    expect(fits(withStep({ use: 'x', sleep: 1, routes }))).toBe(false);
  });

  it('allows an added kind only when told of it', () => {
    expect(fits(withStep({ agent: 'x', routes }))).toBe(false);
    expect(fits(withStep({ agent: 'x', routes }), graphSchema(kinds))).toBe(true);
  });
});

it('the reference has a row for each kind', () => {
  for (const key of [...kinds.map((kind) => kind.key), ...FLOW_KINDS]) {
    expect(formatReference(kinds)).toContain(`\n| ${key}: `);
  }
});
