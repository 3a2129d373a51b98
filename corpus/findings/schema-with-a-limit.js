const { z } = require('zod');
const app = require('express')();
const Link = z.object({ url: z.string().max(200), note: z.string().min(1) });

app.post('/', (req) => {
  const link = Link.parse(req.body);
  link.url.replace(/\/+$/, ''); // ok
  link.note.replace(/ +$/, ''); // expect: redos
});
