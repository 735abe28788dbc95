// What the page shows.

import assert from "node:assert/strict";
import { writeFile } from "node:fs/promises";
import { accessibilityFaults, scenario } from "./support.mjs";

const DRAFT = `# Checkpoints

Each step is **stored** before the next begins. See [the manual](https://example.com/manual).

| Store | Shared |
|---|---|
| sled | no |

- \`${"a_very_long_name_".repeat(12)}\`
`;

scenario("the inbox and the graph follow a run", async (user) => {
  const { server, page, open, sees, isAt } = user;
  await open();
  await sees("Nothing waits for you.");
  await user.photograph("empty");
  await server.call("api/threads/t/invoke", { update: { topic: "sled", gated: true } });
  await open({ thread: "t" });
  await isAt("write");
  await writeFile(server.file("gate"), "");
  await isAt("review");
  await sees("sled", ".row");
  assert.equal(await page.locator(".lit").count(), 1);
  assert.equal(await page.title(), "(1) desk");
});

scenario("the way out of a limit is drawn", async ({ page, open }) => {
  await open({ graph: "chores" });
  await page.locator(".edge text", { hasText: "max_visits" }).waitFor();
  assert.deepEqual(
    await page.locator(".node").evaluateAll((nodes) => nodes.map((node) => node.dataset.node)),
    ["START", "attempt", "grade", "END"],
  );
});

scenario("a changed draft is shown by the lines that changed", async ({ server, page, open }) => {
  await server.change("t", "invoke");
  for (const draft of ["one\ntwo\nthree", "one\n2\nthree\nfour"])
    await server.change("t", "edit", { set: { draft } });
  await open({ thread: "t" });
  await page.locator(".timeline summary", { hasText: /^5/ }).click();
  await page.locator(".difference").waitFor();
  assert.deepEqual(await page.locator(".difference del").allTextContents(), ["two"]);
  assert.deepEqual(await page.locator(".difference ins").allTextContents(), ["2", "four"]);
});

scenario("a running node's reports are shown", async (user) => {
  await user.server.change("t", "invoke", { update: { topic: "sled" } });
  await user.open({ thread: "t" });
  await user.isAt("review");
  await user.server.call("api/threads/t/reject", { set: { gated: true } });
  await user.sees("write working…", ".activity");
});

scenario("a tab catches up when it is shown again", async ({ server, page, open, sees, isAt }) => {
  const hide = (hidden) => {
    Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  };
  await server.call("api/threads/t/invoke", { update: { topic: "sled", gated: true } });
  await open({ thread: "t" });
  await isAt("write");
  const hasLetGo = page.waitForEvent("requestfailed", (request) => request.url().includes("t/events"));
  await page.evaluate(hide, true);
  await hasLetGo;
  await writeFile(server.file("gate"), "");
  await page.evaluate(hide, false);
  await sees("On sled.", ".prose p");
});

scenario("without the token it shows nothing, and asks", async ({ server, page, button, sees }) => {
  await server.change("t", "invoke", { update: { topic: "sled" } });
  assert.equal((await fetch(`${server.url}page/markdown`, { method: "POST" })).status, 401);
  await page.goto(server.url);
  for (const [token, reply] of [
    ["wrong", "refused the token"],
    ["é", "only ASCII"],
    [server.token, "sled"],
  ]) {
    assert.equal(await page.locator(".row").count(), 0);
    await page.getByLabel("GRAPH_TOKEN").fill(token);
    await page.getByLabel("Remember").check();
    await button("Sign in").click();
    await sees(reply);
  }
  const another = await page.context().newPage();
  await another.goto(server.url);
  await another.locator(".row").waitFor();
});

scenario("a long inbox is paged", async ({ server, page, open, button, sees }) => {
  await Promise.all(Array.from({ length: 101 }, (_, id) => server.change(`${id}`, "invoke")));
  await open();
  await sees("99+");
  assert.equal(await page.locator(".row").count(), 100);
  await button("Show more").click();
  await page.locator(".row").nth(100).waitFor();
});

scenario("the timeline has each step's change, duration, retries and tokens", async (user) => {
  const { server, page, open, button, sees } = user;
  await server.change("l", "invoke", { update: { goal: 60 } }, "laps/");
  await open({ graph: "laps", thread: "l" });
  await sees("72,000 input tokens", ".work");
  await sees("×60", ".graph");
  const lap = page.locator(".timeline > li", { hasText: "1,200 input tokens" }).first();
  await lap.locator("summary").click();
  await lap.getByText("sum").waitFor();
  assert.match(await lap.innerText(), /^62\s+lap\s+[\d.]+ m?s[\s\S]*34 output tokens[\s\S]*done\s*sum\s+1\s/);
  await button("Show earlier steps").click();
  await page.getByText("1 failed attempt").click();
  await sees(/Attempt 1: .*still <b>cold<\/b>/);
});

