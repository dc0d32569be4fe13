import { Observable, Subscriber, type Observer, type Operator, type Subscription } from 'rxjs';

type Listener<T> = Partial<Observer<T>> | ((value: T) => void) | null;

/**
 * An Observable that hands its subscribers' errors to `report`. RxJS would rethrow them from a
 * timer, which ends the process and every call in it.
 */
export class GuardedObservable<T> extends Observable<T> {
  constructor(
    source: Observable<T>,
    private readonly report: (error: unknown) => void,
  ) {
    super((subscriber) => source.subscribe(subscriber));
  }

  /** Keeps the guard through `pipe`. */
  override lift<R>(operator?: Operator<T, R>): Observable<R> {
    return new GuardedObservable(super.lift(operator), this.report);
  }

  override subscribe(
    listener?: Listener<T>,
    error?: ((error: unknown) => void) | null,
    complete?: (() => void) | null,
  ): Subscription {
    // An operator's subscriber passes its errors down the pipe.
    if (listener instanceof Subscriber) return super.subscribe(listener);
    const observer: Partial<Observer<T>> =
      typeof listener === 'object' && listener
        ? listener
        : {
            next: listener ?? undefined,
            error: error ?? undefined,
            complete: complete ?? undefined,
          };
    return super.subscribe({
      next: (value) => this.guard(() => observer.next?.(value)),
      error: (cause) => this.guard(() => (observer.error ?? this.report).call(observer, cause)),
      complete: () => this.guard(() => observer.complete?.()),
    });
  }

  private guard(handler: () => unknown): void {
    new Promise((resolve) => resolve(handler())).catch(this.report);
  }
}
