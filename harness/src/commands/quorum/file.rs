//! The file that `quorum` reads, and the local coterie that it describes.

use std::collections::BTreeMap;

use gridweave_coterie::{
    self as coterie, Construction, Coterie, Family, LocalCoterie, Nodes, ResourceGraph,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::Error;
use crate::input::{Document, KeyPath, did_you_mean, quoted};

const DEFAULT_UP: f64 = 0.9;

/// Tables stay JSON here, because their order counts: it numbers the processes.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    format: Option<u32>,
    #[serde(default)]
    processes: Map<String, Value>,
    #[serde(default)]
    conflicts: Vec<[String; 2]>,
    family: Option<Family>,
    construction: Option<Construction>,
    #[serde(default)]
    resources: BTreeMap<String, Resource>,
    coteries: Option<BTreeMap<String, Quorums>>,
    up: Option<Value>,
}

/// The coterie of one resource, where it is not the file's family.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Resource {
    Family(Family),
    Votes(BTreeMap<String, u32>),
    Quorums(Quorums),
}

type Quorums = Vec<Vec<String>>;

/// Names, numbered in the order of their first use.
#[derive(Default)]
pub(super) struct Names {
    pub(super) list: Vec<String>,
    numbers: BTreeMap<String, usize>,
}

impl Names {
    fn add(&mut self, name: &str) -> usize {
        *self.numbers.entry(name.to_owned()).or_insert_with(|| {
            self.list.push(name.to_owned());
            self.list.len() - 1
        })
    }

    pub(super) fn of<'a>(&self, numbers: impl IntoIterator<Item = &'a usize>) -> Vec<&str> {
        numbers.into_iter().map(|&number| self.list[number].as_str()).collect()
    }

    /// `{p1, p2}`.
    pub(super) fn set(&self, nodes: &Nodes) -> String {
        format!("{{{}}}", self.of(nodes).join(", "))
    }
}

/// What a file describes.
pub(super) struct System {
    pub(super) processes: Names,
    pub(super) resources: Names,
    /// Each process's chance of being up.
    pub(super) up: Vec<f64>,
    pub(super) local: LocalCoterie,
}

impl System {
    /// `up` and `family` are those of the flags.
    pub(super) fn read(
        document: &Document,
        up: Option<f64>,
        family: Option<Family>,
        may_repair: bool,
    ) -> Result<Self, Error> {
        let file: File = document.deserialize()?;
        let mut reader =
            Reader { document, processes: Names::default(), resources: Names::default() };
        if let Some(format) = file.format.filter(|&format| format != 1) {
            return Err(
                reader.error(&key("format"), format!("this version reads format 1, not {format}"))
            );
        }
        let graph = reader.graph(&file)?;
        let up = reader.chances(file.up.as_ref(), up)?;
        let built = reader.local_coterie(&graph, &file, family)?;
        let repairs =
            may_repair && file.construction.unwrap_or_default() == Construction::Nondominated;
        let local = if repairs { built.repaired() } else { built };
        Ok(Self { processes: reader.processes, resources: reader.resources, up, local })
    }
}

struct Reader<'a> {
    document: &'a Document,
    processes: Names,
    resources: Names,
}

