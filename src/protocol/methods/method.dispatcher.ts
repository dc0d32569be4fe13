import { Inject, Injectable } from '@nestjs/common';
import type { JsonSchema } from '../../../lib/schema/index.js';
import { missingAccess } from '../../auth/access.js';
import type { Caller } from '../../auth/caller.js';
import { CallerRestorer } from '../../auth/caller.restorer.js';
import { TokenRefusal } from '../../auth/oauth/token-refusal.js';
import type { CallEnd } from '../../calls/call-end.js';
import type { CallRequest } from '../../calls/call.js';
import { CallService } from '../../calls/call.service.js';
import { DryRunService } from '../../calls/dry-run.service.js';
import { ListingService } from '../../calls/listing.service.js';
import { beyondMandate } from '../../calls/stages/mandate.js';
import { ContentCatalog } from '../../catalog/registry/content.catalog.js';
import { ToolCatalog } from '../../catalog/registry/tool.catalog.js';
import { clientError } from '../../host/explain-error.js';
import { logError } from '../../host/log.js';
import { isRecord } from '../../options/rules.js';
import { SETTINGS, type Settings } from '../../options/settings.js';
import { ListCache } from '../search/list.cache.js';
import { ViewService } from '../search/view.service.js';
import { defaultInstructions } from './instructions.js';
import {
  isTemplate,
  listedPrompt,
  listedResource,
  listedTool,
  page,
  revisionOf,
} from './listed.js';
import type { Client, MethodResponse } from './method.js';
import { type Named, namedBy, type Params, text } from './named.js';
import { codeIn, tracedList } from './spans.js';
import { completionResponse, promptResponse, resourceResponse, toolResponse } from './responses.js';

/** The methods that mean the same in every era. */
export const METHODS = [
  'tools/list',
  'tools/call',
  'resources/list',
  'resources/templates/list',
  'resources/read',
  'prompts/list',
  'prompts/get',
  'completion/complete',
] as const;

const NO_METHOD: MethodResponse = {
  fault: { kind: 'method_not_found', message: 'Method not found' },
};

