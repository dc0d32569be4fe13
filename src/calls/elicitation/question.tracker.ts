import { digest } from '../../../lib/values/digest.js';
import type { Principal } from '../../../lib/values/principal.js';
import type { ClientRequest } from '../../catalog/tool-context.js';
import type { AskStates } from '../../storage/index.js';
import type { Deadline } from '../execution/deadline.js';
import { Refusal } from '../refusal.js';
import type { ClientChannel, InputRequired } from './client-channel.js';

/** A question by the digest of its request, and its answer once there is one. */
type Asked = Record<string, { request: string; answer?: unknown }>;

/** How a question takes its answer. */
export interface Reading<T> {
  /** Gives the answer's meaning. It throws a `Refusal` for an answer of no use. */
  read(answer: unknown): T | Promise<T>;
  /** Whether an answer counts that came with no state, and so perhaps before the question. */
  takesUnasked?: boolean;
}

/** What one call asks its client: in the middle of the call, or by ending it to be repeated. */
export class QuestionTracker {
  private count = 0;
  /** What a repeat of the call must have in common with it. */
  private binding: unknown;
  private earlier: Asked = {};
  private readonly asked = new Map<string, Asked[string]>();
  private readonly unanswered = new Map<string, ClientRequest>();

  constructor(
    private readonly channel: ClientChannel | undefined,
    private readonly deadline: Deadline,
    private readonly states: AskStates,
  ) {}

  /** The name of the next question, if it is given none. */
  get nextKey(): string {
    return `question-${this.count + 1}`;
  }

  /** Whether the call has to end with questions. */
  get areOpen(): boolean {
    return this.unanswered.size > 0;
  }

  /** Takes up the state with which the call has been repeated. It comes before any question. */
  resume({ id, tenant }: Principal, name: string, args: unknown): Promise<void> | undefined {
    this.binding = [id, tenant ?? null, name, args];
    const state = this.channel?.round?.state;
    return state === undefined ? undefined : this.takeUp(state);
  }

  private async takeUp(state: string): Promise<void> {
    const questions = await this.states.take(this.binding, state);
    if (questions === undefined) {
      throw new Refusal(
        'invalid',
        'Invalid or expired requestState. Make the call again without it.',
        { isProtocolFault: true },
      );
    }
    this.earlier = JSON.parse(questions) as Asked;
  }

  /** Gives the answer, or throws to end the call. */
  async ask<T>(key: string, request: ClientRequest, reading: Reading<T>): Promise<T> {
    const { channel, deadline } = this;
    this.count++;
    if (!channel?.canAsk(request.method)) {
      throw new Refusal(
        'error',
        `This needs a client that can be sent ${request.method}, and this one cannot.`,
        { missing: request.method, isFinal: true },
      );
    }
    if (channel.ask)
      return reading.read(await deadline.pauseFor(channel.ask(request, deadline.signal)));

    const question = { request: digest(request) };
    const answer = this.answerTo(key, question.request, reading);
    this.asked.set(key, question);
    this.unanswered.set(key, request);
    if (answer !== undefined) {
      try {
        const meaning = await reading.read(answer);
        this.asked.set(key, { ...question, answer });
        this.unanswered.delete(key);
        return meaning;
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    }
    // Questions that were put together get a turn in which to read their own answers.
    await new Promise(setImmediate);
    throw new Refusal('pending', 'The call waits for an answer from its client.');
  }

  /** The questions with which the call has to end, if there are any. */
  async conclude(): Promise<InputRequired | undefined> {
    if (!this.areOpen) return undefined;
    const state = await this.states.keep(
      this.binding,
      JSON.stringify(Object.fromEntries(this.asked)),
    );
    return { requests: Object.fromEntries(this.unanswered), state };
  }

  private answerTo(key: string, request: string, { takesUnasked }: Reading<unknown>): unknown {
    const { answers = {}, state } = this.channel?.round ?? {};
    const given = Object.hasOwn(answers, key) ? answers[key] : undefined;
    if (state === undefined) return takesUnasked ? given : undefined;
    const earlier = Object.hasOwn(this.earlier, key) ? this.earlier[key] : undefined;
    // An answer is to the question as it was put then. If that has changed, it is put again.
    return earlier?.request === request ? (earlier.answer ?? given) : undefined;
  }
}
