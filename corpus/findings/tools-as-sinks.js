const atomic = require('write-file-atomic');
const { simpleGit } = require('simple-git');
const { Jimp } = require('jimp');
const { chromium } = require('playwright-core');
const app = require('express')();

app.post('/', async (req, res) => {
  const x = req.body.x;
  atomic.sync(`/srv/${x}`, 'text'); // expect: path-traversal
  atomic.sync('/srv/notes', x); // ok
  await simpleGit().clone(x, '/srv/copy'); // expect: request-forgery
  await simpleGit().clone('https://example.com/a.git', `/srv/${x}`); // expect: path-traversal
  await Jimp.read(`/srv/${x}`); // expect: path-traversal
  await chromium.connect(x); // expect: request-forgery
  await chromium.launch({ executablePath: x }); // expect: command-injection
  const browser = await chromium.launch({ slowMo: x }); // ok
  const page = await browser.newPage();
  await page.goto(x); // expect: request-forgery
  require('mongodb').MongoClient.connect(x); // expect: request-forgery
  require('nodemailer').createTransport({ host: x }); // expect: request-forgery
  require('@homebridge/node-pty-prebuilt-multiarch').spawn(x, []); // expect: command-injection
  require('child_process').exec(require('node:buffer').Buffer.from(x).toString()); // expect: command-injection
  require('promisify-child-process').exec(`ping ${x}`); // expect: command-injection
});
