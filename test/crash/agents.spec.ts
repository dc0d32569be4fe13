import { afterAll, beforeAll, describe, expect, it } from '@jest/globals';
import { ModelServer } from '../support/model-server.js';
import { until } from '../support/until.js';
import { SCENARIO_TIMEOUT, useCluster } from './harness/use-cluster.js';

const manager = { id: 'manager-1', roles: ['manager'] };
const LEAD = 'lead';

/** By tag: the tool that a conversation calls second, and the gate at which that call stops. */
const CASES = {
  'model call': { tool: 'write' },
  'before tool': { tool: 'write', hold: 'before' },
  'after tool': { tool: 'write', hold: 'after' },
  idempotent: { tool: 'put', hold: 'during' },
  writing: { tool: 'write', hold: 'during' },
  undecided: { tool: 'pay' },
  paying: { tool: 'pay', hold: 'during' },
  delegated: { tool: 'write', hold: 'after' },
};

const principalOf = (tag) => ({ id: tag, roles: ['clerk'] });
const withRole = ({ messages }, wanted) => messages.filter(({ role }) => role === wanted);
const tagOf = (body) => withRole(body, 'user')[0].content;
const turnOf = (body) => withRole(body, 'assistant').length + 1;

/** Makes one call and then two, and answers with all the results that it has been given. */
function converse(body) {
  const [tag, turn] = [tagOf(body), turnOf(body)];
  const results = withRole(body, 'tool').map(({ content }) => content);
  if (tag === LEAD)
    return results[0] ?? { calls: [{ name: 'agent_clerk', arguments: { message: 'delegated' } }] };
  const { tool, hold } = CASES[tag];
  const call = (name, kind, more = {}) => ({ name, arguments: { tag, kind, ...more } });
  if (turn === 1) return { calls: [call('write', 'first')] };
  if (turn > 2) return results.join(', ');
  return { calls: [call('write', 'sibling'), call(tool, 'subject', hold && { hold: [hold] })] };
}

describe('SIGKILL among agents', () => {
  const server = new ModelServer();
  const cluster = useCluster({ processes: 2, entry: 'test/crash/fixture/agents.ts' });
  const ids = {};
  let b;

  const requestsOf = (tag) => server.requests.filter((body) => tagOf(body) === tag);
  const turnsOf = (tag) => requestsOf(tag).map(turnOf);
  const answerOf = (tag, by) =>
    ['first', 'sibling', 'subject'].map((kind, n) => `${kind} of ${tag} by ${by[n]}`).join(', ');

  async function approvalOf(replica, tag) {
    return until(async () => {
      const pending = await replica.ask('approvals.pending', manager);
      return pending.find((approval) => approval.arguments.tag === tag);
    });
  }

  async function approve(replica, tag) {
    const { id } = await approvalOf(replica, tag);
    await replica.ask('approvals.decide', id, { approved: true, principal: manager });
  }

  async function bringToPoint(a, [tag, { tool, hold }]: any) {
    const options = { principal: principalOf(tag) };
    ids[tag] = await (tag === 'delegated'
      ? a.start('agent_lead', { message: LEAD }, options)
      : a.start('agent_clerk', { message: tag, threadId: 'desk' }, options));
    if (tag === 'model call') return until(() => turnsOf(tag).includes(2));
    if (tag === 'undecided') return approvalOf(a, tag).then(() => a.waiting(ids[tag]));
    if (tool === 'pay') await approve(a, tag);
    await a.held(tag, hold);
  }

  // Every run is brought to a point of its own, so that one kill serves them all.
  beforeAll(async () => {
    const isStalled = (body) => tagOf(body) === 'model call' && turnOf(body) === 2;
    server.script = (body) => (isStalled(body) ? new Promise(() => {}) : converse(body));
    await server.listen();
    const a = await cluster.boot('a', { holds: true, modelUrl: server.url });
    await Promise.all(Object.entries(CASES).map((entry) => bringToPoint(a, entry)));
    await a.kill();
    server.script = converse;
    b = await cluster.boot('b', { modelUrl: server.url });
  }, SCENARIO_TIMEOUT);

  afterAll(server.close);

  /** `by` names the replica of each call, and `turns` are the requests that the model got. */
  async function expectFinished(tag, by, { turns = [1, 2, 3], subject = 1 } = {}) {
    const run = await b.ended(ids[tag]);
    expect(run).toMatchObject({ status: 'completed', output: answerOf(tag, by) });
    expect(turnsOf(tag)).toEqual(turns);
    expect(await cluster.counts(tag)).toEqual({ first: 1, sibling: 1, subject });
    return run;
  }

  it('during a model call: only that call is made again, as it was', async () => {
    const run = await expectFinished('model call', 'abb', { turns: [1, 2, 2, 3] });
    const [, killed, repeat] = requestsOf('model call');
    expect(repeat).toEqual(killed);
    expect(run.steps.filter(({ attempts }) => attempts > 1)).toEqual([]);
  });

  it('between two calls of a turn: the second is made without asking the model', async () => {
    await expectFinished('before tool', 'aab');
  });

  it("between a tool's checkpoint and the next turn: nothing is repeated", async () => {
    await expectFinished('after tool', 'aaa');
  });

  it('during an idempotent tool: it runs again, with the same key', async () => {
    await expectFinished('idempotent', 'aab', { subject: 2 });
    const [, sibling, killed, repeat] = await cluster.effects('idempotent');
    expect(repeat!.key).toBe(killed!.key);
    expect(repeat!.key).not.toBe(sibling!.key);
  });

  it('while parked on an approval: a decision resumes it', async () => {
    await b.waiting(ids['undecided']);
    expect(await cluster.names('undecided')).toEqual(['first', 'sibling']);
    await approve(b, 'undecided');
    await expectFinished('undecided', 'aab');
  });

  it('inside another agent: neither repeats anything', async () => {
    await expectFinished('delegated', 'aaa');
    expect(turnsOf(LEAD)).toEqual([1, 2]);
  });

  it.each([
    ['a tool that writes', 'writing'],
    ['an approved tool', 'paying'],
  ])('during %s: the outcome is unknown, and the model is not asked again', async (_, tag) => {
    expect(await b.ended(ids[tag])).toMatchObject({
      status: 'failed',
      error: { code: 'outcome_unknown', step: `call 2.2 ${CASES[tag].tool}` },
    });
    expect(turnsOf(tag)).toEqual([1, 2]);
    expect(await cluster.counts(tag)).toEqual({ first: 1, sibling: 1, subject: 1 });
  });

  it.each(['model call', 'after tool'])('%s: each finished turn is counted once', async (tag) => {
    expect((await b.ended(ids[tag])).usage).toMatchObject({ inputTokens: 30, outputTokens: 15 });
  });

  it('remembers the exchange once', async () => {
    const tag = 'after tool';
    const { output } = await b.ended(ids[tag]);
    const thread = await b.ask('threads.get', 'clerk', 'desk', { principal: principalOf(tag) });
    expect(thread.messages).toMatchObject([
      { role: 'user', text: tag },
      { role: 'assistant', text: output },
    ]);
  });
});
