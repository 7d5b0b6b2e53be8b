// The tests of the pages, in one browser. Run by report.sh.
import "./comparison.mjs";
import "./study.mjs";
import "./validation.mjs";
