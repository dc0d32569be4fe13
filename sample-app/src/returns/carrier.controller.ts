import { Body, Controller, HttpCode, Post, UseGuards } from '@nestjs/common';
import { WorkflowsService } from 'nest-durable-mcp';
import { Public } from '../auth/auth.decorators.js';
import { CarrierSignatureGuard } from './carrier-signature.guard.js';
import { ParcelDto } from './returns.dto.js';

/** The carrier's webhook. `WorkflowsService` trusts its caller, so the route is guarded. */
@Public()
@UseGuards(CarrierSignatureGuard)
@Controller('webhooks/carrier')
export class CarrierController {
  constructor(private readonly workflows: WorkflowsService) {}

  // The run waits for one parcel, so a message that is delivered twice refunds once.
  @Post()
  @HttpCode(204)
  async delivered(@Body() { reference, label }: ParcelDto): Promise<void> {
    await this.workflows.send(reference, 'parcel', { label });
  }
}
