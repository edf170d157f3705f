// A person's own sign-in: an authenticator app set up from the QR code, a new password, and their browsers.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { createRequire } from "node:module";
import { fill, follow, given, inspect, press, row, sees, signIn, walk } from "./browser.mjs";

const readQr = createRequire(import.meta.url)(given.qr_reader);

/** Reads the pixels that Chromium drew, as a phone's camera would. */
async function scan(page) {
  const png = await page.getByRole("img", { name: "QR code" }).screenshot({ caret: "initial" });
  const { pixels, width, height } = await page.evaluate(async (bytes) => {
    const picture = await createImageBitmap(new Blob([Uint8Array.from(bytes)]));
    const { width, height } = picture;
    const canvas = new OffscreenCanvas(width, height).getContext("2d");
    canvas.drawImage(picture, 0, 0);
    return { pixels: [...canvas.getImageData(0, 0, width, height).data].join(), width, height };
  }, [...png]);
  return new URL(readQr(Uint8ClampedArray.from(pixels.split(",")), width, height).data);
}

function appCode(uri, stepsAhead) {
  const bits = [...uri.searchParams.get("secret")].map((it) => "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567".indexOf(it).toString(2).padStart(5, "0"));
  const key = Buffer.from(bits.join("").match(/.{8}/g).map((byte) => parseInt(byte, 2)));
  const step = Buffer.alloc(8);
  step.writeBigUInt64BE(BigInt(Math.floor(Date.now() / 30_000) + stepsAhead));
  const digest = createHmac("sha1", key).update(step).digest();
  return String((digest.readUInt32BE(digest[19] & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
}

await walk(async (page) => {
  await page.goto("/");
  await signIn(page);
  await follow(page, "Sign-in and security");
  await sees(row(page, "Chrome on Linux"), "This browser");
  await inspect(page, "security");
  await press(row(page, "Unknown browser"), "Sign out");
  await row(page, "Unknown browser").waitFor({ state: "detached" });

  await fill(page, { "Current password": "a guess", "New password": "a new password" });
  await press(page, "Change password");
  await sees(page, "That is not your password");
  await fill(page, { "Current password": given.password, "New password": "a new password" });
  await press(page, "Change password");
  await sees(page, "Your password is changed");

  await fill(page, { Password: "a new password" });
  await press(page, "Set up an app");
  await fill(page, { Code: "wrong" });
  await press(page, "Turn on");
  await sees(page, "This code is wrong");
  await inspect(page, "security-app");
  await page.emulateMedia({ colorScheme: "dark" });
  const uri = await scan(page);
  assert.equal(decodeURIComponent(`${uri.protocol}//${uri.host}${uri.pathname}`), `otpauth://totp/Beeuni:${given.email}`);
  await fill(page, { Code: appCode(uri, 0) });
  await press(page, "Turn on");
  await sees(page, "Keep these recovery codes");
  const recoveryCodes = (await page.locator(".snippet pre").innerText()).trim().split("\n");
  assert.equal(recoveryCodes.length, 10);
  await inspect(page, "security-codes");

  await page.context().clearCookies();
  await page.goto("/settings/security");
  await signIn(page, "a new password");
  await fill(page, { Code: "wrong" });
  await press(page, "Sign in");
  await sees(page, "This code is wrong");
  await inspect(page, "security-second-step");
  await fill(page, { Code: appCode(uri, 1) });
  await page.keyboard.press("Enter");
  await press(page, "Sign out all others");
  await page.getByRole("button", { name: "Sign out all others" }).waitFor({ state: "detached" });

  await fill(page, { Password: "a new password", Code: recoveryCodes[0] });
  await press(page, "Turn off");
  await sees(page, "Set up an app");
});
