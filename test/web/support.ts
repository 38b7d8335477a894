import { request } from 'node:http';
import { join } from 'node:path';
import type { Browser, Page } from 'playwright-core';
import { startWeb } from '../../src/web';

export const ASSETS = join(__dirname, '../../dist/web');

export const PHONE = { viewport: { width: 360, height: 720 }, hasTouch: true, isMobile: true };

/** `fetch` would not let a test choose the `Host` header. */
export function send(url, { body, headers = {}, raw = body && JSON.stringify(body) }: any = {}): Promise<any> {
  const options = { method: raw ? 'POST' : 'GET', headers: { 'content-type': 'application/json', ...headers } };
  return new Promise((resolve, reject) => {
    request(url, options, async (response) => {
      const text = Buffer.concat(await response.toArray()).toString();
      const json = response.headers['content-type']?.includes('json') ? JSON.parse(text) : undefined;
      resolve({ status: response.statusCode, headers: response.headers, text, json });
    })
      .on('error', reject)
      .end(raw);
  });
}

/** Serves the page, and spends its link as a script would. */
export async function serveApi(sagas) {
  const web = await startWeb({ sagas, assets: ASSETS });
  const cookie = (await send(web.url)).headers['set-cookie'][0].split(';')[0];
  const call = (path, options: any = {}) =>
    send(new URL(path, web.url), { ...options, headers: { cookie, ...options.headers } });
  return { ...web, call };
}

/** A browser of its own. `faults` gathers what a page must never do: throw, break its policy, or ask another host. */
export async function openPage(browser: Browser, origins: string[], device = {}) {
  const page = await browser.newPage({ baseURL: origins[0], reducedMotion: 'reduce', ...device });
  const faults: string[] = [];
  page.setDefaultTimeout(30_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('console', (message) => {
    if (message.type() === 'error' && !message.text().startsWith('Failed to load resource'))
      faults.push(message.text());
  });
  page.on('request', (sent) => origins.includes(new URL(sent.url()).origin) || faults.push(sent.url()));
  return { page, faults };
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });

export const hasStatus = (page: Page, status) => page.getByRole('status').getByText(status, { exact: true }).waitFor();

/** Presses a button, fills in the dialog that it opens, and sends that. */
export async function act(page: Page, opener, fields = {}, verb = opener) {
  await button(page, opener).first().click();
  const dialog = page.getByRole('dialog');
  for (const [label, text] of Object.entries<string>(fields))
    await dialog.getByRole('textbox', { name: label }).fill(text);
  await button(dialog, verb).click();
  return dialog;
}
