//! Rebuilds when the embedded web page changes, which `include_dir!` cannot ask for itself.

fn main() {
    println!("cargo::rerun-if-changed=web");
}