impl Reader<'_> {
    fn graph(&mut self, file: &File) -> Result<ResourceGraph, Error> {
        let mut uses: Vec<Vec<usize>> = Vec::new();
        for (name, resources) in &file.processes {
            self.processes.add(name);
            let resources: Vec<String> = self.value(&key("processes").key(name), resources)?;
            uses.push(resources.iter().map(|resource| self.resources.add(resource)).collect());
        }
        for (index, [a, b]) in file.conflicts.iter().enumerate() {
            let path = key("conflicts").index(index);
            if a == b {
                return Err(self.error(&path, format!("{} cannot conflict with itself", quoted(a))));
            }
            let name = format!("{a}~{b}");
            if self.resources.numbers.contains_key(&name) {
                return Err(
                    self.error(&path, format!("its resource {} exists already", quoted(&name)))
                );
            }
            let resource = self.resources.add(&name);
            for end in [a, b] {
                // Beside a list of processes, a new name is more likely a slip.
                let process = if file.processes.is_empty() {
                    self.processes.add(end)
                } else {
                    self.process(&path, end)?
                };
                uses.resize(self.processes.list.len(), Vec::new());
                uses[process].push(resource);
            }
        }
        if uses.is_empty() {
            let cause =
                "there are no processes: give `processes`, each with its resources, or `conflicts`";
            return Err(self.error(&KeyPath::root(), cause));
        }
        Ok(ResourceGraph::new(uses))
    }

    fn chances(&self, up: Option<&Value>, flag: Option<f64>) -> Result<Vec<f64>, Error> {
        let chance = |path: &KeyPath, value| match self.value::<f64>(path, value)? {
            chance @ 0.0..=1.0 => Ok(chance),
            other => Err(self.error(path, format!("a chance must be from 0 to 1, not {other}"))),
        };
        let common =
            up.filter(|up| !up.is_object()).map(|up| chance(&key("up"), up)).transpose()?;
        let mut chances = vec![flag.or(common).unwrap_or(DEFAULT_UP); self.processes.list.len()];
        for (name, value) in up.and_then(Value::as_object).into_iter().flatten() {
            let path = key("up").key(name);
            chances[self.process(&path, name)?] = chance(&path, value)?;
        }
        Ok(chances)
    }

    /// The local coterie before any repair.
    fn local_coterie(
        &self,
        graph: &ResourceGraph,
        file: &File,
        flag: Option<Family>,
    ) -> Result<LocalCoterie, Error> {
        let family = flag.or(file.family);
        let has_shapes = family.is_some() || !file.resources.is_empty();
        if let Some(coteries) = &file.coteries {
            if has_shapes || file.construction.is_some() {
                let cause = "these are all the quorums, so leave out `family`, `resources` and `construction`";
                return Err(self.error(&key("coteries"), cause));
            }
            return self.given(graph, coteries);
        }
        match file.construction.unwrap_or_default() {
            Construction::Jiang | Construction::Nondominated => {
                self.united(graph, &file.resources, family.unwrap_or_default())
            }
            fixed
                if file.resources.is_empty()
                    && family.is_none_or(|family| family == Family::Majority) =>
            {
                Ok(fixed.build(graph, Family::Majority))
            }
            fixed => {
                let cause = format!(
                    "`{fixed}` chooses its own quorums, so leave out `family` and `resources`"
                );
                Err(self.error(&key("construction"), cause))
            }
        }
    }

    /// Jiang's construction, with the file's own coteries for some resources.
    fn united(
        &self,
        graph: &ResourceGraph,
        shapes: &BTreeMap<String, Resource>,
        family: Family,
    ) -> Result<LocalCoterie, Error> {
        if shapes.is_empty() {
            return Ok(LocalCoterie::jiang(graph, family));
        }
        let mut own = BTreeMap::new();
        for (name, shape) in shapes {
            let path = key("resources").key(name);
            let resource = self.find(&self.resources, "resource", &path, name)?;
            let coterie = match shape {
                Resource::Family(family) => family.over(graph.users()[&resource].iter().copied()),
                Resource::Quorums(quorums) => Ok(self.listed(&path.key("quorums"), quorums)?),
                Resource::Votes(votes) => {
                    let voter = |(name, &votes): (&String, _)| {
                        Ok((self.process(&path.key("votes").key(name), name)?, votes))
                    };
                    Coterie::weighted_majority(
                        votes.iter().map(voter).collect::<Result<BTreeMap<_, _>, Error>>()?,
                    )
                }
            };
            own.insert(resource, coterie.map_err(|error| self.refusal(&path, error))?);
        }
        let coterie_of = |resource, users: &Nodes| {
            own.remove(&resource).map_or_else(|| family.over(users.iter().copied()), Ok)
        };
        LocalCoterie::from_resources(graph, coterie_of).map_err(Error::failure)
    }

    /// The file's own coterie for every process.
    fn given(
        &self,
        graph: &ResourceGraph,
        lists: &BTreeMap<String, Quorums>,
    ) -> Result<LocalCoterie, Error> {
        let mut coteries = vec![None; graph.processes()];
        for (name, quorums) in lists {
            let path = key("coteries").key(name);
            let process = self.process(&path, name)?;
            if !quorums.is_empty() {
                coteries[process] = Some(self.listed(&path, quorums)?);
            }
        }
        let lacks_one = |&process: &usize| {
            coteries[process].is_none() && !graph.resources_of(process).is_empty()
        };
        if let Some(process) = (0..graph.processes()).find(lacks_one) {
            let name = quoted(&self.processes.list[process]);
            return Err(
                self.error(&key("coteries"), format!("{name} uses resources, so it needs quorums"))
            );
        }
        LocalCoterie::new(graph, coteries).map_err(|error| self.refusal(&key("coteries"), error))
    }

    fn listed(&self, path: &KeyPath, quorums: &Quorums) -> Result<Coterie, Error> {
        let members = |(index, quorum): (usize, &Vec<String>)| {
            let path = path.index(index);
            quorum.iter().map(|name| self.process(&path, name)).collect()
        };
        let quorums: Vec<Nodes> =
            quorums.iter().enumerate().map(members).collect::<Result<_, Error>>()?;
        Coterie::from_quorums(quorums).map_err(|error| self.refusal(path, error))
    }

    /// The library's error, with names in the place of numbers.
    fn refusal(&self, path: &KeyPath, error: coterie::Error) -> Error {
        let set = |nodes| self.processes.set(nodes);
        let cause = match &error {
            coterie::Error::Disjoint(a, b) => {
                format!("the quorums {} and {} share no process", set(a), set(b))
            }
            coterie::Error::NotMinimal(a, b) => {
                format!("the quorum {} is not minimal: it holds the quorum {}", set(a), set(b))
            }
            coterie::Error::RivalsDisjoint { processes, quorums: [a, b], .. } => {
                let [first, second] =
                    processes.map(|process| quoted(&self.processes.list[process]));
                format!(
                    "{first} and {second} share a resource, but their quorums {} and {} share no process",
                    set(a),
                    set(b)
                )
            }
            other => other.to_string(),
        };
        self.error(path, crate::output::printable(&cause))
    }

    fn process(&self, path: &KeyPath, name: &str) -> Result<usize, Error> {
        self.find(&self.processes, "process", path, name)
    }

    fn find(&self, names: &Names, kind: &str, path: &KeyPath, name: &str) -> Result<usize, Error> {
        names.numbers.get(name).copied().ok_or_else(|| {
            self.error(
                path,
                format!("unknown {kind} {}; {}", quoted(name), did_you_mean(name, &names.list)),
            )
        })
    }

    fn value<T: DeserializeOwned>(&self, path: &KeyPath, value: &Value) -> Result<T, Error> {
        self.document.deserialize_at(path, value)
    }

    fn error(&self, path: &KeyPath, cause: impl std::fmt::Display) -> Error {
        self.document.error_at(path, cause)
    }
}

fn key(name: &str) -> KeyPath {
    KeyPath::root().key(name)
}
