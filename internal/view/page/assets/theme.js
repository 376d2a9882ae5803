// The light and the dark theme, also for the canvases, which cannot use the style sheet's variables.

const theme = new EventTarget();
/** @type {Map<string, string>} */
const resolvedColours = new Map();

const cssColour = (/** @type {string} */ name) => `var(--${/^[a-z0-9]+$/.test(name) ? name : "other"}, var(--other))`;

/**
 * @param {string} name A variable of the style sheet.
 * @returns {string}
 */
function colour(name) {
  let value = resolvedColours.get(name);
  if (!value) {
    const probe = document.body.appendChild(element("i"));
    probe.style.color = cssColour(name);
    value = getComputedStyle(probe).color;
    probe.remove();
    resolvedColours.set(name, value);
  }
  return value;
}

/**
 * Returns the fill of what is starved, which differs from the rest by more than its colour.
 * @param {CanvasRenderingContext2D} ctx
 * @returns {CanvasPattern}
 */
function hatching(ctx) {
  const side = Math.round(8 * uPlot.pxRatio);
  const tile = Object.assign(document.createElement("canvas"), { width: side, height: side });
  const pen = /** @type {CanvasRenderingContext2D} */ (tile.getContext("2d"));
  Object.assign(pen, { fillStyle: colour("starved"), strokeStyle: colour("hatch"), lineWidth: side / 4 });
  pen.fillRect(0, 0, side, side);
  for (const shift of [-side, 0, side]) pen.stroke(new Path2D(`M${shift - side} ${2 * side}l${3 * side} ${-3 * side}`));
  return /** @type {CanvasPattern} */ (ctx.createPattern(tile, "repeat"));
}

function followTheme() {
  const announce = () => {
    resolvedColours.clear();
    theme.dispatchEvent(new Event("change"));
  };
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
  systemIsDark.addEventListener("change", announce);
  byId("theme").addEventListener("click", () => {
    const { dataset } = document.documentElement;
    const isDark = dataset.theme ? dataset.theme === "dark" : systemIsDark.matches;
    dataset.theme = isDark ? "light" : "dark";
    announce();
  });
}
