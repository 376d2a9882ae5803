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
    data.memory.series.filter((s) => s.colour.startsWith("label")).map((s) => [s.name, s.colour]),
  );
  /** @type {Process[]} */
  let shown = [];
  /** @type {Set<Process> | null} */
  let matches = null;
  /** @type {Process | undefined} */
  let selected;
  const query = () => search.value.trim();
  // A column that no process has a figure for is left out.
  byId("processes").classList.toggle("no-waits", processes.every((p) => p.wait === null && !p.pace));

  function refresh() {
    matches = chooseProcesses(query(), notable.checked);
    const listed = matches ? withAncestors(matches) : processes;
    shown = query() ? listed : unfolded(listed);
    const when = isZoomed() && !query() ? `, ${viewInWords()}` : "";
    const found = matches ? `${count(matches.size)} of ` : "";
    byId("found").textContent = `${found}${count(processes.length)} listed${when}`;
    byId("rows").style.height = `${shown.length * rowHeight}px`;
    if (jobEnd > 0) labelAxis(byId("axis"));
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
      name, element("span", "pid", String(p.pid)), element("span", "peak", bytes(p.peak)),
      element("span", "cpu", duration(p.cpu)), element("span", "wait", duration(p.wait)),
      element("span", "pace", p.pace ? legendKey(p.pace, p.pace) : "unknown"), element("span", "end", end), lane(p));
    Object.assign(node, { id: `p${p.order}`, role: "treeitem", ariaLevel: p.depth + 1, ariaSelected: p === selected });
    if (p.hasChildren && !query()) node.ariaExpanded = String(!p.closed);
    node.style.top = `${index * rowHeight}px`;
    return node;
  }

  /** @param {Process} p */
  function lane(p) {
    const node = element("span", "lane");
    if (jobEnd === 0) return node;
    const [from, to] = [p.start, lifeEnd(p)].map(percentInView);
    if (to >= 0 && from <= 100) {
      Object.assign(node.appendChild(element("i", p.until === null ? "life fading" : "life")).style, {
        left: `min(${Math.max(from, 0)}%, 100% - 2px)`, width: `${Math.min(to, 100) - Math.max(from, 0)}%`,
        background: cssColour(p.role || (labelColours.get(p.title) ?? "")),
      });
    }
    const { peakAt } = data.memory;
    if (peakAt !== null) node.appendChild(element("i", "peak-at")).style.left = `${percentInView(peakAt)}%`;
    return node;
  }

  /** @param {Process | undefined} p It is undefined if nothing is listed. */
  function select(p) {
    selected = p;
    const top = p ? shown.indexOf(p) * rowHeight : 0;
    tree.scrollTop = clamp(tree.scrollTop, top + rowHeight - tree.clientHeight, top);
    draw();
    byId("detail").replaceChildren(...(p ? describeProcess(p) : []));
    byId("nothing").hidden = shown.length > 0;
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
    select(shown[clamp(from + by, 0, shown.length - 1)]);
  };
  onKeys(tree, {
    ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(19), PageUp: move(-19),
    Home: move(-Infinity), End: move(Infinity),
    ArrowLeft: () => fold(selected, true) || select(selected?.parent ?? selected),
    ArrowRight: () => fold(selected, false) || (selected?.hasChildren && move(1)()),
    Enter: () => fold(selected, !selected?.closed),
  });
  tree.addEventListener("scroll", draw, { passive: true });
  tree.addEventListener("click", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const p = processes[Number(target.closest(".row")?.id.slice(1))];
    if (!p) return;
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
  searchOnKey("/", search);

  /** @param {Process} p */
  function reveal(p) {
    for (let above = p.parent; above; above = above.parent) above.closed = false;
    search.value = "";
    refresh();
    if (!shown.includes(p)) {
      notable.checked = false;
      zoomOut();
    }
    select(p);
    byId("processes").scrollIntoView();
    tree.focus({ preventScroll: true });
  }
  // The lists and the table of marks link to their processes.
  document.addEventListener("click", (event) => {
    const p = byPosition[Number(/** @type {HTMLElement} */ (event.target).closest("a")?.dataset.process)];
    if (!p) return;
    event.preventDefault();
    jump(() => reveal(p));
  });
  stateKeepers.push(() => {
    const saved = { query: search.value, onlyNotable: notable.checked, selected };
    return () => {
      [search.value, notable.checked, selected] = [saved.query, saved.onlyNotable, saved.selected];
      refreshAndSelect();
    };
  });

  view.addEventListener("zoom", refreshAndSelect);
  addEventListener("resize", refresh);
  notable.checked = processes.length > largeJob;
  refresh();
  select(notable.checked ? notableAmong(processes)[0] : shown[0]);
}
