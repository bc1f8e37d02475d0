// Decides when to ask the daemon again: on an event, on request, and as time passes.

import { draw, state } from "./state.js";
import { follow } from "./stream.js";

/** Presence changes with time alone, and no event says so. */
const POLL = 10_000;
const PULSE = 3000;
const LEAST_REST = 250;

/** Runs load whenever the page may be out of date, one run at a time, and checkPulse every few seconds. */
export function keepFresh(load, checkPulse) {
  let unfollow, timer, pulse;
  let running = false;
  let wanted = null; // "now", or "soon"
  let restUntil = 0;

  async function run() {
    const began = performance.now();
    [running, wanted] = [true, null];
    try {
      await load();
    } finally {
      // Resting in proportion keeps a flood of events from tying up the daemon or the page.
      const ended = performance.now();
      restUntil = ended + Math.min(POLL, Math.max(LEAST_REST, 3 * (ended - began)));
      running = false;
      schedule();
    }
  }

  function schedule() {
    clearTimeout(timer);
    if (running || !unfollow) return;
    timer = setTimeout(run, { now: 0, soon: restUntil - performance.now() }[wanted] ?? POLL);
  }

  function want(when) {
    if (wanted === "now" || wanted === when) return;
    wanted = when;
    schedule();
  }

  function onState(open) {
    state.streaming = open;
    draw();
    want("soon"); // to catch up, or to learn what is wrong
  }

  return {
    now: () => want("now"),
    start() {
      unfollow ??= follow({ onEvent: () => want("soon"), onState });
      pulse ??= setInterval(checkPulse, PULSE);
      wanted = "now";
      schedule();
    },
    stop() {
      unfollow?.();
      clearInterval(pulse);
      [unfollow, pulse] = [null, null];
      state.streaming = false;
      schedule();
    },
  };
}
