//! The golden files are listed when the tests are compiled, so a new one has to cause a rebuild.

fn main() {
    println!("cargo::rerun-if-changed=../../fixtures");
}
