import { Server } from '@modelcontextprotocol/sdk/server/index.js';
import type { RequestHandlerExtra } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  ErrorCode,
  type JSONRPCRequest,
  type ServerNotification,
  type ServerRequest,
} from '@modelcontextprotocol/sdk/types.js';
import { AjvJsonSchemaValidator } from '@modelcontextprotocol/sdk/validation/ajv';
import type { Caller } from '../../auth/caller.js';
import type { ClientChannel } from '../../calls/call.js';
import type { Services } from '../adapter.js';
import { listedTool } from '../tool-listing.js';

type Extra = RequestHandlerExtra<ServerRequest, ServerNotification>;

// Left to itself, the SDK builds a validator for each server, at the cost of a whole call.
const jsonSchemaValidator = new AjvJsonSchemaValidator();

/** An SDK server for one caller. It holds no tools of its own, so it is cheap to make. */
export function createServer(services: Services, caller: Caller): Server {
  const { name, version, instructions } = services.settings;
  const server = new Server(
    { name, version },
    { capabilities: { tools: {} }, instructions, jsonSchemaValidator },
  );
  // The SDK's own schema would refuse or rewrite odd arguments before they are repaired and audited.
  server.fallbackRequestHandler = async (request, extra) => {
    if (request.method === 'tools/list') return listTools(services, caller, request);
    if (request.method === 'tools/call') return callTool(services, caller, request, extra);
    throw protocolError(ErrorCode.MethodNotFound, 'Method not found');
  };
  return server;
}

async function listTools({ listing }: Services, caller: Caller, { params }: JSONRPCRequest) {
  if (params?.cursor !== undefined) throw protocolError(ErrorCode.InvalidParams, 'Invalid cursor.');
  return { tools: (await listing.toolsFor(caller)).map(({ info }) => listedTool(info)) };
}

async function callTool(
  { pipeline }: Services,
  caller: Caller,
  { params }: JSONRPCRequest,
  extra: Extra,
) {
  const name = typeof params?.name === 'string' ? params.name : '';
  const ending = await pipeline.call({
    from: 'client',
    caller,
    name,
    arguments: params?.arguments,
    channel: channelOf(extra),
  });
  if (ending.outcome === 'unknown_tool')
    throw protocolError(ErrorCode.InvalidParams, ending.error!);
  return ending.reply;
}

function channelOf({ _meta, sendNotification }: Extra): ClientChannel {
  const progressToken = _meta?.progressToken;
  return {
    wantsProgress: progressToken !== undefined,
    progress(progress, total, message) {
      if (progressToken === undefined) return;
      const params = { progressToken, progress, total, message };
      sendNotification({ method: 'notifications/progress', params }).catch(() => undefined);
    },
  };
}

// Not McpError, whose message has a prefix that the client adds a second time.
function protocolError(code: ErrorCode, message: string): Error {
  return Object.assign(new Error(message), { code });
}
