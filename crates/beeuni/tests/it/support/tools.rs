//! The programs that scripts/test-tools installs.

use std::path::PathBuf;

pub fn test_tool(name: &str) -> PathBuf {
    let folder = std::env::var_os("BEEUNI_TEST_TOOLS").map(PathBuf::from);
    let tool = folder.unwrap_or_else(|| dirs::cache_dir().unwrap().join("beeuni-tests")).join(name);
    assert!(tool.exists(), "{} is missing. scripts/test installs it.", tool.display());
    tool
}
