import { AsyncResource } from 'node:async_hooks';
import { HttpException } from '@nestjs/common';
import { logError } from '../log.js';
import { asHttpError } from './answer.js';
import { type Course, define, type Exchange } from './platform.js';

/** One request's way through middleware, from its first step until its work has ended. */
export class Passage {
  private context?: AsyncResource;
  private exchanges: Exchange[] = [];

  /** `overlooked` are the statuses of refusals that do not count. */
  constructor(
    private readonly course: Course,
    private readonly overlooked: number[],
  ) {}

  /** Resolves at the last `next()`. Rejects with what middleware throws or answers. With no steps, there is no wait. */
  enter(timeout: number): Promise<void> | undefined {
    if (this.course.steps === 0) return void this.exchanges.push(this.course.open(() => {}));
    return new Promise((resolve, reject) => {
      let step = 0;
      let exchange: Exchange | undefined;
      const stop = (error?: unknown) => {
        exchange = undefined;
        clearTimeout(timer);
        this.course.leave();
        if (error === undefined) return resolve();
        this.finish(error instanceof HttpException ? error.getStatus() : 500);
        reject(error as Error);
      };
      const refuse = (thrown: unknown) => {
        const error = asHttpError(thrown);
        if (!(error instanceof HttpException && this.overlooked.includes(error.getStatus())))
          return stop(error);
        open();
        take(step + 1);
      };
      const open = () => {
        const opened = this.course.open((answer) => exchange === opened && refuse(answer));
        this.exchanges.push((exchange = opened));
      };
      const take = (index: number) => {
        const current = exchange;
        step = index;
        if (index === this.course.steps) {
          this.context = new AsyncResource('McpMiddleware');
          return stop();
        }
        const next = (error?: unknown) => {
          if (exchange !== current || step !== index) return;
          if (error) refuse(error);
          else take(index + 1);
        };
        try {
          current?.take(index, next);
        } catch (error) {
          next(error);
        }
      };
      open();
      const late = `Middleware neither answered nor called next() within ${timeout} ms.`;
      const timer = setTimeout(() => stop(new Error(late)), timeout).unref();
      take(0);
    });
  }

  /** Runs `work` in the asynchronous context in which middleware called `next()`. */
  run<T>(work: () => T): T {
    return this.context ? this.context.runInAsyncScope(work) : work();
  }

  /** Tells middleware that waits for the response, such as a logger, that it has been sent. */
  finish(status: number): void {
    for (const exchange of this.exchanges.splice(0)) {
      const { raw } = exchange;
      if (!raw) continue;
      if (!raw.writableEnded) raw.statusCode = status;
      define(raw, { finished: true, headersSent: true, writableFinished: true });
      const notices: (() => unknown)[] = [
        () => raw.emit('finish'),
        () => exchange.afterwards?.(),
        () => raw.emit('close'),
      ];
      for (const notify of notices) {
        try {
          this.run(notify);
        } catch (error) {
          logError('Middleware failed at the end of a response', error);
        }
      }
    }
  }
}

/** Runs `work` in a passage's context, if there is a passage. */
export function inside<T>(passage: Passage | undefined, work: () => T): T {
  return passage ? passage.run(work) : work();
}
