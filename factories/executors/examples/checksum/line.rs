//! The output format of `sha256sum`.

use std::path::Path;

/// The digest, two spaces, and the name's own bytes, which need not be UTF-8. A line whose name
/// has been escaped starts with a backslash.
pub(crate) fn format(digest: &[u8], path: &Path) -> Vec<u8> {
    let name = path.as_os_str().as_encoded_bytes();
    let escaped = name.iter().flat_map(|byte| match byte {
        b'\\' => br"\\",
        b'\n' => br"\n",
        b'\r' => br"\r",
        other => std::slice::from_ref(other),
    });
    let escaped: Vec<u8> = escaped.copied().collect();
    let marker = if escaped == name { "" } else { "\\" };
    let hex: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    [marker.as_bytes(), hex.as_bytes(), b"  ", &escaped, b"\n"].concat()
}
