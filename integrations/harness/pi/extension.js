// Written by agent-mail, which replaces this file at install and removes it at uninstall.
//
// pi has no command hooks, so this relays its events to the binary and does
// what the answer says. Every decision is the binary's.
import { execFile } from "node:child_process";
import { watch } from "node:fs";
import { basename, dirname } from "node:path";

const exe = "agent-mail";
const editsOrRuns = /^(edit|write|bash|powershell)$/;
const limitMs = 5000;
const idlePollMs = 250;

// host.shown is the id of the process's own conversation. Any other is a subagent
// that some extension runs beside it, with its own copy of this module.
const host = (globalThis[Symbol.for("agent-mail.host")] ??= {});

// ask resolves to the binary's answer, which is empty if there is none to be had.
function ask(command, payload) {
  return new Promise((resolve, reject) => {
    const options = { timeout: limitMs, killSignal: "SIGKILL" };
    const child = execFile(exe, [command, "--harness", "pi"], options, (error, out) => (error ? reject(error) : resolve(out)));
    child.stdin.on("error", reject).end(JSON.stringify(payload));
  })
    .then((out) => JSON.parse(out) ?? {})
    .catch(() => ({}));
}

// guarded makes a handler that neither throws, which would block the tool or
// show an error, nor keeps pi waiting. After a fault it resolves to nothing.
function guarded(handler) {
  return (...args) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, limitMs);
      handler(...args).then(resolve, () => resolve()).finally(() => clearTimeout(timer));
    });
}

function describe(event, ctx, fields) {
  const id = ctx.sessionManager.getSessionId();
  if (ctx.mode === "tui" || !host.shown) host.shown = id;
  return { hook_event_name: event, session_id: host.shown, agent_id: id === host.shown ? undefined : id, cwd: ctx.cwd, mode: ctx.mode, ...fields };
}

const useOf = ({ toolName, toolCallId, parentToolCallId, input }) => ({
  tool_name: toolName,
  tool_use_id: toolCallId,
  parent_tool_use_id: parentToolCallId,
  tool_input: editsOrRuns.test(toolName) ? input : undefined,
});

const noticeOf = (content, display = false) => ({ customType: "agent-mail", content, display });

// pi calls this afresh for each conversation, and at /reload.
export default function (pi) {
  // unfinished holds the calls that the guard has let through, until their results.
  const unfinished = new Map();
  let queue = Promise.resolve();
  let watcher, ringTimer, source, error, continued, ended;

  // relay keeps events in order: the end of a dialog must not overtake its start.
  function relay(event, ctx, fields) {
    const payload = describe(event, ctx, fields);
    return (queue = queue.then(() => ask("remind", payload)));
  }

  // A turn must not start during a compaction, whose end is announced before pi is idle.
  const answerBell = guarded(async (ctx) => {
    clearTimeout(ringTimer);
    if (!ctx.isIdle()) {
      ringTimer = setTimeout(answerBell, idlePollMs, ctx).unref();
      return;
    }
    const { prompt } = await relay("bell_rang", ctx);
    if (prompt) pi.sendMessage(noticeOf(prompt, true), { triggerTurn: true });
  });

  // The folder is watched, since a bell does not exist until it is first rung.
  function listen(bell, ctx) {
    watcher?.close();
    try {
      watcher = watch(dirname(bell), { persistent: false }, (_, file) => file === basename(bell) && answerBell(ctx)).on("error", () => {});
    } catch {
      // The system is out of watches. The notice in hand must still be given.
    }
  }

  async function begin({ type, reason }, ctx) {
    const { context, bell } = await relay(type, ctx, { reason });
    if (bell) listen(bell, ctx);
    if (context) pi.sendMessage(noticeOf(context), { triggerTurn: false });
  }

  async function noteDialog({ type }, ctx) {
    await relay(type, ctx, { idle: ctx.isIdle() });
  }

  const handlers = {
    session_start: begin,
    session_compact: begin,
    session_tree: begin,
    ui_prompt_start: noteDialog,
    ui_prompt_end: noteDialog,

    async input(event) {
      source = event.source;
    },

    async before_agent_start({ type, prompt, message }, ctx) {
      const { context, bell } = await relay(type, ctx, message ? { prompt: message.content, source: "extension" } : { prompt, source });
      if (bell) listen(bell, ctx);
      if (context) return { message: noticeOf(context) };
    },

    async agent_start() {
      ended = false;
    },

    async tool_call(event, ctx) {
      if (!editsOrRuns.test(event.toolName)) return;
      const { deny } = await ask("guard", describe(event.type, ctx, useOf(event)));
      if (deny) return { block: true, reason: deny };
      unfinished.set(event.toolCallId, useOf(event));
    },

    async tool_result(event, ctx) {
      const { type, toolName, toolCallId, content, structuredContent } = event;
      unfinished.delete(toolCallId);
      // Over HTTP, only the start of a result shows which agent the session has become.
      const head = toolName.startsWith("mcp__") ? content[0]?.text?.slice(0, 200) : undefined;
      const { context } = await relay(type, ctx, { ...useOf(event), tool_response: head });
      if (context) return { content: [...content, { type: "text", text: context }], structuredContent };
    },

    // A call that another extension blocks has no tool_result.
    async tool_execution_end({ type, toolCallId }, ctx) {
      const use = unfinished.get(toolCallId);
      if (unfinished.delete(toolCallId)) await relay(type, ctx, use);
    },

    async message_end({ message }) {
      if (message.role === "assistant") error = message.stopReason === "error" ? (message.errorMessage ?? "") : undefined;
    },

    async agent_before_settle(event, ctx) {
      if (event.outcome !== "completed" || event.continue) return;
      const { context } = await relay(event.type, ctx, { stop_hook_active: continued });
      ended = !context;
      if (ended) return;
      continued = true;
      return { entries: [...event.entries, { type: "custom_message", ...noticeOf(context, true) }], continue: true };
    },

    // This is the only sign of a run that was interrupted, or that failed after its last retry.
    async agent_settled({ type, aborted }, ctx) {
      continued = false;
      if (!ended) await relay(type, ctx, { aborted, error });
    },

    async session_shutdown({ type, reason }, ctx) {
      watcher?.close();
      clearTimeout(ringTimer);
      const told = relay(type, ctx, { reason });
      if (host.shown === ctx.sessionManager.getSessionId()) host.shown = undefined;
      await told;
    },
  };
  for (const [event, handler] of Object.entries(handlers)) pi.on(event, guarded(handler));
}
