// Deciding: on what was seen, and with nothing typed lost.

import assert from "node:assert/strict";
import { readFile, rm, writeFile } from "node:fs/promises";
import { scenario } from "./support.mjs";

const topic = (topic) => ({ update: { topic } });

/** Opens a draft that waits at step 3. */
async function openDraft({ server, open, sees }) {
  await server.change("t", "invoke", topic("sled"));
  await open({ thread: "t" });
  await sees("On sled.", ".prose p");
}

scenario("a draft is rejected, edited and approved", async (user) => {
  const { page, server, button, box, sees, isAt } = user;
  await openDraft(user);
  await box("What to change?").fill(" Shorter.");
  await button("Reject").click();
  await sees("On sled. Shorter.", ".prose p");
  assert.equal(await box("What to change?").inputValue(), "");

  await button("Edit draft").click();
  await box("Edit draft").fill("# Mine\n\nIn *my* words.");
  await button("Preview").click();
  await sees("my", ".prose em");
  await button("Approve with edits").click();
  await isAt("END");
  await sees("Nothing waits for you.");
  assert.equal(await readFile(server.file("published"), "utf8"), "# Mine\n\nIn *my* words.");
  assert.deepEqual(await page.evaluate(() => Object.keys(localStorage)), []);
});

scenario("a change from elsewhere is announced, and what was typed stays", async (user) => {
  const { page, server, button, box, sees } = user;
  await openDraft(user);
  await box("What to change?").fill("my feedback");
  await server.change("t", "edit", { set: { draft: "Theirs." } });
  await sees("You are reading step 3.");
  await sees("On sled.", ".prose p");
  assert.ok(await button("Approve").isDisabled());

  await button("Edit draft").click();
  await box("Edit draft").fill("Mine.");
  await button("Show the latest").click();
  await sees("This has changed since you began to edit.");
  await page.reload();
  await page.getByText("What changed").click();
  await sees("Theirs.", ".difference");
  assert.equal(await box("Edit draft").inputValue(), "Mine.");
  assert.equal(await box("What to change?").inputValue(), "my feedback");
  await user.photograph("overtaken");

  await server.call("api/threads/t", undefined, "DELETE");
  await sees("Your edit of draft was not sent");
  await sees("Mine.", ".notice");
  await sees("my feedback", ".notice");
});

scenario("a decision that crosses a change on its way is refused", async (user) => {
  const { page, server, button, box, sees } = user;
  await openDraft(user);
  await page.route(/approve|reject|edit$/, async (route) => {
    await server.change("t", "edit", { set: { draft: "Unread." } });
    await route.continue();
  });
  await button("Edit topic").click();
  await box("Edit topic").fill("my topic");
  await box("What to change?").fill("my feedback");
  for (const [step, name] of [
    [3, "Approve with edits"],
    [4, "Reject"],
    [5, "Save"],
  ]) {
    const [reply] = await Promise.all([page.waitForResponse(/approve|reject|edit$/), button(name).click()]);
    assert.deepEqual([reply.request().postDataJSON().step, reply.status()], [step, 409]);
    await sees((await reply.json()).error, ".decision");
    await button("Show the latest").click();
  }
  assert.equal(await box("Edit topic").inputValue(), "my topic");
  assert.equal(await box("What to change?").inputValue(), "my feedback");
  assert.equal((await server.thread("t")).status, "paused");
});

scenario("an untouched editor does not hide a newer draft", async (user) => {
  const { server, button, sees } = user;
  await openDraft(user);
  await button("Edit draft").click();
  await server.change("t", "edit", { set: { draft: "Theirs." } });
  await button("Show the latest").click();
  await sees("Theirs.", ".prose p");
});

scenario("an edit is discarded only on a second word", async (user) => {
  const { page, button, box, sees } = user;
  await openDraft(user);
  await button("Edit draft").click();
  await box("Edit draft").fill("Mine.");
  await button("Discard").click();
  await button("Discard edit").click();
  await sees("On sled.", ".prose p");
  assert.deepEqual(await page.evaluate(() => Object.keys(localStorage)), []);
});

scenario("text that the browser cannot store lasts as long as the tab", async (user) => {
  const { page, box, open } = user;
  await page.addInitScript(() => {
    Storage.prototype.setItem = () => {
      throw new DOMException("full", "QuotaExceededError");
    };
  });
  await openDraft(user);
  await box("What to change?").pressSequentially("kept");
  await open();
  await page.locator(".row").click();
  assert.equal(await box("What to change?").inputValue(), "kept");
  const [warning] = await Promise.all([page.waitForEvent("dialog"), page.close({ runBeforeUnload: true })]);
  assert.equal(warning.type(), "beforeunload");
  await warning.dismiss();
});

scenario("no question slides under the pointer", async ({ server, open, button, sees }) => {
  const { questions } = await server.change("l", "invoke", {}, "laps/");
  await open({ graph: "laps", thread: "l" });
  await sees("left asks");
  await server.change("l", "answer", { question: questions[0].id, answer: true }, "laps/");
  await sees("This thread has moved on.");
  assert.equal(await button("Allow").count(), 2);
});

scenario("the second half of a double click decides nothing", async (user) => {
  const { page, server, button, box, sees } = user;
  await openDraft(user);
  await button("Approve").hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await box("What to change?").fill(" Again.");
  await button("Reject").click();
  await sees("On sled. Again.", ".prose p");
  assert.equal((await server.thread("t")).state.approved, false);
});

