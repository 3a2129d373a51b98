// An event is mostly named by a member of a table of constants.
import { exec } from 'child_process';
import { EventEmitter } from 'events';
import express from 'express';
import { Theirs } from 'acme';

enum Listed { Start = 'start', Stop = 'stop' }
const Frozen = Object.freeze({ BUILD: 'build' });

const jobs = new EventEmitter();
jobs.on(Listed.Start, (name) => exec('start ' + name)); // expect: command-injection
jobs.on(Listed.Stop, (name) => exec('stop ' + name)); // ok
jobs.on('build', (name) => exec('make ' + name)); // expect: command-injection
jobs.on(Theirs.SHIP, (name) => exec('ship ' + name)); // expect: command-injection
jobs.on(Theirs.SINK, (name) => exec('sink ' + name)); // ok

express().post('/', (req, res) => {
  jobs.emit(Listed.Start, req.body.name);
  jobs.emit(Frozen.BUILD, req.body.name);
  jobs.emit(Theirs.SHIP, req.body.name);
});
