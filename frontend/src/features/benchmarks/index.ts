export { benchmarksApi } from "./api";
export { Benchmarks } from "./Benchmarks";
export { LatestBenchmarks } from "./LatestBenchmarks";
