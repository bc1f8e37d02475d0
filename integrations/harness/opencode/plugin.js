// Written by agent-mail, which replaces this file at install and removes it at uninstall.
//
// OpenCode has no command hooks, so this relays its events to the binary and
// does what the answer says. Every decision is the binary's.
import { execFile } from "node:child_process";
import { watch } from "node:fs";
import { hostname } from "node:os";
import { basename, dirname } from "node:path";
import process from "node:process";

const exe = "agent-mail";
const server = "agent-mail";
const editsOrRuns = /^(edit|write|apply_patch|bash)$/;
const dialogEvent = /^(permission|question)\.(asked|replied|rejected)$/;
const limitMs = 5000;
const screenReport = "agent-mail.screen ";

// screens holds what each interface last said that it shows. `opencode run` and
// the SDK have none. It is kept out here because a reload makes the plugin afresh.
const screens = new Map();

// isOpen finds out an attached interface that was killed before it could say so.
function isOpen({ machine, pid }) {
  try {
    return machine !== hostname() || process.kill(pid, 0);
  } catch (error) {
    return error.code !== "ESRCH";
  }
}

// ask resolves to the binary's answer, and rejects if there is none to be had.
async function ask(command, payload) {
  const stdout = await new Promise((resolve, reject) => {
    const options = { timeout: limitMs, killSignal: "SIGKILL" };
    const child = execFile(exe, [command, "--harness", "opencode"], options, (error, out) => (error ? reject(error) : resolve(out)));
    child.stdin.on("error", reject).end(JSON.stringify(payload));
  });
  return JSON.parse(stdout || "{}");
}

// guarded makes a handler that neither throws, which would fail the user's
// prompt or tool call, nor keeps them waiting. After a fault it resolves to nothing.
function guarded(handler) {
  return (...args) =>
    new Promise((resolve) => {
      const timer = setTimeout(resolve, limitMs);
      handler(...args).then(resolve, () => resolve()).finally(() => clearTimeout(timer));
    });
}

const useOf = (tool, id, args) => ({ tool_name: tool, tool_use_id: id, tool_input: args });

