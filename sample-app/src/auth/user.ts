/** The roles of the people who work in the shop. */
export const STAFF_ROLES = ['clerk', 'manager', 'warehouse'] as const;

/** Every role. Customers can only browse products. */
export type Role = (typeof STAFF_ROLES)[number] | 'customer';

/** Who holds a member of staff's token: their agent, or the person. */
export type Audience = 'agent' | 'back-office';

/** A token's claims, which the guard puts on `req.user`. */
export interface User {
  sub: string;
  roles: Role[];
  aud?: Audience;
}

/** What the guards read of a request. */
export interface UserRequest {
  headers: { authorization?: string };
  user?: User;
}
