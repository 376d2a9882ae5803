// The process tree as a timeline. Only the rows in sight are in the document.

function showTree(tree, search) {
  const rowHeight = 24;
  const deepestIndent = 14;
  let shown = [];
  let matches = null; // a Set while searching
  let selected;

  function refresh() {
    const terms = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    matches = terms.length ? new Set(processes.filter((p) => terms.every((term) => isMatch(p, term)))) : null;
    shown = matches ? withAncestors(matches) : unfolded();
    const count = (n) => n.toLocaleString("en");
    byId("found").textContent = `${matches ? `${count(matches.size)} of ` : ""}${count(processes.length)} listed`;
    byId("rows").style.height = `${shown.length * rowHeight}px`;
    draw();
  }

  function isMatch(p, term) {
    p.haystack ??= `${p.title}\n${p.pid}\n${p.role}\n${p.mark}\n${p.peakMark}\n${p.state}\n${p.fate}\n${p.command}`.toLowerCase();
    return p.haystack.includes(term);
  }

  function withAncestors(found) {
    const wanted = new Set();
    for (let p of found) {
      for (; p && !wanted.has(p); p = p.parent) wanted.add(p);
    }
    return processes.filter((p) => wanted.has(p));
  }

  function unfolded() {
    let foldedAt = Infinity;
    return processes.filter((p) => {
      if (p.depth > foldedAt) return false;
      foldedAt = p.closed ? p.depth : Infinity;
      return true;
    });
  }

  function draw() {
    const first = Math.max(Math.floor(tree.scrollTop / rowHeight) - 10, 0);
    const inSight = shown.slice(first, first + Math.ceil(tree.clientHeight / rowHeight) + 20);
    byId("rows").replaceChildren(...inSight.map((p, i) => row(p, first + i)));
    if (inSight.includes(selected)) tree.setAttribute("aria-activedescendant", `p${selected.order}`);
    else tree.removeAttribute("aria-activedescendant");
    const ticks = jobEnd > 0 ? [view.from, (view.from + view.to) / 2, view.to] : [];
    byId("axis").replaceChildren(...ticks.map((ms) => element("span", "", time(ms))));
  }

  function row(p, index) {
    const name = element("span", "", element("span", "twist"), p.title);
    name.style.paddingLeft = `${Math.min(p.depth, deepestIndent) * 12}px`;
    const end = p.state.includes("leaked") ? "leaked" : p.fate;
    const node = element("div", `row ${p.state}${matches && !matches.has(p) ? " context" : ""}`,
      name, element("span", "", p.pid), element("span", "", bytes(p.peak)), element("span", "", end), lane(p));
    Object.assign(node, { id: `p${p.order}`, role: "treeitem", ariaLevel: p.depth + 1, ariaSelected: p === selected });
    if (p.hasChildren && !matches) node.ariaExpanded = !p.closed;
    node.style.top = `${index * rowHeight}px`;
    return node;
  }

  function lane(p) {
    const node = element("span", "lane");
    if (jobEnd === 0) return node;
    const percent = (ms) => (100 * (ms - view.from)) / (view.to - view.from);
    // Without an observed end, only the start is known.
    const [from, to] = [percent(p.start), percent(p.end ?? (p.fate === "running" ? jobEnd : p.start))];
    if (to >= 0 && from <= 100) {
      Object.assign(node.appendChild(element("i")).style, {
        left: `min(${Math.max(from, 0)}%, 100% - 2px)`, width: `${Math.min(to, 100) - Math.max(from, 0)}%`, background: roleColour(p.role),
      });
    }
    if (data.chart.peakAt !== null) node.appendChild(element("i", "peak")).style.left = `${percent(data.chart.peakAt)}%`;
    return node;
  }

  function select(p) {
    if (!p) return;
    selected = p;
    const top = shown.indexOf(p) * rowHeight;
    tree.scrollTop = Math.min(Math.max(tree.scrollTop, top + rowHeight - tree.clientHeight), top);
    draw();
    const facts = {
      Process: `${p.title} (pid ${p.pid})`, Role: p.role, State: p.state, "Started in": p.mark, "Peaked in": p.peakMark,
      Parent: p.parent && `${p.parent.title} (pid ${p.parent.pid})`, Started: jobEnd > 0 && time(p.start),
      End: p.end === null ? p.fate : `${p.fate} at ${time(p.end)}`, CPU: time(p.cpu),
      Peak: `${bytes(p.peak)} private, ${bytes(p.peakRSS)} RSS`,
      [p.fate === "running" ? "Last seen" : "At exit"]: `${bytes(p.last)} private, ${bytes(p.lastRSS)} RSS`, Command: p.command,
    };
    byId("detail").replaceChildren(...Object.entries(facts).filter(([, value]) => value).map(([name, value]) =>
      element("div", name === "Command" ? "wide" : "", element("dt", "", name), element("dd", "", value))));
  }

  const canFold = (p, closed) => p?.hasChildren && !matches && p.closed !== closed;
  function fold(p, closed) {
    if (!canFold(p, closed)) return;
    p.closed = closed;
    refresh();
  }

  const move = (by) => () => select(shown[Math.min(Math.max(shown.indexOf(selected) + by, 0), shown.length - 1)]);
  onKeys(tree, {
    ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(19), PageUp: move(-19), Home: move(-Infinity), End: move(Infinity),
    ArrowLeft: () => (canFold(selected, true) ? fold(selected, true) : select(selected?.parent)),
    ArrowRight: () => (canFold(selected, false) ? fold(selected, false) : selected?.hasChildren && move(1)()),
    Enter: () => fold(selected, !selected?.closed),
  });
  tree.addEventListener("scroll", draw, { passive: true });
  tree.addEventListener("click", (event) => {
    const p = processes[event.target.closest(".row")?.id.slice(1)];
    if (event.target.matches(".twist")) fold(p, !p.closed);
    select(p);
  });

  search.addEventListener("input", () => {
    tree.scrollTop = 0;
    refresh();
    select(matches ? matches.values().next().value : shown[0]);
  });
  onKeys(search, { Enter: () => tree.focus(), ArrowDown: () => tree.focus() });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === search) return;
    event.preventDefault();
    search.focus();
    search.select();
  });

  // The tables link to their processes.
  document.addEventListener("click", (event) => {
    const p = byPosition[event.target.closest("[data-process]")?.dataset.process];
    if (!p) return;
    event.preventDefault();
    for (let above = p.parent; above; above = above.parent) above.closed = false;
    search.value = "";
    refresh();
    select(p);
    byId("processes").scrollIntoView();
    tree.focus({ preventScroll: true });
  });

  view.addEventListener("zoom", draw);
  refresh();
  select(shown[0]);
}

showTree(byId("tree"), byId("search"));
