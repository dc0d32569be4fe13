import {
  Injectable,
  SetMetadata,
  UnauthorizedException,
  createParamDecorator,
} from '@nestjs/common';
import { APP_GUARD, Reflector } from '@nestjs/core';

export const clerk = { sub: 'clerk-1', roles: ['clerk'] };
export const manager = { sub: 'manager-1', roles: ['manager'] };

/** A stand-in for a JWT: the user, unsigned. */
export const tokenOf = (user) => `user.${Buffer.from(JSON.stringify(user)).toString('base64url')}`;

export function userOf(request) {
  const encoded = /^Bearer user\.(.+)$/.exec(request.headers.authorization ?? '')?.[1];
  return encoded && JSON.parse(Buffer.from(encoded, 'base64url').toString());
}

export const Public = () => SetMetadata('public', true);
export const Roles = (...roles) => SetMetadata('roles', roles);
export const CurrentUser = createParamDecorator((field: string | undefined, context) => {
  const { user } = context.switchToHttp().getRequest();
  return field ? user[field] : user;
});

@Injectable()
export class TokenGuard {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context) {
    if (this.reflector.getAllAndOverride('public', [context.getHandler(), context.getClass()]))
      return true;
    const request = context.switchToHttp().getRequest();
    request.user = userOf(request);
    if (!request.user) throw new UnauthorizedException();
    return true;
  }
}

@Injectable()
export class RolesGuard {
  constructor(private readonly reflector: Reflector) {}

  canActivate(context) {
    const roles = this.reflector.getAllAndOverride('roles', [
      context.getHandler(),
      context.getClass(),
    ]);
    const { user } = context.switchToHttp().getRequest();
    return !roles || roles.some((role) => user?.roles?.includes(role));
  }
}

/** The global guards of an ordinary app. */
export const globalGuards = [
  { provide: APP_GUARD, useClass: TokenGuard },
  { provide: APP_GUARD, useClass: RolesGuard },
];
