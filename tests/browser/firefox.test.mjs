// A smoke test in Firefox, over WebDriver BiDi. SSALOG_FIREFOX names the browser (by default it is on the PATH).

import assert from 'node:assert/strict';
import { test } from 'node:test';
import puppeteer from 'puppeteer-core';
import { Project, READY, findBrowser, longPath } from './harness.mjs';

/** Puppeteer makes a fresh profile, without updates or telemetry. These stop the rest of its own traffic. */
const QUIET = {
  'network.dns.disabled': true,
  'network.captive-portal-service.enabled': false,
  'network.connectivity-service.enabled': false,
  'network.trr.mode': 5,
  'dom.push.connection.enabled': false,
  'browser.region.network.url': '',
  'browser.safebrowsing.update.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'media.gmp-manager.updateEnabled': false,
};

test('the main jobs can be done in Firefox', { timeout: 100_000 }, async (t) => {
  const project = new Project(longPath(3), '--select', 'command-injection');
  t.after(() => project.remove());
  const browser = await puppeteer.launch({
    browser: 'firefox',
    executablePath: findBrowser('SSALOG_FIREFOX', ['firefox', 'firefox-esr']),
    extraPrefsFirefox: QUIET,
    defaultViewport: { width: 1440, height: 900 },
  });
  t.after(() => browser.close());
  const page = await browser.newPage();
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => faults.push(message.text()));
  const text = (selector) => page.$$eval(selector, (found) => found.map((it) => it.textContent).join(''));
  await page.goto(`${project.url}#file=app.js`);
  await page.waitForSelector(READY);

  await page.click('#source [data-line="5"] ::-p-text(limit)');
  assert.match(await text('#about'), /Constant42/);
  assert.match(await text('#source .sliced'), /const limit/);
  assert.match(await text('#listing .current'), /42/);
  assert.ok(await page.$eval('#graph .current', (box) => box.getBoundingClientRect().width > 50));

  await page.keyboard.type('/hop2');
  await page.keyboard.press('Enter');
  assert.match(await text('#callers .entry'), /hop1/);
  await page.click('#view-calls');
  assert.match(await text('#graph .current'), /hop2/);
  await page.click('#view-routes');
  assert.match(await text('.route'), /GET\/ping/);

  await page.keyboard.press('n');
  await page.click('#step-next');
  assert.match(await text('#walk'), /Step 2 of/);
  await page.evaluate(() => history.back());
  await page.waitForSelector('body[data-view=routes]');
  assert.deepEqual(faults, []);
});
