// The measures, by their keys in results.json: what each is called, its unit, and what it means.
import { comparison } from "./rows.js";

export const MEASURES = {
  wait_s: { name: "Mean wait", unit: "s" },
  p50_wait_s: { name: "Median wait", unit: "s" },
  p95_wait_s: { name: "95th percentile", unit: "s", meaning: "The wait within which 95% of the jobs start." },
  p99_wait_s: { name: "99th percentile", unit: "s", meaning: "The wait within which 99% of the jobs start." },
  max_wait_s: { name: "Longest wait", unit: "s" },
  bounded_slowdown: { name: "Slowdown", meaning: "A job's time from submission to end over its runtime, of at least 10 s, as a mean. The best is 1." },
  utilization: { name: "Cores in use", unit: "share", meaning: "Utilization: the share of all cores' time that ran jobs.", isMoreBetter: true },
  makespan_s: { name: "Makespan", unit: "s", meaning: "From the first submission to the last end." },
  cost: { name: "Cost", meaning: "What all jobs paid, at the scenario's prices.", isOfSites: true },
  fairness: { name: "Fairness", meaning: "Jain's index of the sites' slowdowns, which is 1 if all fare alike.", isOfSites: true, isMoreBetter: true },
  messages_per_job: { name: "Messages a job", meaning: "What the sites sent each other.", isOfSites: true },
  deadline_misses: { name: "Missed deadlines" },
  lock_wait_s: { name: "Wait for locks", unit: "s" },
  undone: { name: "Jobs undone", meaning: "Those that were rejected or failed. A row that leaves more undone ranks lower." },
  worst_site_wait_s: { name: "Wait at the worst site", unit: "s", isOfSites: true },
  site_loss_s: { name: "Worst loss", unit: "s", meaning: "The most that any one site waits longer than it would alone.", isOfSites: true },
  reported: { name: comparison.measure_title, meaning: "As the policies report it.", isMoreBetter: comparison.is_more_better },
};

export const RANKED_BY = MEASURES[comparison.measure];

export const meanOf = (row, key = comparison.measure) => row[key]?.mean;