/** Answers the methods that both eras share. An adapter only puts the outcome in its era's form. */
@Injectable()
export class MethodDispatcher {
  /** By revision. A page that is the same array is encoded only once. */
  private readonly toolPages = new Map<string, ListCache<object[]>>();

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly catalog: ToolCatalog,
    private readonly contents: ContentCatalog,
    private readonly listing: ListingService,
    private readonly calls: CallService,
    private readonly dryRuns: DryRunService,
    private readonly restorer: CallerRestorer,
    private readonly views: ViewService,
  ) {}

  /** What a model is told of the server as a whole. */
  get instructions(): string | undefined {
    return this.settings.instructions ?? defaultInstructions(this.catalog, this.settings);
  }

  /** `canNotify` says whether the client has a way to hear of changes. */
  capabilities(canNotify: boolean) {
    const kinds = this.contents.kinds;
    return {
      tools: canNotify ? { listChanged: true } : {},
      logging: {},
      ...(kinds.has('resource') && {
        resources: canNotify ? { subscribe: true } : {},
      }),
      ...(kinds.has('prompt') && { prompts: {} }),
      ...(kinds.size > 0 && { completions: {} }),
    };
  }

  /** Never throws. */
  async handle(method: string, params: Params = {}, client: Client): Promise<MethodResponse> {
    try {
      return await (method.endsWith('/list')
        ? tracedList(method, params, client, () => this.list(method, params, client))
        : this.use(method, params, client));
    } catch (error) {
      logError(`${method} failed`, error);
      return { fault: { kind: 'internal', message: 'Internal error' } };
    }
  }

  /** Whether a caller may hear of changes in a resource. */
  async mayWatch(caller: Caller, uri: string): Promise<boolean> {
    const found = this.contents.resource(uri);
    return (
      found !== undefined &&
      !(await this.dryRuns.objection('subscription', caller, found.entry, found.args))
    );
  }

  /** The same for a caller who subscribed earlier, and whose rights may have changed since. */
  async mayStillWatch(subscriber: Caller, uri: string): Promise<boolean> {
    const caller = await this.restorer.refresh(subscriber).catch((error: unknown) => {
      if (!clientError(error) && !(error instanceof TokenRefusal))
        logError("A subscriber's rights could not be read", error);
    });
    return !!caller && this.mayWatch(caller, uri);
  }

  /** The input schema of a tool that a caller may see. */
  inputSchemaOf(caller: Caller, name: string): JsonSchema | undefined {
    const tool = this.views.served(caller, name);
    if (!tool?.info.expose || beyondMandate(caller.principal, tool)) return undefined;
    return missingAccess(caller.principal, tool.info) ? undefined : tool.info.inputSchema;
  }

  /** The scopes of what a request names, if they are all that its caller lacks. */
  scopesNeeded(
    caller: Caller,
    body: unknown,
  ): { name: string; scopes: readonly string[] } | undefined {
    if (!isRecord(body) || !isRecord(body.params)) return undefined;
    const { principal } = caller;
    const named = this.named(caller, body.method, body.params);
    const info = named?.entry?.info;
    if (!info?.expose || !info.scopes || missingAccess(principal, { roles: info.roles }))
      return undefined;
    return missingAccess(principal, info) ? { name: named!.name, scopes: info.scopes } : undefined;
  }

  private async list(method: string, params: Params, client: Client): Promise<MethodResponse> {
    const { caller } = client;
    const revision = revisionOf(client);
    const paging = { cursor: params.cursor, size: this.settings.limits.pageSize };
    if (method === 'tools/list') {
      const tools = await this.views.listed(caller);
      return page('tools', tools, (entries) => this.toolPagesOf(revision).get(entries), paging);
    }
    if (method === 'prompts/list') {
      const prompts = await this.listing.visible(caller, this.contents.all('prompt'));
      return page(
        'prompts',
        prompts,
        (entries) => entries.map((each) => listedPrompt(each, revision)),
        paging,
      );
    }
    const areTemplates = method === 'resources/templates/list';
    if (!areTemplates && method !== 'resources/list') return NO_METHOD;
    const visible = await this.listing.visible(caller, this.contents.all('resource'));
    const resources = visible.filter((each) => isTemplate(each) === areTemplates);
    const field = areTemplates ? 'resourceTemplates' : 'resources';
    return page(
      field,
      resources,
      (entries) => entries.map((each) => listedResource(each, revision)),
      paging,
    );
  }

  private toolPagesOf(revision: string): ListCache<object[]> {
    const pages =
      this.toolPages.get(revision) ??
      new ListCache((tools) => tools.map((tool) => listedTool(tool, revision)));
    this.toolPages.set(revision, pages);
    return pages;
  }

  private named(caller: Caller, method: unknown, params: Params): Named | undefined {
    return method === 'tools/call'
      ? this.views.target(caller, text(params.name), params.arguments)
      : namedBy(method, params, this.contents);
  }

  private async use(method: string, params: Params, client: Client): Promise<MethodResponse> {
    const { caller, channel, signal, onCancel, envelope } = client;
    const named = this.named(caller, method, params);
    if (!named) return NO_METHOD;
    const { name, entry, args } = named;

    const respond = (end: CallEnd) => {
      if (method === 'tools/call') return toolResponse(end);
      if (method === 'resources/read')
        return resourceResponse(end, text(params.uri), entry?.options.mimeType);
      return method === 'prompts/get'
        ? promptResponse(end, entry?.info.description)
        : completionResponse(end);
    };
    const errorCodeOf = (end: CallEnd) => codeIn(respond(end), method, client);

    const request: CallRequest = {
      origin: 'client',
      caller,
      channel,
      signal,
      onCancel,
      method,
      name,
      entry,
      arguments: args,
      message: { params, errorCodeOf, ...envelope },
    };
    return respond(
      await (method === 'tools/call'
        ? this.views.call(request, named.through)
        : this.calls.call(request)),
    );
  }
}
