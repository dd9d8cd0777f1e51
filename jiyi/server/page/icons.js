// Line icons on a 20 by 20 grid.

import { h } from "./dom.js";

const SVG = "http://www.w3.org/2000/svg";
const RING = "M10 3a7 7 0 1 0 0 14a7 7 0 0 0 0-14z";

const PATHS = {
  auto: `${RING}M10 3v14M10 7l3-3M10 11l5.5-5.5M10 15l6.5-6.5`,
  close: "M5 5l10 10M15 5L5 15",
  copy: "M7.5 7.5h9v9h-9zM12.5 5V3.5h-9v9H5",
  dark: "M16.5 11.8A7 7 0 1 1 8.2 3.5a5.9 5.9 0 0 0 8.3 8.3z",
  day: "M3.5 5h13v11.5h-13zM3.5 8.5h13M7 3v3.5M13 3v3.5",
  done: "M4.5 10.5l3.5 3.5 7.5-8",
  down: "M10 4v12M5 11l5 5 5-5",
  edit: "M3.5 16.5l.8-3.6 9.2-9.2 2.8 2.8-9.2 9.2zM11.5 5.7l2.8 2.8",
  erase: "M3.5 5.5h13M8 5.5V3h4v2.5M5 5.5L5.8 17h8.4L15 5.5M8.5 9v4.5M11.5 9v4.5",
  export: "M10 3v9.5M6 9l4 4 4-4M3.5 13.5v3h13v-3",
  failed: "M6 6l8 8M14 6l-8 8",
  hidden: "M2.5 8c3.5 6 11.5 6 15 0M5 10.8l-1.7 2.4M8.3 12.4l-.6 2.9M11.7 12.4l.6 2.9M15 10.8l1.7 2.4",
  import: "M10 13V3.5M6 7l4-4 4 4M3.5 13.5v3h13v-3",
  keyboard: "M2.5 5h15v10h-15zM6 8.5h.1M10 8.5h.1M14 8.5h.1M7 12h6",
  leave: "M8 3.5H4v13h4M8.5 10H17M13.5 6.5L17 10l-3.5 3.5",
  light:
    "M10 7a3 3 0 1 0 0 6a3 3 0 0 0 0-6zM10 2v2M10 16v2M2 10h2M16 10h2M4.3 4.3l1.4 1.4M14.3 14.3l1.4 1.4M4.3 15.7l1.4-1.4M14.3 5.7l1.4-1.4",
  memory: "M4.5 2.5h11v15h-11zM7.5 2.5v15M4.5 7.5h3M4.5 12.5h3M12.5 5.5V10",
  menu: "M3 5.5h14M3 10h14M3 14.5h9",
  pending: "M10 6a4 4 0 1 0 0 8a4 4 0 0 0 0-8z",
  person: "M10 3.5a3 3 0 1 0 0 6a3 3 0 0 0 0-6zM4 16.5c.8-5.5 11.2-5.5 12 0",
  plus: "M10 4v12M4 10h12",
  running: "M10 4.5A5.5 5.5 0 1 1 4.5 10",
  search: "M9 3.5a5.5 5.5 0 1 0 0 11a5.5 5.5 0 0 0 0-11zM13 13l4 4",
  stop: "M6 6h8v8H6z",
  switch: "M6.5 8L10 4.5 13.5 8M6.5 12l3.5 3.5 3.5-3.5",
  transfer: "M6.5 16V4M3.5 7l3-3 3 3M13.5 4v12M10.5 13l3 3 3-3",
  unknown: "M7 7.5a3 3 0 1 1 4.6 2.5c-1 .7-1.6 1.2-1.6 2.5M10 15.5v.1",
  up: "M10 16V4M5 9l5-5 5 5",
  warning: "M10 3l7.5 13.5h-15zM10 8.5v3.5M10 14.2v.1",
};

export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 20 20");
  svg.setAttribute("aria-hidden", "true");
  svg.setAttribute("class", `sign sign-${name}`);
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}

export const iconButton = (name, label, onclick) =>
  h("button.icon", { type: "button", "aria-label": label, title: label, onclick }, icon(name));
