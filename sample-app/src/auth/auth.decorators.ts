import { createParamDecorator, SetMetadata } from '@nestjs/common';
import type { Role, UserRequest } from './user.js';

/** Opens a route to callers with no token. */
export const Public = () => SetMetadata('public', true);

/** Keeps a route to callers with any of these roles. */
export const Roles = (...roles: Role[]) => SetMetadata('roles', roles);

/** The signed-in user. */
export const CurrentUser = createParamDecorator(
  (_data, context) => context.switchToHttp().getRequest<UserRequest>().user,
);