scenario("a field is replaced, and a bad value is explained and kept", async (user) => {
  const { server, button, box, sees } = user;
  await openDraft(user);
  await button("Edit findings").click();
  for (const [text, complaint] of [
    ["[oops", "findings is not JSON"],
    ["[1]", "expected a string"],
  ]) {
    await box("Edit findings").fill(text);
    await button("Save").click();
    await sees(complaint, ".decision");
    assert.equal(await box("Edit findings").inputValue(), text);
  }
  await box("Edit findings").fill('["only this"]');
  await button("Save").click();
  await sees("only this", ".state li");
  assert.deepEqual((await server.thread("t")).state.findings, ["only this"]);
});

scenario(
  "an answer takes the type that the node asks for",
  async ({ server, open, button, box, sees, isAt }) => {
    await server.change("c", "invoke", { update: { task: "sweep" } }, "chores/");
    await open({ graph: "chores", thread: "c" });
    await sees("Do this: sweep");
    await box("Your answer").fill("42");
    await button("Answer").click();
    await sees("Grade the result");
    await box("Your answer").fill("great");
    await button("Answer").click();
    await sees("expected u8");
    assert.equal(await box("Your answer").inputValue(), "great");
    await box("Your answer").fill("9");
    await button("Answer").click();
    await isAt("END");
    const { state } = await server.thread("c", "chores/");
    assert.deepEqual([state.attempts, state.score], [["42"], 9]);
  },
);

scenario("an answer that someone else gave first is kept", async ({ server, open, button, box, sees }) => {
  await server.change("c", "invoke", { update: { task: "sweep" } }, "chores/");
  await open({ graph: "chores", thread: "c" });
  await box("Your answer").fill("my answer");
  await server.change("c", "answer", { answer: "theirs" }, "chores/");
  await button("Show the latest").click();
  await sees("my answer", ".notice");
  assert.equal(await box("Your answer").inputValue(), "");
});

scenario("tool calls are allowed and denied one by one", async (user) => {
  const { page, server, open, button, box, isAt } = user;
  await server.change("l", "invoke", { update: { name: "Relay", goal: 3 } }, "laps/");
  await open({ graph: "laps", thread: "l" });
  await Promise.all([isAt("left"), isAt("right")]);
  await box("Why not?").last().fill("too few");
  await user.photograph("questions");
  await button("Allow").first().click();
  await page.getByText("left asks").waitFor({ state: "detached" });
  await button("Deny").click();
  await isAt("END");
  assert.deepEqual((await server.thread("l", "laps/")).state.verdicts, [true, { deny: "too few" }]);
});

scenario("a failed thread is retried, and then cancelled", async (user) => {
  const { page, server, open, button, sees, isAt } = user;
  await writeFile(server.file("broken"), "");
  await server.change("t", "invoke", topic("sled"));
  await open();
  await page.getByRole("link", { name: /^Failed\s*1$/ }).click();
  await page.locator(".row").click();
  await sees("is broken", ".work");
  await page.locator(".timeline summary", { hasText: "failed" }).click();
  await sees("is broken", ".timeline");
  await user.photograph("failed");
  await rm(server.file("broken"));
  await button("Retry").click();
  await isAt("review");
  await button("Cancel…").click();
  await button("Cancel thread").click();
  await sees("Cancelled", ".work");
});

scenario("what was typed outlasts the server and its token", async (user) => {
  const { page, server, button, box, sees } = user;
  await openDraft(user);
  assert.ok(!page.url().includes(server.token));
  await box("What to change?").fill(" Patiently.");
  await server.kill();
  await button("Reject").click();
  await sees("The server cannot be reached.", ".decision");
  await server.start();
  await sees("The server refused the token.");
  await page.getByLabel("GRAPH_TOKEN").fill(server.link);
  await button("Sign in").click();
  await button("Reject").click();
  await sees("On sled. Patiently.", ".prose p");
  await sees("7", ".timeline .number");
  const numbers = await page.locator(".timeline .number").allTextContents();
  assert.deepEqual(numbers, ["7", "6", "5", "4", "3", "2", "1"]);
});

scenario("a review needs no mouse", async ({ page, server, open, sees, button, isAt }) => {
  await server.change("a", "invoke", topic("first"));
  await server.change("b", "invoke", topic("second"));
  await open();
  await sees("second");
  for (const [key, draft] of [
    ["j", "On first."],
    ["j", "On second."],
    ["k", "On first."],
  ]) {
    await page.keyboard.press(key);
    await sees(draft, ".prose p");
  }
  await page.keyboard.type("r jake?");
  await page.keyboard.press("Control+Enter");
  await sees("On first. jake?", ".prose p");
  await page.keyboard.press("Escape");
  await page.keyboard.type("eSo: ");
  await page.keyboard.press("Control+Enter");
  await sees("So: On first. jake?", ".prose p");
  await page.keyboard.press("a");
  await button("Approve").and(page.locator(":focus")).waitFor();
  assert.equal((await server.thread("a")).status, "paused");
  await page.keyboard.press("Enter");
  await isAt("END");
  await page.keyboard.press("?");
  await sees("Go to the timeline", "dialog");
});
