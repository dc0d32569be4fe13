// What every contender shares: the guard, the DTO and the method.
import 'reflect-metadata';
import { createSecretKey } from 'node:crypto';
import { UnauthorizedException } from '@nestjs/common';
import { JwtService } from '@nestjs/jwt';
import { IsInt, IsOptional, IsString, Max, MaxLength, Min } from 'class-validator';

const secret = createSecretKey(Buffer.from('a key that only the benchmark uses'));
const jwt = new JwtService({ secret });

export const tokenFor = (claims) => jwt.sign(claims);

export class JwtGuard {
  canActivate(context) {
    const request = context.switchToHttp().getRequest();
    try {
      request.user = jwt.verify(request.headers.authorization.slice('Bearer '.length));
    } catch {
      throw new UnauthorizedException();
    }
    return true;
  }
}

export class QuoteDto {}
decorate(QuoteDto, 'sku', [IsString(), MaxLength(32)]);
decorate(QuoteDto, 'quantity', [IsInt(), Min(1), Max(1_000_000)]);
decorate(QuoteDto, 'note', [IsOptional(), IsString()]);

export function quote({ sku, quantity }) {
  return { sku, quantity, totalCents: quantity * 250 };
}

/** The names of `count` tools, of which the last is the one that is called. */
export function toolNames(count) {
  return [...Array.from({ length: count - 1 }, (_, index) => `other_${index}`), 'quote'];
}

/** Gives a class a method of one parameter, as TypeScript would with these decorators. */
export function addMethod(type, name, body, { decorators, parameter, parameterType = QuoteDto }) {
  const value = (input) => body(input);
  Object.defineProperty(type.prototype, name, { value, writable: true, configurable: true });
  Reflect.defineMetadata('design:paramtypes', [parameterType], type.prototype, name);
  parameter?.(type.prototype, name, 0);
  decorate(type, name, decorators);
}

function decorate({ prototype }, key, decorators) {
  Reflect.decorate(decorators, prototype, key, Object.getOwnPropertyDescriptor(prototype, key));
}
