// Jobs on the cores of one site over time: `{ kind: "gantt", x, cores, jobs, classes, plotHeight }`.
//
// A job is `{ start, end, cores, shade, tip }`, where `shade` is its place in `classes`. Jobs are
// in order of start.
import { grid, scale } from "./axes.js";
import { most } from "./format.js";
import { boxKey, legend, tag, tooltip } from "./marks.js";

/** Gives each job the lowest cores that are free at its start, as `spans` of a first core and an end. */
function pack(jobs) {
  let running = [];
  return jobs.map((job) => {
    running = running.filter(({ end }) => end > job.start);
    const spans = [];
    let [core, lacking] = [0, job.cores];
    for (const { from, until } of [...running, { from: Infinity }]) {
      const taken = Math.min(lacking, from - core);
      if (taken > 0) spans.push({ from: core, until: core + taken, end: job.end });
      [core, lacking] = [until, lacking - taken];
      if (lacking === 0) break;
    }
    running = [...running, ...spans].sort((a, b) => a.from - b.from);
    return { ...job, spans };
  });
}

export function ganttChart(chart, width, palette) {
  const [from, until] = chart.x.range;
  const jobs = pack(chart.jobs).filter(({ start, end }) => end >= from && start <= until);
  const look = (shade) => ({ fill: palette.series[0], "fill-opacity": 0.2 + (0.8 * shade) / (chart.classes.length - 1) });
  const keys = legend(chart.classes.map((name, shade) => boxKey(name, look(shade))), width, palette);
  const highest = Math.max(chart.cores, most(jobs.flatMap(({ spans }) => spans.map((span) => span.until))));
  const y = scale({ label: "Cores", range: [0, highest], isWhole: true }, [], 4);
  const x = scale(chart.x, [], Math.max(3, width / 110));
  const { marks, place, height } = grid(x, y, { width, top: keys.height, plotHeight: chart.plotHeight ?? 160 }, palette);
  const boxes = jobs.map((job) => tag("g", { class: "job", ...look(job.shade) }, tooltip(job.tip), job.spans.map((span) => {
    const [[left, top], [right, bottom]] = [place(job.start, span.until), place(job.end, span.from)];
    const [across, down] = [Math.max(0.6, right - left), bottom - top];
    return tag("rect", { x: left, y: top, width: across, height: down, stroke: Math.min(across, down) > 1.5 ? palette.paper : undefined });
  })));
  return { marks: [keys.marks, marks, tag("g", { "stroke-width": 0.5 }, boxes)], height };
}
