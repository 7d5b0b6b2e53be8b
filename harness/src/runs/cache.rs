//! Finished runs on disk, each under a digest of all that decided it.
//!
//! The digest includes the bytes of the program. So whatever changes in the engine, in a plugin or in the
//! form of these files, no run of another build is served, and there is no version to raise.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use gridweave_core::Policy;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::run::Run;
use crate::Error;
use crate::output::{self, OutputFile};

/// A folder of runs. Several processes may share one.
pub(crate) struct Cache {
    folder: PathBuf,
    program: &'static str,
}

impl Cache {
    pub(crate) fn open(folder: &Path) -> Result<Self, Error> {
        output::create_folder(folder)?;
        Ok(Self { folder: folder.into(), program: program_digest()? })
    }

    /// A file that is missing or damaged is a run to repeat.
    pub(super) fn load(&self, inputs: &str, with_jobs_file: bool) -> Option<Run> {
        let path = self.path(inputs);
        let mut run: Run = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        if with_jobs_file {
            run.jobs_file = Some(fs::read(path.with_extension("csv")).ok()?.into());
        }
        Some(run)
    }

    pub(super) fn save(&self, inputs: &str, run: &Run) -> Result<(), Error> {
        if let Some(jobs) = &run.jobs_file {
            OutputFile::new(self.path(inputs).with_extension("csv"), &[])?.write(jobs)?;
        }
        OutputFile::new(self.path(inputs), &[])?
            .write_with(|writer| Ok(serde_json::to_writer(writer, run)?))
    }

    fn path(&self, inputs: &str) -> PathBuf {
        let digest = Sha256::new_with_prefix(self.program).chain_update(inputs);
        self.folder.join(hexadecimal(digest) + ".json")
    }
}

/// The library that holds this code, if another program has loaded it. It is opened at once, since a new
/// build may take its name while that program still runs the old one.
static LIBRARY: OnceLock<(PathBuf, io::Result<fs::File>)> = OnceLock::new();

pub(crate) fn set_library(path: PathBuf) {
    LIBRARY.get_or_init(|| (path.clone(), fs::File::open(path)));
}

/// The file that this process runs from, even if a new build has since taken its name.
pub(crate) fn program_file() -> io::Result<PathBuf> {
    if let Some((library, _)) = LIBRARY.get() {
        return Ok(library.clone());
    }
    let own = Path::new("/proc/self/exe");
    if own.exists() { Ok(own.into()) } else { std::env::current_exe() }
}

/// A digest of the running program. An edited plugin changes it, though no version does.
pub(super) fn program_digest() -> Result<&'static str, Error> {
    static DIGEST: OnceLock<io::Result<String>> = OnceLock::new();
    let read = || match LIBRARY.get() {
        Some((_, Ok(file))) => digest_of(file),
        _ => digest_of(fs::File::open(program_file()?)?),
    };
    DIGEST.get_or_init(read).as_deref().map_err(|error| {
        Error::failure(format!("cannot read this program, to tell its runs by: {error}"))
    })
}

/// What decides policies' runs besides the program: their versions, and the files that they read.
/// None if one has code that is no part of the program, and no version.
pub(super) fn policies_digest<'p>(policies: impl Iterator<Item = &'p Policy>) -> Option<String> {
    let mut text = String::new();
    for policy in policies {
        let (schema, parameters) = (&policy.info().schema, policy.parameters());
        if let Some(version) = schema.get("x-version") {
            text += &format!("{:?} ", version.as_str()?);
        }
        let named =
            parameters.iter().filter(|(key, _)| schema["properties"][key]["x-file"] == true);
        let fixed = schema["x-files"].as_array().into_iter().flatten();
        for path in named.map(|(_, path)| path).chain(fixed).filter_map(Value::as_str) {
            text += &fs::File::open(path).and_then(digest_of).ok()?;
        }
    }
    Some(text)
}

fn digest_of(mut file: impl Read) -> io::Result<String> {
    let (mut digest, mut buffer) = (Sha256::new(), vec![0; 1 << 16]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hexadecimal(digest)),
            length => digest.update(&buffer[..length]),
        }
    }
}

fn hexadecimal(digest: Sha256) -> String {
    digest.finalize()[..16].iter().map(|byte| format!("{byte:02x}")).collect()
}
