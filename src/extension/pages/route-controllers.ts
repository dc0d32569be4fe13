import { Controller, type Type, VERSION_NEUTRAL } from '@nestjs/common';
import type { Settings } from '../../options/settings.js';

/**
 * Gives controllers their paths below the endpoint's, which is known only once the settings are.
 * Call it from a provider's factory: Nest reads the paths later, when it registers routes.
 */
export function routeControllers(core: Settings, controllers: [path: string, Type][]): void {
  for (const [path, controller] of controllers)
    Controller({ path: `${core.path}/${path}`, version: VERSION_NEUTRAL })(controller);
}
