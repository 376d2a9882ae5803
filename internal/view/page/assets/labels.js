// The names in the lanes. Few fit whole, and no two marks in view may look alike.

/**
 * @param {{ name: string, room: number }[]} boxes
 * @param {(words: string) => number} measure
 * @returns {string[]} A label for each box. It is empty if none fits that tells its name from the others.
 */
function labelsFor(boxes, measure) {
  const names = [...new Set(boxes.map((box) => box.name))];
  return boxes.map(({ name, room }) => {
    if (room <= 0) return "";
    if (measure(name) <= room) return name;
    const isOwn = (/** @type {(other: string) => boolean} */ matches) => !names.some((n) => n !== name && matches(n));
    /** @type {(words: string, side: "start" | "end", leastUseful: number) => string} As much of one side as fits. */
    const cut = (words, side, leastUseful) => {
      const all = [...words];
      const part = (/** @type {number} */ n) => (side === "start" ? all.slice(0, n) : all.slice(-n)).join("");
      const n = mostThatFit(all.length, (length) => measure(`${part(length)}…`) <= room);
      return n < leastUseful ? "" : part(n);
    };

    // A name is a path of file, groups and title. As many whole parts as fit are best, from its end.
    const parts = name.split(/(?<= > |::|\/)/);
    const last = (/** @type {number} */ n) => parts.slice(parts.length - n).join("");
    const whole = last(mostThatFit(parts.length, (n) => measure(last(n)) <= room));
    if (whole && isOwn((other) => other.endsWith(whole))) return whole;
    const title = whole ? "" : cut(last(1), "start", 4);
    if (title && isOwn((other) => other.includes(title))) return `${title}…`;
    const end = cut(name, "end", 8);
    if (end && isOwn((other) => other.endsWith(end))) return `…${end}`;
    const start = cut(name, "start", 8);
    return start && isOwn((other) => other.startsWith(start)) ? `${start}…` : "";
  });
}

/**
 * @param {number} most
 * @param {(n: number) => boolean} fits
 * @returns {number}
 */
function mostThatFit(most, fits) {
  let [fitting, tooMany] = [0, most + 1];
  while (tooMany - fitting > 1) {
    const middle = (fitting + tooMany) >> 1;
    if (fits(middle)) fitting = middle;
    else tooMany = middle;
  }
  return fitting;
}
