// Line icons, each one path on a grid of 20.

import { h } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  overview: "M3 3h14v5H3zM3 11h5.5v6H3zM11.5 11H17v6h-5.5z",
  mail: "M2.5 4.5h15v11h-15zM3 5.5l7 5.5 7-5.5",
  agents: `${ring(7.5, 6.5, 3)}M2 17c0-6.5 11-6.5 11 0M13 3.7a3 3 0 0 1 0 5.6M15 12.5c2 .7 3 2.2 3 4.5`,
  claims: "M4.5 9h11v8h-11zM7 9V6a3 3 0 0 1 6 0v3M10 12v2",
  changes: "M5 2.5h10v15H5zM7.5 8h5M10 5.5v5M7.5 14h5",
  traffic: "M3 6.5h13M13 3l3.5 3.5L13 10M17 13.5H4M7 10l-3.5 3.5L7 17",
  log: "M3 5h1M7 5h10M3 10h1M7 10h10M3 15h1M7 15h10",
  stats: "M3 17h14M5.5 14v-4M10 14V4M14.5 14V7.5",
  write: "M3 17l1-4L14 3l3 3L7 16zM12 5l3 3",
  search: `${ring(9, 9, 5.5)}M13 13l4 4`,
  back: "M12 4l-6 6 6 6",
  close: "M5 5l10 10M15 5L5 15",
  check: "M4 10.5l4 4 8-9",
  file: "M5 2.5h6l4 4v11H5zM11 2.5v4h4",
  alert: "M10 3l8 14H2zM10 8.5V12M10 14.5v.01",
  loop: "M16.5 10a6.5 6.5 0 1 1-2.5-5.1M15 2v3.5h-3.5",
  clock: `${ring(10, 10, 7)}M10 6v4l3 2`,
  pause: "M7 4v12M13 4v12",
  system: "M2.5 4h15v10h-15zM7 17h6",
  light: `${ring(10, 10, 3)}M10 2v2M10 16v2M2 10h2M16 10h2M4.4 4.4l1.4 1.4M14.2 14.2l1.4 1.4M4.4 15.6l1.4-1.4M14.2 5.8l1.4-1.4`,
  dark: "M17 12A7.3 7.3 0 1 1 8 3a6.5 6.5 0 0 0 9 9z",
  keys: "M2 5h16v10H2zM5.5 8.5h.01M8.5 8.5h.01M11.5 8.5h.01M14.5 8.5h.01M7 12h6",
  leave: "M8 3H4v14h4M8 10h9M14 6.5l3.5 3.5-3.5 3.5",
};

export const icon = (name) => h("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": true }, h("path", { d: PATHS[name] }));
