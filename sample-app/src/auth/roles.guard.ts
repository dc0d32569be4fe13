import {
  ForbiddenException,
  Injectable,
  type CanActivate,
  type ExecutionContext,
} from '@nestjs/common';
import { Reflector } from '@nestjs/core';
import type { Role, UserRequest } from './user.js';

/** Enforces `@Roles()`. */
@Injectable()
export class RolesGuard implements CanActivate {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context: ExecutionContext): boolean {
    const targets = [context.getHandler(), context.getClass()];
    const roles = this.reflector.getAllAndOverride<Role[] | undefined>('roles', targets);
    const { user } = context.switchToHttp().getRequest<UserRequest>();
    if (!roles || roles.some((role) => user?.roles.includes(role))) return true;
    throw new ForbiddenException(`This needs the role ${roles.join(' or ')}.`);
  }
}
