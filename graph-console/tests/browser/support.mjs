// A real server and a real browser for each test. `.ci/review-page` sets the environment.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";

// Unlike `import`, it looks in NODE_PATH.
const require = createRequire(import.meta.url);
const { FIXTURE, CHROMIUM, SCREENSHOTS } = process.env;
const PATIENCE_MS = 60_000;

const browser = await require("playwright-core").chromium.launch({ executablePath: CHROMIUM });
after(() => browser.close());

class Server {
  port = 0;

  constructor(folder) {
    this.folder = folder;
  }

  async start() {
    const flags = ["--json", "--port", this.port, "--store", this.file("store"), "--notes", this.folder];
    const options = { env: { WITH_LAPS: "1" }, stdio: ["ignore", "pipe", "inherit"] };
    this.process = spawn(FIXTURE, ["serve", ...flags], options);
    this.exited = once(this.process, "exit");
    const failed = this.exited.then(() => assert.fail("the server ended"));
    const [line] = await Promise.race([once(createInterface(this.process.stdout), "line"), failed]);
    Object.assign(this, JSON.parse(line));
    this.port = new URL(this.url).port;
  }

  async kill() {
    this.process.kill("SIGKILL");
    await this.exited;
  }

  file(name) {
    return join(this.folder, name);
  }

  async call(path, body, method = body ? "POST" : "GET") {
    const headers = { authorization: `Bearer ${this.token}` };
    const response = await fetch(this.url + path, { method, headers, body: JSON.stringify(body) });
    assert.ok(response.ok, await response.clone().text());
    return response.json();
  }

  /** Changes a thread, and gives it when its run stops. `graph` is a route's prefix, such as `laps/`. */
  change(id, verb, body = {}, graph = "") {
    return this.call(`${graph}api/threads/${encodeURIComponent(id)}/${verb}?wait=true`, body);
  }

  thread(id, graph = "") {
    return this.call(`${graph}api/threads/${encodeURIComponent(id)}`);
  }
}

/** A test that also fails on a script error, a breach of the page's policy, or a request to elsewhere. */
export function scenario(name, run, { expectedFault, ...browserOptions } = {}) {
  test(name, async (t) => {
    const server = new Server(await mkdtemp(join(tmpdir(), "review-page-")));
    const context = await browser.newContext({ viewport: { width: 1360, height: 860 }, ...browserOptions });
    t.after(async () => {
      await context.close();
      await server.kill();
      await rm(server.folder, { recursive: true });
    });
    await server.start();
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on(
      "console",
      (message) => /Security Policy|Trusted/.test(message.text()) && faults.push(message.text()),
    );
    page.on("request", (request) => request.url().startsWith(server.url) || faults.push(request.url()));
    const user = {
      page,
      server,
      open: (keys = {}) => page.goto(`${server.link}&${new URLSearchParams(keys)}`),
      button: (name) => page.getByRole("button", { name, exact: true }),
      box: (name) => page.getByRole("textbox", { name }),
      sees: (text, within = "body") => page.locator(within).getByText(text).first().waitFor(),
      isAt: (node) => page.locator(`.lit[data-node="${node}"]`).waitFor(),
      photograph: (file) => page.screenshot({ path: join(SCREENSHOTS, `${file}.png`) }),
    };
    try {
      await run(user);
    } catch (error) {
      await user.photograph(`failed ${name.replace(/\W+/g, " ")}`);
      throw error;
    } finally {
      if (faults.length) t.diagnostic(faults.join("\n"));
    }
    assert.deepEqual(
      faults.filter((fault) => !expectedFault?.test(fault)),
      [],
    );
  });
}

/** What axe finds against WCAG's level AA, such as low contrast or a control with no name. */
export async function accessibilityFaults(page) {
  await page.evaluate(require("axe-core").source);
  const { violations } = await page.evaluate(() => axe.run({ runOnly: ["wcag2a", "wcag2aa", "wcag21aa"] }));
  return violations.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html}`));
}
