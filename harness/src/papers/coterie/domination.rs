//! What the paper says is nondominated, tested on every small case.

use gridweave_coterie::{Construction, Coterie, Error, Family, LocalCoterie, Nodes, ResourceGraph};

use crate::output::{Cell, Table, count, row};
use crate::papers::{Findings, Settings};

const RESOURCES: usize = 3;
const LARGEST_FAMILY: usize = 40;

pub(super) fn run(findings: &mut Findings, settings: &Settings) -> Result<(), Error> {
    figure_2(findings)?;
    families(findings)?;
    theorems(findings, settings.pick(4, 3))?;
    constructions(findings, settings)
}

fn figure_2(findings: &mut Findings) -> Result<(), Error> {
    let graph = ResourceGraph::new([vec![0, 1], vec![0], vec![1], vec![0], vec![1]]);
    let built = LocalCoterie::jiang(&graph, Family::Majority);
    let (printed, found) = ("123 125 134 145 2345", written(first(&built))?);
    let claim = "In Figure 2, p1's coterie is the p-union of two majorities";
    findings.claim(claim, printed, &found, found == printed);
    Ok(())
}

fn families(findings: &mut Findings) -> Result<(), Error> {
    let (mut tested, mut dominated) = (0, 0);
    for family in Family::ALL.iter().filter(|&&family| family != Family::Grid) {
        for nodes in 1..=LARGEST_FAMILY {
            tested += 1;
            dominated += usize::from(family.over(0..nodes)?.witness()?.is_some());
        }
    }
    findings.claim(
        "Majority, tree, hierarchical, composite, level, Lovász and cohorts coteries are nondominated",
        "cited; their constructions are not given",
        format!("{dominated} of our {tested}, of 1 to {LARGEST_FAMILY} nodes, are dominated"),
        dominated == 0,
    );
    Ok(())
}

/// Tests the p-union of every pair of coteries under so many nodes.
fn theorems(findings: &mut Findings, nodes: usize) -> Result<(), Error> {
    let all = coteries(nodes);
    let is_best: Vec<bool> =
        all.iter().map(|c| Ok(c.witness()?.is_none())).collect::<Result<_, Error>>()?;
    let (mut pairs, mut invalid, mut good_pairs, mut spoiled, mut mended) = (0, 0, 0, 0, 0);
    for (a, b) in (0..all.len()).flat_map(|a| (0..=a).map(move |b| (a, b))) {
        let (union, parts) = (all[a].p_union(&all[b]), [all[a].clone(), all[b].clone()]);
        pairs += 1;
        if union.check_p_coterie(&parts).is_err()
            || Coterie::from_quorums(union.quorums()?).is_err()
        {
            invalid += 1;
            continue;
        }
        let (are_best, union_is_best) =
            (is_best[a] && is_best[b], union.p_witness(&parts)?.is_none());
        good_pairs += u64::from(are_best);
        spoiled += u64::from(are_best && !union_is_best);
        mended += u64::from(!are_best && union_is_best);
    }
    findings.claim(
        "The minimal p-union of coteries is a p-coterie for them",
        "Theorems 3 and 4",
        format!(
            "{invalid} exceptions among all {} pairs of coteries under {nodes} nodes",
            count(pairs)
        ),
        invalid == 0,
    );
    findings.claim(
        "It is nondominated as a p-coterie if they all are nondominated",
        "Theorem 5",
        format!("{spoiled} exceptions among the {good_pairs} such pairs"),
        spoiled == 0,
    );

    let parts =
        [Coterie::majority([0])?, Coterie::majority([1])?, Coterie::from_quorums([[0, 1]])?];
    let union = parts[0].p_union(&parts[1]).p_union(&parts[2]);
    let is_refuted = union.p_witness(&parts)?.is_none() && parts[2].witness()?.is_some();
    let state = |is_dominated| if is_dominated { "dominated" } else { "nondominated" };
    findings.our_claim(
        "A p-union is nondominated only if all its coteries are",
        "left as an open problem",
        format!(
            "{mended} exceptions among pairs; but of the three coteries 1, 2 and 12 the last is {}, and their p-union {} is {}",
            state(parts[2].witness()?.is_some()),
            written(&union)?,
            state(union.p_witness(&parts)?.is_some()),
        ),
        mended == 0 && !is_refuted,
    );
    Ok(())
}

/// Every coterie under a few nodes: each grows from a smaller one by a later set.
fn coteries(nodes: usize) -> Vec<Coterie> {
    let mut found: Vec<(Vec<Nodes>, Option<Coterie>)> = vec![(Vec::new(), None)];
    for set in (1..1 << nodes).map(members) {
        let grown = found.iter().filter_map(|(quorums, _)| {
            let quorums = [quorums, std::slice::from_ref(&set)].concat();
            Some((quorums.clone(), Some(Coterie::from_quorums(quorums).ok()?)))
        });
        found.extend(grown.collect::<Vec<_>>());
    }
    found.into_iter().filter_map(|(_, coterie)| coterie).collect()
}