scenario("a fork starts from the chosen step", async (user) => {
  const { server, page, open, button, box, sees, isAt } = user;
  await server.change("t", "invoke", { update: { topic: "sled" } });
  await open({ thread: "t" });
  await page.locator(".timeline summary", { hasText: "gather" }).click();
  await button("Show state").click();
  await sees("about sled", "dialog");
  assert.doesNotMatch(await page.locator("dialog").innerText(), /On sled/);
  await page.keyboard.press("Escape");
  await button("Fork from here").click();
  await box("Its id").fill("t");
  await button("Fork").click();
  await page.locator("dialog .error").waitFor();
  await box("Its id").fill("what if");
  await button("Fork").click();
  await isAt("write");
  await button("Edit topic").click();
  await box("Edit topic").fill("redb");
  await button("Run").click();
  await sees("Save or discard your edit first.");
  await button("Save").click();
  await sees("redb", "h1");
  await button("Run").click();
  await sees("On redb.", ".prose p");
  assert.equal((await server.thread("t")).state.draft, "On sled.");
});

scenario(
  "text stays text",
  async ({ server, page, open, sees, button, isAt }) => {
    const markup = `<img src="x" onerror="document.title='ran'"><script>document.title='ran'</script>`;
    const id = `a/b?c#d&e=%20 "é" <i>`;
    const draft = `${markup}\n\n[link](javascript:alert(1)) ![picture](picture.png) *end*`;
    await server.change(id, "invoke", { update: { topic: markup } });
    await server.change(id, "edit", { set: { draft } });
    await open();
    await page.locator(".row", { hasText: markup }).click();
    await sees("end", ".prose em");
    await page.locator(".timeline summary", { hasText: "gather" }).click();
    for (const part of ["h1", ".prose", ".state", ".timeline"]) await sees(markup, part);
    await sees(id, ".work");
    await sees("link (javascript:alert(1))");
    assert.equal(
      await page.locator("main :is(img, script, i), .row :is(img, script, i), .prose a").count(),
      0,
    );
    await assert.rejects(
      page.evaluate(() => Object.assign(document.body, { innerHTML: "<b>" })),
      /TrustedHTML/,
    );
    await button("Approve").click();
    await isAt("END");
  },
  { expectedFault: /TrustedHTML/ },
);

scenario("a number keeps all its digits", async ({ server, open, button, box, sees }) => {
  await server.change("l", "invoke", {}, "laps/");
  await open({ graph: "laps", thread: "l" });
  await button("Edit serial").click();
  await box("Edit serial").fill("18446744073709551615");
  await button("Save").click();
  await sees("18446744073709551615", ".state code");
});

scenario("an unknown thread or graph is named", async ({ open, sees }) => {
  await open({ thread: "nowhere" });
  await sees("nowhere", ".error");
  await open({ graph: "nothing" });
  await sees('no graph named "nothing"');
});

for (const [screen, width, height] of [
  ["desk", 1360, 860],
  ["tablet", 900, 1000],
  ["phone", 360, 740],
]) {
  const backgrounds = { light: "rgb(246, 247, 249)", dark: "rgb(17, 19, 24)" };
  scenario(
    `it fits a ${screen} in light and dark`,
    async ({ server, page, open, button, sees, photograph }) => {
      await server.change("t", "invoke", { update: { topic: "How are checkpoints stored?" } });
      await server.change("t", "edit", { set: { draft: DRAFT } });
      await open();
      await page.locator(".row").click();
      await sees("stored", ".prose strong");
      for (const [colorScheme, background] of Object.entries(backgrounds)) {
        await page.emulateMedia({ colorScheme });
        await photograph(`${screen} ${colorScheme}`);
        assert.equal(await page.evaluate(() => getComputedStyle(document.body).backgroundColor), background);
        assert.deepEqual(await accessibilityFaults(page), []);
      }
      const overflows = (parts) => parts.filter((part) => part.scrollWidth > part.clientWidth).length;
      assert.equal(await page.locator("html, main, .work, .progress").evaluateAll(overflows), 0);
      const approve = await button("Approve").boundingBox();
      assert.ok(approve.x + approve.width <= width && approve.y + approve.height <= height);
      await page.keyboard.press("i");
      await page.locator(".row").waitFor();
    },
    { viewport: { width, height }, hasTouch: screen === "phone" },
  );
}
