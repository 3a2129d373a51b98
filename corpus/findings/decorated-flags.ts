import { exec } from 'child_process';
import { Transaction } from 'typeorm';

class Printer {
  @Transaction()
  print(name: string, manager?: unknown) {
    if (manager) exec('lp ' + name); // expect: command-injection
  }
  preview(name: string, manager?: unknown) {
    if (manager) exec('lp ' + name); // ok
  }
}

export function handle(req, res) {
  new Printer().print(req.query.name);
  new Printer().preview(req.query.name);
}
