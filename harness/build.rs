//! Tests on the real logs are visibly ignored unless `GRIDWEAVE_TRACES` says where the logs are.

fn main() {
    println!("cargo::rustc-check-cfg=cfg(traces)");
    println!("cargo::rerun-if-env-changed=GRIDWEAVE_TRACES");
    if std::env::var_os("GRIDWEAVE_TRACES").is_some_and(|path| !path.is_empty()) {
        println!("cargo::rustc-cfg=traces");
    }
}
