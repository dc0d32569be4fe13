// What an example in the manual may use without importing it.
export * from '@nestjs/common';
export { JwtService } from '@nestjs/jwt';
export { Test } from '@nestjs/testing';
export { InjectRepository, TypeOrmModule } from '@nestjs/typeorm';
export { expect, it, beforeAll, afterAll, describe } from '@jest/globals';
export { IsIn, IsInt, IsString } from 'class-validator';
export * from 'nest-durable-mcp';
export * from 'nest-durable-mcp/agents';
export { RateLimiterRedis } from 'rate-limiter-flexible';
export { filter } from 'rxjs';
export { DataSource, Repository } from 'typeorm';
export { z } from 'zod';
export * from './shop.js';
