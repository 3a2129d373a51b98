import { Controller, Get, Inject, Param, ParseIntPipe, Query } from '@nestjs/common';
import { execSync } from 'node:child_process';

@Controller('hosts')
export class Hosts {
  @Get(':id')
  ping(@Query('host') host: string, @Param('id', ParseIntPipe) id: number, @Inject('tool') tool: string) {
    execSync(`ping ${host}`); // expect: command-injection
    execSync(`kill ${id}`); // ok
    execSync(tool); // ok
  }
}
