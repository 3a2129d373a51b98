const ffmpeg = require('fluent-ffmpeg');
const { exec } = require('child_process');
const { pipeline } = require('stream/promises');

require('express')().post('/', async (req) => {
  ffmpeg(req.query.from).run(); // expect: path-traversal
  ffmpeg('in.mp4').size(req.query.size).save('out.mp4'); // ok
  ffmpeg('in.mp4').size('50%').save(req.query.to); // expect: path-traversal
  await pipeline(req, async (lines) => {
    for await (const line of lines) exec(String(line)); // expect: command-injection
  });
});
