/** A module hook that lets the root's Nest find the optional package which only the peer needs. */
export function resolve(specifier, context, next) {
  const isPeers = specifier.startsWith('@nestjs/microservices');
  return next(specifier, isPeers ? { ...context, parentURL: import.meta.url } : context);
}
