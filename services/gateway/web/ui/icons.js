/** @file Line icons on a 24 by 24 grid. They are decoration: the control around one names it. */

const SVG = "http://www.w3.org/2000/svg";

const PATHS = {
  home: "M4 11l8-7 8 7v9h-5.5v-6h-5v6H4z",
  people:
    "M9 4a3.5 3.5 0 100 7 3.5 3.5 0 000-7zM2.5 20a6.5 6 0 0113 0M16 4.3a3.5 3.5 0 010 6.4M18 14.6a6.5 6 0 013.5 5.4",
  person: "M12 4a4 4 0 100 8 4 4 0 000-8zM4.5 21a7.5 6 0 0115 0",
  hash: "M10 4L8 20M16 4l-2 16M5 9h15M4 15h15",
  settings: "M4 7h9m4 0h3M4 17h3m4 0h9M15 5a2 2 0 100 4 2 2 0 000-4zM9 15a2 2 0 100 4 2 2 0 000-4z",
  search: "M11 4a7 7 0 100 14 7 7 0 000-14zM16 16l4.5 4.5",
  up: "M12 4l7.5 8.5H15V20H9v-7.5H4.5z",
  down: "M12 20l7.5-8.5H15V4H9v7.5H4.5z",
  reply: "M7 5h10a3 3 0 013 3v6a3 3 0 01-3 3h-6l-4 3.5V17a3 3 0 01-3-3V8a3 3 0 013-3z",
  link: "M10 14l4-4M11 7l1.5-1.5a4.2 4.2 0 016 6L17 13M13 17l-1.5 1.5a4.2 4.2 0 01-6-6L7 11",
  pen: "M4 20l1-4.5L16 4.5a2.5 2.5 0 013.5 3.5L8.5 19zM14 6.5l3.5 3.5",
  trash: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13M10 11v5M14 11v5",
  block: "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17zM6 6l12 12",
  moon: "M20 14.5A8.5 8.5 0 019.5 4 8.5 8.5 0 1020 14.5z",
  refresh: "M19.5 9A8 8 0 1020 13M20 4v5h-5",
  leave: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  bolt: "M13 3L5 14h6l-1 7 9-11h-6z",
  store: "M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0",
  warning: "M12 4l9 16H3zM12 10v4M12 17v.1",
  more: "M5 11.3a.7.7 0 100 1.4 .7.7 0 000-1.4zM12 11.3a.7.7 0 100 1.4 .7.7 0 000-1.4zM19 11.3a.7.7 0 100 1.4 .7.7 0 000-1.4z",
  menu: "M4 7h16M4 12h16M4 17h16",
  bell: "M6 17v-6a6 6 0 0112 0v6l1.5 1h-15zM10 21h4",
  compass: "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17zM15.5 8.5l-2 5-5 2 2-5z",
  trend: "M3 17l6-6 4 4 8-8M15 7h6v6",
  shield: "M12 3l7.5 3v6c0 4-3 7.5-7.5 9-4.5-1.5-7.5-5-7.5-9V6z",
  key: "M8 12a4 4 0 100 8 4 4 0 000-8zM11 13l9-9M16.5 7.5l3 3",
  flag: "M5 21V4M5 5h14l-3 4.5 3 4.5H5",
  mute: "M4 9.5v5h3.5L12 19V5L7.5 9.5zM16 9.5l5 5M21 9.5l-5 5",
  lock: "M5.5 11h13v9h-13zM8.5 11V7.5a3.5 3.5 0 017 0V11",
  eye: "M2.5 12C5 7.5 8.5 5.5 12 5.5s7 2 9.5 6.5c-2.5 4.5-6 6.5-9.5 6.5s-7-2-9.5-6.5zM12 9a3 3 0 100 6 3 3 0 000-6z",
  fold: "M6 9l6 6 6-6",
  answer: "M9 6l-5 5 5 5M4 11h10a6 6 0 016 6v1",
  out: "M10 5H5v14h14v-5M14 4h6v6M20 4l-9 9",
  title: "M5 7V5h14v2M12 5v14M9 19h6",
  keys: "M3 6h18v12H3zM7 10h.1M11 10h.1M15 10h2M7 14h10",
  check: "M5 12.5l4.5 4.5L19 7.5",
  close: "M6 6l12 12M18 6L6 18",
};

/** @typedef {keyof typeof PATHS} IconName */

/** @param {IconName} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("class", "icon");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", PATHS[name]);
  return svg;
}
