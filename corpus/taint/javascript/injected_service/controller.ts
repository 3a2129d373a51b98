import { Body, Controller, Post } from '@nestjs/common';
import { JobService } from './service';

@Controller()
export class JobController {
  constructor(private readonly jobs: JobService, private readonly store: Store) {}

  @Post()
  start(@Body() body: any) {
    this.jobs.run(body.command);
    this.store.list(body.command);
    if (body.name === 'date') this.jobs.runKnown(body.name);
  }
}
