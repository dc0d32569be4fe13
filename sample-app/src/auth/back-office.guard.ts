import {
  ForbiddenException,
  Injectable,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import type { UserRequest } from './user.js';

/** Keeps a route to people. A manager's agent has the manager's role, but not this audience. */
@Injectable()
export class BackOfficeGuard implements CanActivate {
  canActivate(context: ExecutionContext): boolean {
    const { user } = context.switchToHttp().getRequest<UserRequest>();
    if (user?.aud === 'back-office') return true;
    throw new ForbiddenException("This needs a back-office token, not an agent's.");
  }
}