export const AgentMail = async ({ client, directory }) => {
  // sessions holds those that were prompted in this process, without their subagents.
  const sessions = new Map();
  const roots = new Map();
  let serverIsOurs = false;
  let watcher;
  let queue = Promise.resolve();

  async function rootOf(id) {
    if (!roots.has(id)) {
      const { parentID } = (await client.session.get({ path: { id } })).data;
      roots.set(id, parentID ? await rootOf(parentID) : id);
    }
    return roots.get(id);
  }

  async function isOnScreen(root) {
    const showing = [...screens.values()].filter((screen) => screen.session && isOpen(screen));
    const shown = await Promise.allSettled(showing.map((screen) => rootOf(screen.session)));
    return shown.some(({ value }) => value === root);
  }

  async function describe(event, id, fields) {
    const root = await rootOf(id);
    return { hook_event_name: event, session_id: root, agent_id: root === id ? undefined : id, off_screen: !(await isOnScreen(root)), cwd: directory, ...fields };
  }

  // relay keeps events in order: the end of one turn must not overtake the next prompt.
  function relay(event, id, fields) {
    const answer = queue.then(async () => ask("remind", await describe(event, id, fields)));
    queue = answer.catch(() => {});
    return answer;
  }

  // offerTurn starts a turn if the answer has a prompt for one. Left to itself,
  // OpenCode would run it in build mode while the user is planning.
  async function offerTurn(event, id) {
    const session = sessions.get(id);
    const { prompt } = await relay(event, id, { stop_hook_active: session.continued });
    if (event === "session.idle") session.continued = Boolean(prompt);
    if (!prompt || !sessions.has(id)) return;
    const { agent, system, model: { variant, ...model } } = session.message;
    const parts = [{ type: "text", text: prompt, synthetic: true }];
    await client.session.promptAsync({ path: { id }, body: { agent, system, model, variant, parts } });
  }

  async function noteScreen(screen) {
    const key = `${screen.machine} ${screen.pid}`;
    const before = screens.get(key);
    screens.set(key, screen);
    for (const id of new Set([before?.session, screen.session])) {
      const root = id && (await rootOf(id).catch(() => {})); // it may have been deleted
      if (sessions.has(root)) await relay("screen.changed", root);
    }
  }

  const onRing = guarded(async (_, file) => {
    for (const [id, session] of sessions) {
      if (session.bell === file) await offerTurn("bell.rang", id);
    }
  });

  // The folder is watched, since a bell does not exist until it is first rung.
  function listen(session, bell) {
    session.bell = basename(bell);
    watcher ??= watch(dirname(bell), { persistent: false }, onRing).on("error", () => (watcher = undefined));
  }

  const handlers = {
    // Another server of our name might refuse an argument that it does not know.
    async config({ mcp }) {
      serverIsOurs = mcp[server].command.includes("--harness");
    },

    async "chat.message"({ sessionID }, { message, parts }) {
      if ((await rootOf(sessionID)) === sessionID && !sessions.has(sessionID)) sessions.set(sessionID, { message });
      const synthetic = parts.every((part) => part.synthetic);
      const { context, bell } = await relay("chat.message", sessionID, { prompt: parts[0].text, synthetic });
      // Parts are ordered by id, and one without its ids fails the prompt.
      if (context) parts.push({ id: parts.at(-1).id + "m", sessionID, messageID: message.id, type: "text", text: context, synthetic: true });
      if (bell) listen(sessions.get(sessionID), bell);
    },

    async "tool.execute.before"({ tool, sessionID, callID }, { args }) {
      if (serverIsOurs && tool.startsWith(server + "_")) {
        args._session = await rootOf(sessionID);
        if (args._session !== sessionID) args._subagent = sessionID;
      }
      if (editsOrRuns.test(tool)) return ask("guard", await describe("tool.execute.before", sessionID, useOf(tool, callID, args)));
    },

    async "tool.execute.after"({ tool, sessionID, callID, args }, result) {
      const { context } = await relay("tool.execute.after", sessionID, editsOrRuns.test(tool) && useOf(tool, callID, args));
      if (!context) return;
      // An MCP result has yet to be cut to length, and loses its end.
      if (Array.isArray(result.content)) result.content.unshift({ type: "text", text: context });
      else result.output += "\n\n" + context;
    },

    async "shell.env"({ sessionID }, { env }) {
      if (sessionID) env.OPENCODE_SESSION_ID = await rootOf(sessionID);
    },

    async event({ event: { type, properties } }) {
      if (type === "tui.command.execute" && properties.command.startsWith(screenReport)) {
        return noteScreen(JSON.parse(properties.command.slice(screenReport.length)));
      }
      const { info, sessionID: id = info?.sessionID ?? info?.id } = properties;
      const session = sessions.get(id);
      if (type === "session.idle" && roots.has(id) && roots.get(id) !== id) await relay("subagent.idle", id);
      if (dialogEvent.test(type)) await relay(type, id, { request_id: properties.requestID ?? properties.id });
      if (!session) return;
      // OpenCode gets over some errors, so one counts only if the session goes idle on it.
      if (type === "session.error" && properties.error?.name !== "MessageAbortedError") session.error = { status: properties.error?.data?.statusCode };
      if (type === "session.status" && properties.status.type === "busy") session.error = undefined;
      if (type === "session.compacted") await relay(type, id);
      if (type === "session.idle" && session.error) {
        session.continued = false;
        await relay("session.error", id, session.error);
      } else if (type === "session.idle") await offerTurn(type, id);
      if (type === "session.deleted" && sessions.delete(id)) await relay(type, id);
      // OpenCode's own tools change the mode with a message that is no prompt.
      if (type === "message.updated" && info.role === "user" && info.time.created >= session.message.time.created) session.message = info;
    },

    async dispose() {
      const ended = [...sessions.keys()].map((id) => relay("plugin.dispose", id));
      sessions.clear();
      await Promise.allSettled(ended);
      watcher?.close();
    },
  };
  // A denial is the one thing that is thrown, since nothing else stops a tool.
  const obeying = (handler) => async (...args) => {
    const answer = await guarded(handler)(...args);
    if (answer?.deny) throw new Error(answer.deny);
  };
  return Object.fromEntries(Object.entries(handlers).map(([name, handler]) => [name, obeying(handler)]));
};
