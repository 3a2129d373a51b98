import { Injectable } from '@nestjs/common';
import { exec } from 'child_process';

@Injectable()
export class JobService {
  run(command: string) { exec(command); } // expect: command-injection
  list(command: string) { exec(command); } // ok
  runKnown(command: string) { exec(command); } // ok
}
