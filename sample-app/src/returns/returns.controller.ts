import { Body, Controller, Get, Post } from '@nestjs/common';
import { Roles } from '../auth/auth.decorators.js';
import { ReturnDto } from './returns.dto.js';
import { ReturnsService } from './returns.service.js';

/** Plain routes: what has no `@Tool` is not open to agents. */
@Roles('clerk', 'manager')
@Controller('returns')
export class ReturnsController {
  constructor(private readonly returns: ReturnsService) {}

  @Get()
  list() {
    return this.returns.list();
  }

  @Post()
  open(@Body() dto: ReturnDto) {
    return this.returns.open(dto);
  }
}
