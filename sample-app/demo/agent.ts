import assert from 'node:assert/strict';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { CallToolResult } from '@modelcontextprotocol/sdk/types.js';

/** The official MCP client, as an agent would use it. */
export class Agent {
  readonly client = new Client({ name: 'shop-demo', version: '1.0.0' });

  async connect(url: string, token?: string): Promise<void> {
    const headers = token ? { Authorization: `Bearer ${token}` } : undefined;
    const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } });
    await this.client.connect(transport);
  }

  /** Calls a tool that must succeed, and gives its data. */
  async call<T>(name: string, args: Record<string, unknown>): Promise<T> {
    const { isError, text, data } = await this.attempt(name, args);
    assert.ok(!isError, `${name} failed: ${text}`);
    return data as T;
  }

  /** Calls a tool that must fail, and gives the reason. */
  async refusal(name: string, args: Record<string, unknown>): Promise<string> {
    const { isError, text } = await this.attempt(name, args);
    assert.ok(isError, `${name} should have been refused, but gave ${text}`);
    return text;
  }

  private async attempt(name: string, args: Record<string, unknown>) {
    const result = (await this.client.callTool({ name, arguments: args })) as CallToolResult;
    const text = result.content.map((part) => (part.type === 'text' ? part.text : '')).join(' ');
    return { isError: result.isError, text, data: result.structuredContent };
  }
}
