// A page as a reader uses it. Every visit fails if the page logs an error, opens a dialog or makes a request.

import assert from 'node:assert/strict';
import { after, before } from 'node:test';
import { Project, READY, launch } from './harness.mjs';

let browser;
before(async () => (browser = await launch()));
after(() => browser?.close());

class Visit {
  constructor(project, page) {
    this.project = project;
    this.page = page;
  }

  /** The token with this text on a line of the source. */
  token(line, text, nth = 0) {
    return this.page
      .locator(`#source [data-line="${line}"]`)
      .getByText(text, { exact: true })
      .and(this.page.locator('[data-offset]'))
      .nth(nth);
  }

  /** The line of the SSA that has this text. */
  instruction(text) {
    return this.page.locator('#listing .row', { hasText: text }).first();
  }

  /** What the inspector says under a name, or undefined. */
  fact(name) {
    const find = (names, name) => names.find((it) => it.textContent === name)?.nextElementSibling.textContent;
    return this.page.locator('#inspector dt').evaluateAll(find, name);
  }

  texts(selector) {
    return this.page.locator(selector).allTextContents();
  }

  async text(selector) {
    return (await this.texts(selector)).join('');
  }

  /** The lines of the source that match a selector. */
  lines(selector) {
    return this.page
      .locator(`#source .row${selector}`)
      .evaluateAll((rows) => rows.map((row) => Number(row.dataset.line)));
  }

  /** Follows a link within the page. */
  go(fragment) {
    const follow = (fragment) =>
      new Promise((done) => {
        addEventListener('hashchange', () => done(), { once: true });
        location.hash = fragment;
      });
    return this.page.evaluate(follow, fragment);
  }

  async reload() {
    await this.page.reload();
    await this.page.waitForSelector(READY);
  }

  /** Opens the search box, and types in it. */
  async search(query) {
    await this.press('/');
    await this.page.keyboard.type(query);
  }

  async press(...keys) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  get fragment() {
    return this.page.evaluate(() => decodeURIComponent(location.hash));
  }

  /** Waits until an element lies within the window of its pane. */
  inSight(selector) {
    const isInSight = (selector) => {
      const found = document.querySelector(selector);
      const [inner, outer] = [found, found?.closest('.viewport')].map((it) => it?.getBoundingClientRect());
      return (
        outer &&
        inner.top >= outer.top - 1 &&
        inner.bottom <= outer.bottom + 1 &&
        inner.left < outer.right &&
        inner.right > outer.left
      );
    };
    return this.page.waitForFunction(isInSight, selector);
  }
}

/** Opens the page of some files, for the length of a test. */
export async function visit(test, files, { fragment = '', flags = [], ...options } = {}) {
  const project = new Project(files, ...flags);
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 }, ...options });
  const faults = [];
  page.on('pageerror', (error) => faults.push(error.stack));
  page.on('console', (message) => faults.push(message.text()));
  page.on('dialog', (dialog) => (faults.push(`a dialog: ${dialog.message()}`), dialog.dismiss()));
  page.on(
    'request',
    (request) => request.url().split('#')[0] === project.url || faults.push(`a request: ${request.url()}`),
  );
  test.after(async () => {
    await page.close();
    project.remove();
    assert.deepEqual(faults, []);
  });
  await page.goto(project.url + fragment);
  await page.waitForSelector(READY);
  return Object.assign(new Visit(project, page), { faults });
}
