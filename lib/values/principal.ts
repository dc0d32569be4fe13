/** Who is calling. These four fields are all that is ever stored of a caller. */
export interface Principal {
  id: string;
  roles: string[];
  scopes: string[];
  tenant?: string;
}
