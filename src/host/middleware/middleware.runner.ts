import { BadRequestException, Inject, Injectable, RequestMethod } from '@nestjs/common';
import { ApplicationConfig } from '@nestjs/core';
import type { HttpRequest, Skip } from '../../options/auth-options.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import type { RequestView } from '../request-view.js';
import { RouteLocator } from '../route.locator.js';
import { hasNoCredential, NO_CREDENTIAL, type Strictness } from '../run-guards.js';
import type { Target } from '../target.js';
import { MiddlewareObserver } from './middleware.observer.js';
import { Passage } from './passage.js';
import { type Course, define, type Platform, type Skipped, type Trip } from './platform.js';
import { SKIPPED } from './skippable.js';
import { versionHeaders } from './version-headers.js';

/** One use of a handler's tool. */
export interface RouteVisit extends Strictness {
  request: RequestView;
  target: Target;
  skip?: Skip;
  locals: object;
  /** Whether `req.user` is this module's doing, which the app's middleware cannot repeat. */
  keepsUser: boolean;
}

/** Takes requests through the app's middleware. Each method gives nothing if none applies. */
@Injectable()
export class MiddlewareRunner {
  private readonly skipped: Skipped;
  private endpoint?: string;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly observer: MiddlewareObserver,
    private readonly routes: RouteLocator,
    private readonly config: ApplicationConfig,
  ) {
    this.skipped = new Set(settings.skip);
  }

  /** Passes what a tool's route would. Rejects with what middleware throws or answers. */
  passRoute(visit: RouteVisit): Promise<Passage> | undefined {
    const { platform } = this.observer;
    const { request, target, skip, locals } = visit;
    if (!platform || !target.route) return undefined;
    const skipped = skip ? new Set([...this.skipped, ...skip]) : this.skipped;
    const trip = { request, route: target.route, skipped, locals };
    const isOverlooking = !visit.throttlers || !visit.signIn;
    const course = platform.courseOf(trip, isOverlooking);
    const empty = Object.keys(request.params).find((name) => request.params[name] === '');
    if (empty === undefined) return course && this.visit(platform, course, trip, visit);

    // With a part of its path empty, the URL would escape middleware that is bound to the route.
    const whole = { ...trip, request: { headers: {}, url: target.route.path } };
    if (!course && !platform.courseOf(whole, false)) return undefined;
    const problem = `${empty} is part of a path, and cannot be empty.`;
    return Promise.reject(new BadRequestException(problem));
  }

  /** Passes what a request to the endpoint would, for later work. Without `signIn`, a 401 does not count. */
  async passEndpoint(request: HttpRequest, signIn: boolean): Promise<Passage | undefined> {
    const { platform } = this.observer;
    if (!platform) return undefined;
    request.url = this.endpoint ??= this.routes.locate(this.settings.path, RequestMethod.POST);
    const trip = { request, skipped: this.skipped, locals: {} };
    const course = platform.courseOf(trip, !signIn);
    return course && this.enter(platform, course, trip, signIn ? [] : [401]);
  }

  private async visit(
    platform: Platform,
    course: Course,
    trip: Trip,
    { request, target, throttlers, signIn, keepsUser }: RouteVisit,
  ): Promise<Passage> {
    const { user } = request;
    const isVouchedFor = hasNoCredential(request);
    const overlooked = [...(throttlers ? [] : [429]), ...(!signIn && isVouchedFor ? [401] : [])];
    const version = versionHeaders(target, this.config.getVersioning());
    const passage = await this.enter(platform, course, trip, overlooked, version);
    if (!request.user && (keepsUser || isVouchedFor)) request.user = user;
    return passage;
  }

  private async enter(
    platform: Platform,
    course: Course,
    { request, skipped }: Trip,
    overlooked: number[],
    more?: Record<string, string>,
  ): Promise<Passage> {
    const isBare = hasNoCredential(request);
    if (course.steps > 0 || more || isBare) {
      // An answer that was compressed could not be read.
      const { 'accept-encoding': _encodings, ...headers } = request.headers;
      Object.assign(headers, more);
      define(request, { [NO_CREDENTIAL]: isBare, [SKIPPED]: skipped, headers });
    }
    if (!('socket' in request)) dress(request, platform);
    const passage = new Passage(course, overlooked);
    await passage.enter(this.settings.limits.timeout);
    return passage;
  }
}

/** Has a plain request, or the one that a view is of, inherit from one of the platform's. */
function dress(request: HttpRequest, platform: Platform): void {
  const parent = Object.getPrototypeOf(request) as HttpRequest;
  if ('headers' in parent) dress(parent, platform);
  else Object.setPrototypeOf(request, platform.blank(request));
}
