// The part of uPlot that the page uses.

interface Plot {
  ctx: CanvasRenderingContext2D;
  bbox: { left: number; top: number; width: number; height: number };
  over: HTMLElement;
  height: number;
  cursor: { idx: number | null };
  valToPos(value: number, scale: string, inCanvasPixels?: boolean): number;
  posToVal(position: number, scale: string): number;
  batch(changes: () => void): void;
  setScale(scale: string, range: { min: number; max: number }): void;
  setSize(size: { width: number; height: number }): void;
  redraw(rebuildPaths: boolean, recalculateAxes: boolean): void;
}

declare const uPlot: {
  new (options: object, data: unknown[], host: HTMLElement): Plot;
  pxRatio: number;
  paths: { stepped(options: { align: number }): unknown };
};
