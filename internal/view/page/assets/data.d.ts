// The data in the page. data.go writes it, and the Go types of the same names explain the fields.
// Times are in milliseconds, and null is unknown.

interface Limit { name: string; bytes: number }
interface Series { name: string; colour: string; bytes: number[] }

interface MemoryChart {
  at: number[];
  total: number[];
  series: Series[];
  peak: number | null;
  peakAt: number | null;
  limits: Limit[];
}

interface CPUChart { at: number[]; used: number[]; waiting: (number | null)[]; available: number | null }

interface Column {
  key: string;
  title: string;
  unit: "ms" | "bytes" | "count" | "words";
  words: string[];
  inDetail: boolean;
  onlyTests: boolean;
  isKnown: boolean;
  values: (number | null)[];
}

interface MarkTable {
  names: string[];
  kind: number[];
  kinds: { noun: string; tag: string; isTest: boolean; isTestOrStep: boolean }[];
  flags: number[];
  filters: { name: string; count: number }[];
  columns: Column[];
  sortBy: string;
}

interface LaneData {
  labels: string[];
  lane: number[];
  from: number[];
  to: number[];
  mark: number[];
  row: number[];
  process: number[];
}

interface PageData {
  duration: number;
  memory: MemoryChart;
  cpu: CPUChart;
  marks: MarkTable;
  lanes: LaneData;
  sizes: Record<number, Record<string, string>>;
  rows: any[][];
  words: string[];
}

// The data of a history's page, from history_data.go. A run is a position in its job's timeline.

interface HistoryRun { name: string; started: string; tick: string; leftOut: string }

interface HistoryChart {
  job: number;
  isMemory: boolean;
  runs: number[];
  values: number[];
  levels: [firstRun: number, lastRun: number, first: number, last: number][];
  steps: number[];
}

interface HistoryData { jobs: HistoryRun[][]; charts?: HistoryChart[] }
