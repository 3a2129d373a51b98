'use server';
import { exec } from 'child_process';
export async function list(dir) {
  exec('ls ' + dir); // expect: command-injection
  show('.');
}
function show(dir) {
  exec('ls ' + dir); // ok
}
