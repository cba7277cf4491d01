//! Links libcvmarkers, from where pkg-config says or else from the linker's own path.

use std::process::Command;

fn main() {
    println!("cargo:rerun-if-env-changed=PKG_CONFIG_PATH");
    println!("cargo:rustc-link-lib=cvmarkers");
    let answer = Command::new("pkg-config")
        .args(["--variable=libdir", "cvmarkers"])
        .output();
    let directory = answer.map(|output| output.stdout).unwrap_or_default();
    let directory = String::from_utf8_lossy(&directory);
    if !directory.trim().is_empty() {
        println!("cargo:rustc-link-search=native={}", directory.trim());
    }
}
