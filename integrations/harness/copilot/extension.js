// Written by agent-mail, which replaces this file at install and removes it at uninstall.
//
// No hook can start a turn in an idle session, so this waits for a bell and
// asks the binary whether to. Copilot loads it only with experimental features on.
import { execFile } from "node:child_process";
import { watch, writeFileSync } from "node:fs";
import process from "node:process";
import { joinSession } from "@github/copilot-sdk/extension";

const exe = "agent-mail";
const session = await joinSession({});

// ask resolves to the binary's answer, and rejects if there is none to be had.
async function ask(event) {
  const payload = { hook_event_name: event, session_id: session.sessionId, cwd: process.cwd() };
  const stdout = await new Promise((resolve, reject) => {
    const options = { timeout: 5000, killSignal: "SIGKILL", env: { ...process.env, COPILOT_WINDOW_PID: process.ppid } };
    const child = execFile(exe, ["remind", "--harness", "copilot"], options, (error, out) => (error ? reject(error) : resolve(out)));
    child.stdin.on("error", reject).end(JSON.stringify(payload));
  });
  return JSON.parse(stdout || "{}");
}

async function offerTurn() {
  const { prompt } = await ask("extension.rung");
  if (prompt) await session.send({ prompt });
}

async function listen() {
  const { bell } = await ask("extension.listening");
  if (!bell) return;
  // That the file exists tells the prompt hook that somebody listens.
  writeFileSync(bell, "", { flag: "a", mode: 0o600 });
  watch(bell, { persistent: false }, () => offerTurn().catch(ignore)).on("error", ignore);
}

// A fault costs only a wake, and Copilot would show the user a crash.
function ignore() {}

await listen().catch(ignore);
