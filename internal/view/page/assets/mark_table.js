// The table of marks. It has pages, so that its size is bounded and every name can wrap in full.

function showMarkTable() {
  const pageRows = 15;
  const [section, body, search] = [byId("marks"), byId("mark-rows"), inputById("mark-search")];
  const state = { sortBy: marks.sortBy, descending: true, filter: "", page: 0 };
  let sorted = sortMarks(state.sortBy, state.descending);
  let listed = sorted;
  const lastPage = () => Math.max(Math.ceil(listed.length / pageRows) - 1, 0);

  const headings = [...section.querySelectorAll("th")];
  for (const heading of headings) {
    const key = heading.dataset.key ?? "";
    heading.replaceChildren(button("", heading.textContent ?? "", () => {
      Object.assign(state, { descending: key === state.sortBy ? !state.descending : key !== "name", sortBy: key });
      sorted = sortMarks(state.sortBy, state.descending);
      relist();
      turnTo(0);
    }));
  }
  const filters = marks.filters.filter((filter) => filter.count > 0).map(({ name, count: n }) => {
    const node = button(name, `${count(n)} ${name}`, () => {
      state.filter = state.filter === name ? "" : name;
      find();
    });
    return Object.assign(byId("mark-filters").appendChild(node), { name });
  });

  /** A search or a filter covers the whole job, whatever the zoom would hide. */
  function relist() {
    const wanted = selection.found ?? marksInView();
    listed = wanted ? sorted.filter((mark) => wanted[mark]) : sorted;
  }

  /** Lists what the search and the filter find. A mark that they do not find is no longer selected. */
  function find() {
    selection.found = findMarks(search.value, state.filter);
    relist();
    state.page = 0;
    selectSpan(selection.found?.[selection.mark] === 0 ? -1 : selection.span);
  }

  /** @param {number} page */
  function turnTo(page) {
    state.page = clamp(page, 0, lastPage());
    draw();
  }

  const pageOf = (/** @type {number} */ mark) => Math.floor(listed.indexOf(mark) / pageRows);

  function draw() {
    const focused = body.contains(document.activeElement) ? document.activeElement?.id : "";
    const first = state.page * pageRows;
    const shown = listed.slice(first, first + pageRows);
    body.replaceChildren(...shown.flatMap(markRows));
    // Tab stops at one row, and the arrow keys go to the others.
    byId(`mark-${shown.includes(selection.mark) ? selection.mark : shown[0]}`)?.setAttribute("tabindex", "0");
    if (focused) byId(focused)?.focus({ preventScroll: true });

    for (const heading of headings) {
      heading.ariaSort = heading.dataset.key !== state.sortBy ? null : state.descending ? "descending" : "ascending";
    }
    for (const node of filters) node.ariaPressed = String(node.name === state.filter);
    for (const [id, end] of Object.entries({ "mark-previous": 0, "mark-next": lastPage() })) {
      Object.assign(byId(id), { hidden: lastPage() === 0, ariaDisabled: String(state.page === end) });
    }
    const rows = lastPage() > 0 ? `${count(first + 1)} to ${count(first + shown.length)} of ` : "";
    const some = listed.length ? count(listed.length) : "None";
    const which = selection.found ? `${some} found, of ` : isZoomed() ? `${some} ran ${viewInWords()}, of ` : "";
    byId("mark-found").textContent = `${rows}${which}${count(sorted.length)} in all`;
  }

  /** @param {number} index Where the mark is in the list. */
  function focusOn(index) {
    const mark = listed[clamp(index, 0, listed.length - 1)];
    if (mark === undefined) return;
    if (!byId(`mark-${mark}`)) turnTo(pageOf(mark));
    byId(`mark-${mark}`).focus();
  }
  const markOf = (/** @type {Event} */ event) =>
    Number(/** @type {HTMLElement} */ (event.target).closest("tr")?.dataset.mark ?? selection.mark);
  const move = (/** @type {number} */ by) => (/** @type {Event} */ event) =>
    focusOn(listed.indexOf(markOf(event)) + by);
  onKeys(body, {
    ArrowDown: move(1), ArrowUp: move(-1), PageDown: move(pageRows), PageUp: move(-pageRows),
    Home: move(-Infinity), End: move(Infinity),
  });
  body.addEventListener("click", (event) => {
    // Dragging over a name, to copy it, ends in a click too.
    if (!(/** @type {HTMLElement} */ (event.target).closest(".mark")) || getSelection()?.type === "Range") return;
    const mark = markOf(event);
    selectSpan(mark === selection.mark ? -1 : spansOf(mark)[0]);
  });
  byId("mark-previous").addEventListener("click", () => turnTo(state.page - 1));
  byId("mark-next").addEventListener("click", () => turnTo(state.page + 1));
  search.addEventListener("input", find);
  onKeys(search, { Enter: () => focusOn(state.page * pageRows), ArrowDown: () => focusOn(state.page * pageRows) });
  searchOnKey("t", search);

  selection.addEventListener("change", draw);
  selection.addEventListener("reveal", () => {
    if (!listed.includes(selection.mark) && selection.found) {
      [search.value, state.filter] = ["", ""];
      find();
    }
    if (!listed.includes(selection.mark)) zoomOut();
    turnTo(pageOf(selection.mark));
  });
  view.addEventListener("zoom", () => {
    if (selection.found) return;
    relist();
    turnTo(pageOf(selection.mark));
  });
  stateKeepers.push(() => {
    const saved = { state: { ...state }, sorted, query: search.value, span: selection.span, found: selection.found };
    return () => {
      Object.assign(state, saved.state);
      [sorted, search.value, selection.found] = [saved.sorted, saved.query, saved.found];
      relist();
      selectSpan(saved.span);
    };
  });
  draw();
}
