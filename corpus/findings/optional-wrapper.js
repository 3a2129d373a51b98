// A wrapper that may give back the very function does not mix those that it is given.
const { exec } = require('child_process');
const app = require('express')();

const traced = (target) => (process.env.TRACE ? (...given) => target(...given) : target);
const list = traced(({ name }) => exec('ls ' + name)); // expect: command-injection
const count = traced(({ name }) => exec('wc ' + name)); // ok
const others = [traced(function a() {}), traced(function b() {}), traced(function c() {})];

app.get('/', (req) => list({ name: req.query.name }));
count({ name: 'notes' });
