import type { HttpRequest, OAuthOptions } from '../../options/auth-options.js';

const WELL_KNOWN = '/.well-known/oauth-protected-resource';
const HOST = /^([\w.-]+|\[[\da-f:.]+\])(:\d{1,5})?$/i;

/** The endpoint as RFC 9728 describes it to clients. */
export class ProtectedResource {
  private readonly audience?: URL;
  private readonly paths: string[];

  constructor(
    private readonly options: OAuthOptions,
    private readonly endpointPath: string,
  ) {
    const { audience } = options;
    if (/^https?:\/\//i.test(audience) && URL.canParse(audience)) this.audience = new URL(audience);
    this.paths = ['', endpointPath, this.audience?.pathname ?? ''].map((path) =>
      trimmed(WELL_KNOWN + path),
    );
  }

  /** Whether a request's URL is one of those at which clients look for the metadata. */
  isMetadataAt(url = ''): boolean {
    return url.startsWith(WELL_KNOWN) && this.paths.includes(trimmed(url.split('?')[0]!));
  }

  metadataUrl(request: HttpRequest): string {
    const { origin, pathname, search } = this.audience ?? this.addressed(request);
    return origin + WELL_KNOWN + trimmed(pathname) + search;
  }

  metadata(request: HttpRequest, name: string, scopes: string[]): object {
    return {
      resource: this.audience ? this.options.audience : this.addressed(request).href,
      resource_name: name,
      authorization_servers: [this.options.issuer],
      bearer_methods_supported: ['header'],
      ...(scopes.length > 0 && { scopes_supported: scopes }),
    };
  }

  // Only for an audience that is no URL. What is made from these headers must not be cached.
  private addressed(request: HttpRequest): URL {
    const { headers, socket } = request as HttpRequest & { socket?: { encrypted?: boolean } };
    const isSecure = socket?.encrypted || String(headers['x-forwarded-proto']).startsWith('https');
    const host = String(headers.host ?? headers[':authority'] ?? '');
    const known = HOST.test(host) && URL.canParse(`http://${host}`) ? host : 'localhost';
    return new URL(this.endpointPath, `${isSecure ? 'https' : 'http'}://${known}`);
  }
}

function trimmed(path: string): string {
  return path.replace(/\/$/, '');
}
