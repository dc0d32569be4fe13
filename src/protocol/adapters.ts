import { Inject, Injectable } from '@nestjs/common';
import { Listing } from '../calls/listing.js';
import { Pipeline } from '../calls/pipeline.js';
import { SETTINGS, type Settings } from '../options/settings.js';
import type { Adapter } from './adapter.js';

/** Loads an era's adapter, and with it that era's SDK, on first use. */
@Injectable()
export class Adapters {
  private era2025?: Promise<Adapter>;

  constructor(
    @Inject(SETTINGS) private readonly settings: Settings,
    private readonly pipeline: Pipeline,
    private readonly listing: Listing,
  ) {}

  for2025(): Promise<Adapter> {
    const { settings, pipeline, listing } = this;
    this.era2025 ??= import('./era-2025/adapter.js').then(
      ({ Adapter2025 }) => new Adapter2025({ settings, pipeline, listing }),
    );
    return this.era2025;
  }
}
