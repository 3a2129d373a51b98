const app = require('express')();

class Notifier {
  ways = new Map([['a', this.a], ['b', this.b], ['c', this.c], ['d', this.d], ['hook', this.hook]]);
  a() {}
  b() {}
  c() {}
  d() {}
  hook(settings) {
    return fetch(settings.url); // expect: request-forgery
  }
  send(settings) {
    return this.ways.get(settings.way)?.call(this, settings);
  }
}

app.post('/', (req) => new Notifier().send(req.body));
