// The process tree as a timeline. Only the visible rows are in the document.

/**
 * @param {HTMLElement} tree
 * @param {HTMLInputElement} search
 * @param {HTMLInputElement} notable
 */
function showTree(tree, search, notable) {
  const rowHeight = 24;
  const deepestIndent = 14;
  const largeJob = 100;
  const labelColours = new Map(
    data.chart.series.filter((s) => s.colour.startsWith("label")).map((s) => [s.name, s.colour]),
  );
  /** @type {Process[]} */
  let shown = [];
  /** @type {Set<Process> | null} */
  let matches = null;
  /** @type {Process | undefined} */
  let selected;
  const query = () => search.value.trim();

  function refresh() {
    matches = choose(query(), notable.checked);
    const listed = matches ? withAncestors(matches) : processes;
    shown = query() ? listed : unfolded(listed);
    const count = (/** @type {number} */ n) => n.toLocaleString("en");
    const when = isZoomed() && !query() ? `, from ${time(view.from)} to ${time(view.to)}` : "";
    const found = matches ? `${count(matches.size)} of ` : "";
    byId("found").textContent = `${found}${count(processes.length)} listed${when}`;
    byId("rows").style.height = `${shown.length * rowHeight}px`;
    draw();
  }

  /** Refreshes, and keeps the selection if that is still listed. */
  function refreshAndSelect() {
    refresh();
    select(selected && shown.includes(selected) ? selected : shown.find((p) => !matches || matches.has(p)));
  }

  function draw() {
    const first = Math.max(Math.floor(tree.scrollTop / rowHeight) - 10, 0);
    const visible = shown.slice(first, first + Math.ceil(tree.clientHeight / rowHeight) + 20);
    byId("rows").replaceChildren(...visible.map((p, i) => row(p, first + i)));
    if (selected && visible.includes(selected)) tree.setAttribute("aria-activedescendant", `p${selected.order}`);
    else tree.removeAttribute("aria-activedescendant");
    const ticks = jobEnd > 0 ? [view.from, (view.from + view.to) / 2, view.to] : [];
    byId("axis").replaceChildren(...ticks.map((ms) => element("span", "", time(ms))));
  }

  /**
   * @param {Process} p
   * @param {number} index
   */
  function row(p, index) {
    const name = element("span", "", element("span", "toggle"), p.title);
    name.title = p.title;
    name.style.paddingLeft = `calc(${Math.min(p.depth, deepestIndent)} * var(--indent))`;
    const end = p.state.includes("leaked") ? `leaked, ${p.fate}` : p.fate;
    const node = element("div", `row ${p.state}${matches && !matches.has(p) ? " context" : ""}`,
      name, element("span", "", String(p.pid)), element("span", "", bytes(p.peak)), element("span", "", end), lane(p));
    Object.assign(node, { id: `p${p.order}`, role: "treeitem", ariaLevel: p.depth + 1, ariaSelected: p === selected });
    if (p.hasChildren && !query()) node.ariaExpanded = String(!p.closed);
    node.style.top = `${index * rowHeight}px`;
    return node;
  }

  /** @param {Process} p */
  function lane(p) {
    const node = element("span", "lane");
    if (jobEnd === 0) return node;
    const percent = (/** @type {number} */ ms) => (100 * (ms - view.from)) / (view.to - view.from);
    const [from, to] = [percent(p.start), percent(lifeEnd(p))];
    if (to >= 0 && from <= 100) {
      Object.assign(node.appendChild(element("i", p.until === null ? "life fading" : "life")).style, {
        left: `min(${Math.max(from, 0)}%, 100% - 2px)`, width: `${Math.min(to, 100) - Math.max(from, 0)}%`,
        background: cssColour(p.role || (labelColours.get(p.title) ?? "")),
      });
    }
    const { peakAt } = data.chart;
    if (peakAt !== null) node.appendChild(element("i", "peak")).style.left = `${percent(peakAt)}%`;
    return node;
  }

  /** @param {Process | undefined} p */
  function select(p) {
    if (!p) return;
    selected = p;
    const top = shown.indexOf(p) * rowHeight;
    tree.scrollTop = Math.min(Math.max(tree.scrollTop, top + rowHeight - tree.clientHeight), top);
    draw();
    const facts = {
      Process: `${p.title} (pid ${p.pid})`, Role: p.role, State: p.state, "Started in": p.mark, "Peaked in": p.peakMark,
      Parent: p.parent ? `${p.parent.title} (pid ${p.parent.pid})` : "", Started: jobEnd > 0 ? time(p.start) : "",
      End: p.end === null ? p.fate : `${p.fate} at ${time(p.end)}`, CPU: time(p.cpu),
      Peak: `${bytes(p.peak)} private, ${bytes(p.peakRSS)} RSS`,
      [p.end === null ? "Last seen" : "At exit"]: `${bytes(p.last)} private, ${bytes(p.lastRSS)} RSS`,
      Command: p.command,
    };
    byId("detail").replaceChildren(...Object.entries(facts).filter(([, value]) => value).map(([name, value]) =>
      element("div", name === "Command" ? "wide" : "", element("dt", "", name), element("dd", "", value))));
  }

  /**
   * @param {Process | undefined} p
   * @param {boolean} closed
   * @returns {boolean} Whether that changed anything.
   */
  function fold(p, closed) {
    if (!p?.hasChildren || query() || p.closed === closed) return false;
    p.closed = closed;
    refresh();
    return true;
  }

  const move = (/** @type {number} */ by) => () => {
    const from = selected ? shown.indexOf(selected) : -1;
    select(shown[Math.min(Math.max(from + by, 0), shown.length - 1)]);
  };
  onKeys(tree, {
    ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(19), PageUp: move(-19),
    Home: move(-Infinity), End: move(Infinity),
    ArrowLeft: () => fold(selected, true) || select(selected?.parent),
    ArrowRight: () => fold(selected, false) || (selected?.hasChildren && move(1)()),
    Enter: () => fold(selected, !selected?.closed),
  });
  tree.addEventListener("scroll", draw, { passive: true });
  tree.addEventListener("click", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const p = processes[Number(target.closest(".row")?.id.slice(1))];
    if (target.matches(".toggle")) fold(p, !p.closed);
    select(p);
  });

  search.addEventListener("input", () => {
    tree.scrollTop = 0;
    refresh();
    select(query() ? matches?.values().next().value : shown[0]);
  });
  notable.addEventListener("change", refreshAndSelect);
  onKeys(search, { Enter: () => tree.focus(), ArrowDown: () => tree.focus() });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
    search.select();
  });

  // The tables link to their processes.
  document.addEventListener("click", (event) => {
    const p = byPosition[Number(/** @type {HTMLElement} */ (event.target).closest("a")?.dataset.process)];
    if (!p) return;
    event.preventDefault();
    for (let above = p.parent; above; above = above.parent) above.closed = false;
    search.value = "";
    refresh();
    if (!shown.includes(p)) {
      notable.checked = false;
      view.dispatchEvent(new Event("reset"));
      refresh();
    }
    select(p);
    byId("processes").scrollIntoView();
    tree.focus({ preventScroll: true });
  });

  view.addEventListener("zoom", refreshAndSelect);
  notable.checked = processes.length > largeJob;
  refresh();
  select(notable.checked ? notableAmong(processes)[0] : shown[0]);
}

const inputById = (/** @type {string} */ id) => /** @type {HTMLInputElement} */ (byId(id));
showTree(byId("tree"), inputById("search"), inputById("notable"));
