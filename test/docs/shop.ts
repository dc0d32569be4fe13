// The imaginary app that the manual's examples are part of.
import type { CanActivate, ExecutionContext, Type } from '@nestjs/common';
import type { JwtService } from '@nestjs/jwt';
import type { TypeOrmModuleOptions } from '@nestjs/typeorm';
import type { Redis } from 'ioredis';
import type * as mcp from 'nest-durable-mcp';
import type { AgentsService, Chain, ThreadsService } from 'nest-durable-mcp/agents';
import type { EntityManager, Repository } from 'typeorm';

export declare class Order {
  id: number;
  status: string;
}
export declare class Account {
  id: number;
  balanceCents: number;
}
export declare class LedgerEntry {
  accountId: number;
  cents: number;
  reference: string;
}
export declare class User {
  id: string;
  email: string;
  roles: string[];
  groups: string[];
  organisationId: string;
}

export declare class AddressDto {
  street: string;
}
export declare class NoteDto {
  text: string;
}
export declare class ParcelDto {
  reference: string;
  label: string;
}
export declare class QuoteDto {
  postcode: string;
}
export declare class RefundDto {
  amountCents: number;
}
export declare class ReturnDto {
  orderId: number;
}

export declare class AccountsService {
  namesStartingWith(text: string, tenant?: string): Promise<string[]>;
}
export declare class CarrierService {
  buy(dto: ReturnDto, idempotencyKey: string): Promise<{ id: string; url: string }>;
  void(labelId: string): Promise<void>;
  quote(dto: QuoteDto, options: { signal: AbortSignal }): Promise<{ cents: number }>;
}
export declare class LedgerService {
  credit(manager: EntityManager, dto: ReturnDto): Promise<void>;
}
export declare class MailService {
  send(orderId: number): Promise<void>;
  remind(orderId: number): Promise<void>;
}
export declare class UsersService {
  findActive(id: string): Promise<User | null>;
}
export declare class WordsService {
  anyBanned(value: unknown, principal: mcp.Principal): Promise<boolean>;
}
export declare class JwtAuthGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean | Promise<boolean>;
}

export declare const AppModule: Type, AuthModule: Type, UsersModule: Type;
export declare const OrdersService: Type, SupportAgent: Type;
export declare const BackOfficeGuard: Type<CanActivate>, CarrierSignatureGuard: Type<CanActivate>;
export declare const BannedWordsGuardrail: Type<mcp.Guardrail>;
export declare function CurrentUser(): ParameterDecorator;
export declare function Public(): ClassDecorator & MethodDecorator;

export declare const db: TypeOrmModuleOptions;
export declare const jwt: JwtService;
export declare const redis: Redis;
export declare const principal: mcp.Principal;
export declare const ctx: mcp.ToolContext;
export declare const wf: mcp.WorkflowContext;
export declare const dto: ReturnDto;

/** What `this` has, in an example that does not show its class. */
export interface Injected {
  agents: AgentsService;
  approvals: mcp.ApprovalsService;
  audit: mcp.AuditService;
  threads: ThreadsService;
  workflows: mcp.WorkflowsService;
  triage: Chain<{ urgency: 'low' | 'high' }>;
  alerts: { send(row: mcp.AuditRecord): void };
  carrier: CarrierService;
  messages: { notify(tenant: string | undefined, roles: readonly string[], tool: string): void };
  fraud: { check(dto: ReturnDto): Promise<void> };
  ledger: LedgerService;
  mail: MailService;
  orders: Repository<Order>;
  stock: { reserve(what: object): Promise<void>; level(sku: string): Promise<number> };
  supplier: { order(dto: ReturnDto): Promise<void>; price(sku: string): Promise<number> };
  tables: { book(seats: number): Promise<string> };
}

// Stand-ins for @nestjs-cls/transactional, which this repository does not install.
export declare class TransactionalAdapterTypeOrm {
  tx: EntityManager;
}
export declare class TransactionHost<Adapter extends { tx: unknown }> {
  tx: Adapter['tx'];
  withTransaction<T>(work: () => Promise<T>): Promise<T>;
}
