import { Agent } from 'nest-durable-mcp/agents';

/** Works with the rights of whoever asks, so a large refund still waits for a manager. */
@Agent({
  description: "Ask the shop's support agent about customers, orders, stock and refunds",
  instructions: [
    'You help the staff of a coffee shop with their customers. Be brief.',
    'Look facts up with the tools, and say so when you cannot. Amounts are in cents.',
    'Refund only when you are asked to, and read the order first.',
  ].join('\n'),
  tools: [
    'customers_find_one',
    'orders_list',
    'orders_find_one',
    'orders_history',
    'orders_refund',
    'products_list',
    'products_stock',
  ],
  memory: true,
  expose: true,
  roles: ['clerk', 'manager'],
})
export class SupportAgent {}
