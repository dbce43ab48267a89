//! The ABI as a stored format, and the export macro as a host sees it.

mod export;
mod header;
mod layout;
