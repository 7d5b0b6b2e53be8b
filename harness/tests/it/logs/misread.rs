//! Ordinary logs that are easy to misread. Beside each is its right answer, and why.

use serde_json::Value;

use super::*;

#[test]
fn each_gives_its_answer() {
    let folder = case("misread");
    let names = std::fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
    let names = names.map(|name| name.into_string().unwrap());
    let logs: Vec<_> = names.filter(|name| !name.ends_with(".expected.json")).collect();
    assert_eq!(logs.len(), 23);
    for name in logs {
        let stem = name.split('.').next().unwrap();
        let answer = case_text(&format!("misread/{stem}.expected.json"));
        let answer: Value = serde_json::from_str(&answer).unwrap();
        let options = match answer["args"].as_array().map(Vec::as_slice) {
            Some([_, zone]) => format!("timezone = {zone}"),
            Some([_]) => "strict = true".into(),
            _ => String::new(),
        };
        match try_read(case_text(&format!("misread/{name}")), &options) {
            Ok(log) => {
                let first = log.first_submit().as_secs_f64();
                let found = jobs(&log).into_iter();
                let found = found.map(|job| [job.submit - first, job.runtime, job.cores.into()]);
                let figures = |job: &Value| {
                    ["submit", "runtime", "cores"].map(|key| job[key].as_f64().unwrap())
                };
                let expected = answer["jobs"].as_array().expect(&name).iter().map(figures);
                assert_eq!(Vec::from_iter(found), Vec::from_iter(expected), "{name}");
            }
            Err(error) => {
                let line = (answer["or_refused"] == true).then_some("log:2: ");
                let words = answer["refused"].as_str().or(line);
                assert!(
                    words.is_some_and(|words| error.to_string().contains(words)),
                    "{name}: {error}"
                );
            }
        }
    }
}