fn members(mask: usize) -> Nodes {
    (0..usize::BITS as usize).filter(|bit| mask >> bit & 1 == 1).collect()
}

/// Tests every construction on every graph in which each process uses some of three resources.
fn constructions(findings: &mut Findings, settings: &Settings) -> Result<(), Error> {
    let choices: usize = (1 << RESOURCES) - 1;
    let header = ["processes", "graphs"].map(String::from).into_iter();
    let mut table = Table::new(header.chain(Construction::ALL.iter().map(Construction::to_string)));
    let mut all = Vec::new();
    for processes in 2..=settings.pick(5, 3) {
        let uses =
            |code: usize| (0..processes).map(move |p| members(code / choices.pow(p) % choices + 1));
        let graphs: Vec<_> =
            (0..choices.pow(processes)).map(|code| ResourceGraph::new(uses(code))).collect();
        let trials = settings.pool.map("graphs", &graphs, Trial::of);
        let trials = trials.into_iter().collect::<Result<Vec<_>, _>>()?;
        let mut cells = row![processes, trials.len()];
        cells.extend(
            Construction::ALL
                .iter()
                .map(|&c| Cell::percent(dominated(&trials, c) as f64 / trials.len() as f64)),
        );
        table.push(cells);
        all.extend(trials);
    }
    findings.table(
        "How often each construction is dominated, on every graph of three resources",
        table,
    );
    let share = |trials: &[Trial], construction| {
        format!(
            "{} of {} graphs",
            count(dominated(trials, construction) as u64),
            count(trials.len() as u64)
        )
    };

    let earlier = [Construction::KakugawaYamashita, Construction::Cheng];
    findings.claim(
        "Kakugawa and Yamashita's construction and Cheng's can be dominated",
        "stated",
        format!("on {} and on {}", share(&all, earlier[0]), share(&all, earlier[1])),
        earlier.iter().all(|&construction| dominated(&all, construction) > 0),
    );
    findings.claim(
        "The paper's construction gives a nondominated local coterie",
        "its conclusion",
        format!("dominated on {}. {}", share(&all, Construction::Jiang), counterexample()?),
        dominated(&all, Construction::Jiang) == 0,
    );
    findings.our_claim(
        "The repaired construction gives a nondominated local coterie",
        "not in the paper",
        format!("dominated on {}", share(&all, Construction::Nondominated)),
        dominated(&all, Construction::Nondominated) == 0,
    );
    all.retain(|trial| trial.has_sole_users);
    findings.our_claim(
        "The paper's construction needs no repair if each resource has a process that uses no other",
        "not in the paper",
        format!("dominated on {}", share(&all, Construction::Jiang)),
        dominated(&all, Construction::Jiang) == 0,
    );
    Ok(())
}

fn counterexample() -> Result<String, Error> {
    let graph = ResourceGraph::new([vec![0, 1], vec![0], vec![0]]);
    let built = LocalCoterie::jiang(&graph, Family::Majority);
    let Some(witness) = built.witness()? else { return Ok(String::new()) };
    let repaired = built.clone().repaired();
    Ok(format!(
        "If p1 uses r1 and r2, and p2 and p3 use r1, p1 gets {} and could have {} too: availability {:.3} against {:.3}",
        written(first(&built))?,
        digits(&witness.nodes),
        first(&built).availability(|_| 0.9)?,
        first(&repaired).availability(|_| 0.9)?,
    ))
}

/// What one graph showed.
struct Trial {
    dominated: Vec<Construction>,
    has_sole_users: bool,
}

impl Trial {
    fn of(graph: &ResourceGraph) -> Result<Self, Error> {
        let mut dominated = Vec::new();
        for &construction in Construction::ALL {
            let built = construction.build(graph, Family::Majority);
            // Checked anew, so that the test takes nothing on the construction's word.
            let coteries = (0..graph.processes()).map(|process| built.coterie(process).cloned());
            dominated.extend(LocalCoterie::new(graph, coteries)?.witness()?.map(|_| construction));
        }
        let has_sole_users = graph.users().iter().all(|(&resource, users)| {
            users.iter().any(|&process| graph.resources_of(process) == [resource])
        });
        Ok(Self { dominated, has_sole_users })
    }
}

fn dominated(trials: &[Trial], construction: Construction) -> usize {
    trials.iter().filter(|trial| trial.dominated.contains(&construction)).count()
}

fn first(local: &LocalCoterie) -> &Coterie {
    local.coterie(0).expect("the first process uses resources")
}

/// A set as the paper's digits, in which our node 0 is p1.
fn digits(nodes: &Nodes) -> String {
    nodes.iter().map(|node| (node + 1).to_string()).collect()
}

/// A small coterie as `12 13`.
fn written(coterie: &Coterie) -> Result<String, Error> {
    Ok(coterie.quorums()?.iter().map(digits).collect::<Vec<_>>().join(" "))
}
