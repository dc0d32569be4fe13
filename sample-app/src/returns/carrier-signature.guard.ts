import { createHmac, timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import {
  Injectable,
  ServiceUnavailableException,
  UnauthorizedException,
  type CanActivate,
  type ExecutionContext,
  type RawBodyRequest,
} from '@nestjs/common';

/** Requires `X-Carrier-Signature`: the body's HMAC-SHA256 under `CARRIER_SECRET`, in hex. */
@Injectable()
export class CarrierSignatureGuard implements CanActivate {
  private readonly secret = process.env.CARRIER_SECRET ?? '';

  canActivate(context: ExecutionContext): boolean {
    if (this.secret.length < 32) {
      throw new ServiceUnavailableException('CARRIER_SECRET must have at least 32 characters.');
    }
    const { headers, rawBody } = context
      .switchToHttp()
      .getRequest<RawBodyRequest<IncomingMessage>>();
    if (rawBody && this.signs(String(headers['x-carrier-signature']), rawBody)) return true;
    throw new UnauthorizedException("The carrier's signature is missing or wrong.");
  }

  private signs(signature: string, body: Buffer): boolean {
    const expected = createHmac('sha256', this.secret).update(body).digest();
    const given = Buffer.from(signature, 'hex');
    return given.length === expected.length && timingSafeEqual(given, expected);
  }
}
