//! The folder `deploy`, with the files of each site.

use std::fs;
use std::path::{Path, PathBuf};

use minijinja::{Environment, context};
use serde::Serialize;

use super::change::{Difference, label};
use super::system::System;
use super::template::{self, CHECKLIST, Files, HEADING, Unwritable};
use crate::Error;
use crate::output::{self, OutputFile, printable};
use crate::scenario::Scenario;

const FOLDER: &str = "deploy";
/// Within a site's folder, that of the best way to share if the choice is another.
const SHARING: &str = "sharing";

/// The name of every file that some system writes.
const NAMES: &str = "README.md apply.sh undo.sh install.sh slurm-lines.conf slurm.conf.diff job_submit.lua \
    sched_config.lines pin_hook.py 90-gridweave.conf kueue.yaml";

const REFUSAL: &str = "{{ heading }}{{ site | code }}\n\nNo files carry out the option {{ option | code }}:\n\n\
    {% for cause in causes %}\n- {{ cause | code }}\n{% endfor %}\n";

/// An option, with its scheduler and its terms in the scenario.
#[derive(Clone, Copy)]
pub(crate) struct Change<'a> {
    pub(crate) name: &'a str,
    pub(crate) scenario: &'a Scenario,
}

/// The files of all sites.
#[derive(Debug, Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Deployment {
    folders: Vec<Folder>,
    /// Why some site has only a checklist.
    #[serde(skip)]
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
struct Folder {
    option: String,
    site: String,
    files: Vec<File>,
}

#[derive(Debug, Serialize)]
struct File {
    /// From the study's folder, with slashes.
    path: String,
    text: String,
}

/// The files for the `choice`, unless that is today, and for the best way of `sharing`.
pub(crate) fn files(
    system: System,
    today: &Scenario,
    choice: Option<Change<'_>>,
    sharing: Option<Change<'_>>,
) -> Result<Deployment, Error> {
    let templates = template::environment()
        .map_err(|error| Error::failure(format!("cannot read a template: {error}")))?;
    let sharing = sharing.filter(|sharing| choice.is_none_or(|choice| choice.name != sharing.name));
    let mut deployment = Deployment::default();
    let below = choice.map(|_| SHARING);
    for (option, is_advised, below) in [(choice, true, None), (sharing, false, below)] {
        if let Some(option) = option {
            deployment.add(&templates, (system, today), (option, is_advised), below)?;
        }
    }
    Ok(deployment)
}

impl Deployment {
    fn add(
        &mut self,
        templates: &Environment<'static>,
        (system, today): (System, &Scenario),
        (option, is_advised): (Change<'_>, bool),
        below: Option<&str>,
    ) -> Result<(), Error> {
        let obstacles = system.obstacles(today, option.scenario);
        let difference = Difference::new(today, option.scenario)?;
        for change in difference.sites() {
            let change = change?;
            if change.is_empty() {
                continue;
            }
            let mut files = Files::new(templates, (option.name, is_advised), &change);
            let causes = match obstacles.is_empty() {
                true => Vec::from_iter(system.write(&change, &mut files).err().map(|own| own.0)),
                false => obstacles.clone(),
            };
            let site = &change.site.name;
            if let Some(cause) = causes.first() {
                self.warnings
                    .push(format!("no files are written for {}: {cause}", printable(site)));
                files.written.clear();
                files
                    .fill(CHECKLIST, REFUSAL, &context! { causes })
                    .map_err(|Unwritable(cause)| Error::failure(cause))?;
            }
            // Two sites must not share a folder where case does not count.
            let is_own = template::word(site).is_ok()
                && site.len() < 100
                && !site.starts_with('.')
                && label(site) == change.member.label;
            let name = if is_own { site } else { &change.member.label };
            let folder = Vec::from_iter([FOLDER, name].into_iter().chain(below)).join("/");
            let file = |(name, text)| File { path: format!("{folder}/{name}"), text };
            let files = files.written.into_iter().map(file).collect();
            self.folders.push(Folder { option: option.name.into(), site: site.clone(), files });
        }
        Ok(())
    }

    /// Writes the files under a study's folder, in place of those of an earlier study.
    pub(crate) fn write(&self, out: &Path, inputs: &[PathBuf]) -> Result<(), Error> {
        let mut files = Vec::new();
        for File { path, text } in self.folders.iter().flat_map(|folder| &folder.files) {
            let path = out.join(path);
            path.parent().map_or(Ok(()), output::create_folder)?;
            let file = OutputFile::new(&path, inputs)?;
            if path.exists() && !path.parent().is_some_and(is_generated) {
                return Err(
                    file.refusal("no study wrote it; move it away, or choose another folder")
                );
            }
            files.push((file, text.clone()));
        }
        let mut stale = earlier_files(&out.join(FOLDER));
        stale.retain(|old| {
            files.iter().all(|(file, _)| file.path() != old) && OutputFile::new(old, inputs).is_ok()
        });
        OutputFile::write_together(&Vec::from_iter(
            files.iter().map(|(file, text)| (file, text.clone())),
        ))?;
        let failure = |path: &Path, error| {
            Error::failure(format!("cannot change {}: {error}", path.display()))
        };
        for path in stale {
            fs::remove_file(&path).map_err(|error| failure(&path, error))?;
            // A folder that has other files stays.
            path.ancestors()
                .skip(1)
                .take_while(|&own| own != out)
                .for_each(|own| _ = fs::remove_dir(own));
        }
        #[cfg(unix)]
        for path in files.iter().map(|(file, _)| file.path()) {
            use std::os::unix::fs::PermissionsExt;
            if path.extension().is_some_and(|ending| ending == "sh") {
                let mode = fs::metadata(path).map(|own| own.permissions().mode());
                mode.and_then(|mode| {
                    fs::set_permissions(path, PermissionsExt::from_mode(mode | (mode & 0o444) >> 2))
                })
                .map_err(|error| failure(path, error))?;
            }
        }
        Ok(())
    }
}

fn is_generated(folder: &Path) -> bool {
    fs::read_to_string(folder.join(CHECKLIST)).is_ok_and(|text| text.starts_with(HEADING))
}

fn earlier_files(deploy: &Path) -> Vec<PathBuf> {
    let sites = fs::read_dir(deploy).into_iter().flatten().flatten().map(|entry| entry.path());
    let folders = sites.flat_map(|site| [site.join(SHARING), site]).filter(|own| is_generated(own));
    let files = folders.flat_map(|own| NAMES.split_whitespace().map(move |name| own.join(name)));
    files.filter(|file| file.is_file()).collect()
}
