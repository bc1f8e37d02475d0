// Written by agent-mail, which replaces this file at install and removes it at uninstall.
//
// Only OpenCode's interface knows which session is on screen. This tells
// plugins/agent-mail.js, which runs in its server, so that no other is woken.
import { hostname } from "node:os";
import process from "node:process";
import { createEffect, createRoot } from "solid-js";

export default {
  id: "agent-mail",
  async tui({ client, lifecycle, route }) {
    // The interface passes over a command that it does not know, and the server's plugins see it.
    function report(session) {
      const command = "agent-mail.screen " + JSON.stringify({ machine: hostname(), pid: process.pid, session });
      return client.tui.publish({ body: { type: "tui.command.execute", properties: { command } } }).catch(() => {});
    }
    let reported = Promise.resolve();
    createRoot((dispose) => {
      createEffect(() => {
        const session = route.current.params?.sessionID;
        reported = reported.then(() => report(session));
      });
      lifecycle.onDispose(() => {
        dispose();
        reported.then(() => report());
      });
    });
  },
};
