import { type CanActivate, type ExecutionContext, Injectable } from '@nestjs/common';
import type { HttpRequest } from 'nest-durable-mcp';

/** Signs in the bearer of the one known token, and leaves anyone else without a user. */
@Injectable()
export class ClerkGuard implements CanActivate {
  canActivate(context: ExecutionContext) {
    const request = context.switchToHttp().getRequest<HttpRequest>();
    if (request.headers.authorization === 'Bearer ann') {
      request.user = { id: 'ann', roles: ['clerk'] };
    }
    return true;
  }
}
